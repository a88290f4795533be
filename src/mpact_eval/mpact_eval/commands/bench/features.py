"""Time each feature through Python, ROS and the command line, on a usual input and on ten times it.

It counts CPU time, so a busy machine does little harm. It takes about ten minutes.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--only", nargs="+", metavar="FEATURE", help="such as look or plan")
    parser.add_argument(
        "--demos", type=Path, metavar="FOLDER", help="episodes of a task; teach is timed on them"
    )


def run(options: Namespace) -> dict[str, Any]:
    """Report a row for each feature and size."""
    from mpact_eval.benchmarks.features import time_features

    return time_features(options.only, options.demos)
