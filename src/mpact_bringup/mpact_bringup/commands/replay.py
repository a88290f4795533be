"""Run a recording through the models again, and show where they differ."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    """The recording, and the bundles to run it through."""
    parser.add_argument("log", type=Path, help="an .mcap file from ~/.local/state/mpact/recordings")
    arguments.add_tracker(parser)
    arguments.add_planner_bundles(parser, "predictor", "geometry_predictor", "decoder")
    arguments.add_clip(parser)


def run(options: Namespace) -> dict[str, Any]:
    """Replay it, and report the differences."""
    from mpact_tools.replay import replay

    kinds = "tracker", "predictor", "geometry_predictor", "decoder"
    bundles = {kind: str(getattr(options, kind)) for kind in kinds}
    return replay(options.log, bundles, options.clip)
