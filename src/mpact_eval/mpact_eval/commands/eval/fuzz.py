"""Give a simulated robot random legal commands and faults, and count falls and false faults.

Each minute has a seed of its own, so a failure is repeated by: --seed SEED --minutes 1
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    """The run's length and its first seed."""
    add = parser.add_argument
    add("--minutes", type=arguments.positive, default=10.0, help="simulated; 10 unless told")
    add("--seed", type=arguments.seed, default=0, help="of the first minute")
    arguments.add_tracker(parser)


def run(options: Namespace) -> dict[str, Any]:
    """Fuzz, and report."""
    from mpact_eval.trials.fuzzer import fuzz

    return fuzz(options.tracker, options.minutes, options.seed)
