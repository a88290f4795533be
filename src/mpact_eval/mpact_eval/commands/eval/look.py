"""Score finding things by name, on saved frames with named boxes or on simulated scenes."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "folders", nargs="*", type=Path, metavar="FOLDER", help="saved frames; default: simulate"
    )
    parser.add_argument(
        "--objects", default="builtin", metavar="builtin|FOLDER", help="to simulate"
    )
    parser.add_argument("--episodes", type=arguments.count, default=50, help="default: %(default)s")
    parser.add_argument("--seed", type=arguments.seed, default=0)
    arguments.add_clip(parser)


def run(options: Namespace) -> dict[str, Any]:
    """Report the shares of names that were found, mistaken and rightly refused."""
    from mpact_eval.looking import evaluate_looks, saved_frames, simulated_frames
    from mpact_perception.clip import Clip
    from mpact_perception.perception import Perception
    from mpact_sim_bridge.objects.catalogue import open_catalogue

    if options.folders:
        frames = saved_frames(options.folders)
    else:
        seeds = range(options.seed, options.seed + options.episodes)
        frames = simulated_frames(seeds, open_catalogue(options.objects))
    return evaluate_looks(Perception(Clip(options.clip)), list(frames))
