"""The wait for help, and for a simulated robot that stands, beside Python's bare imports."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--runs", type=arguments.count, default=5)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.startup import compare_startup

    return compare_startup(options.runs)
