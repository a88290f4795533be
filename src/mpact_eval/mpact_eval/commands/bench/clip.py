"""CPU time from one image to CLIP's features, beside open_clip in torch."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--images", type=arguments.count, default=30)
    parser.add_argument("--seed", type=arguments.seed, default=0)
    arguments.add_clip(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.clip import compare_clip
    from mpact_perception.clip import Clip

    return compare_clip(Clip(options.clip), options.images, options.seed)
