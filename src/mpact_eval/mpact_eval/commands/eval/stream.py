"""Stream wild, jumping, frozen and non-finite targets, and count falls, collisions and limits.

Each minute has a seed of its own, so a failure is repeated by: --seed SEED --minutes 1
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--minutes", type=arguments.positive, default=10.0, help="simulated; 10 unless told")
    add("--seed", type=arguments.seed, default=0, help="of the first minute")


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.wild_streams import evaluate_wild_streams

    return evaluate_wild_streams(options.minutes, options.seed)
