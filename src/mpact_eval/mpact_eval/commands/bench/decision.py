"""CPU time from a camera image to a planned arm path, beside a budget of 50 ms."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--episodes", type=arguments.count, default=12)
    parser.add_argument("--seed", type=arguments.seed, default=0, help="the first episode's seed")
    arguments.add_clip(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.decision import time_decisions

    return time_decisions(range(options.seed, options.seed + options.episodes), options.clip)
