"""Build the skill library for a tracker, and measure the safe range of its steering."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", type=Path, nargs="*", help="corpora with the takes for boxing, karate and dance"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="BUNDLE", help="folder to write")
    arguments.add_tracker(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_data.motions import load_clips
    from mpact_policy.model import TrackerModel
    from mpact_training.library.build import build_library

    return build_library(TrackerModel(options.tracker), load_clips(options.paths), options.out)
