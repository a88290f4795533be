"""CPU time of the arm's inverse kinematics, beside pink's and mink's. Needs the bench extra."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--targets", type=arguments.count, default=500, help="cold, and warm")
    parser.add_argument("--seed", type=arguments.seed, default=0)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.ik import compare_ik

    return compare_ik(options.targets, options.seed)
