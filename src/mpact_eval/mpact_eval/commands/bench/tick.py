"""CPU time from a state to its command, beside the encoder's and the policy's bare ONNX calls."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_tracker(parser)
    arguments.add_library(parser)
    parser.add_argument("--seed", type=arguments.seed, default=0)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.tick import compare_tick

    return compare_tick(options.tracker, options.library, options.seed)
