"""The speed of the flat scene in lock step, through ROS, beside real time."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--seconds", type=arguments.positive, default=60.0, help="simulated")


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.lock_step import compare_lock_step

    return compare_lock_step(options.seconds)
