"""Inject every fault in closed loop against the emulator, and check the response."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    """Which trials, and which tracker."""
    parser.add_argument(
        "--only",
        nargs="+",
        default=(),
        metavar="WORD",
        help="trials whose titles hold one of these",
    )
    arguments.add_tracker(parser)


def run(options: Namespace) -> dict[str, Any]:
    """Run the trials, and count those that were handled."""
    from mpact_eval.trials.faults import evaluate_faults

    return evaluate_faults(options.tracker, options.only)
