"""Score finding things by name, on saved frames with named boxes or on simulated scenes."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpact_bringup import arguments

if TYPE_CHECKING:
    from mpact_eval.looking import LabelledFrame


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
    from mpact_eval.looking import evaluate_looks
    from mpact_perception.clip import Clip
    from mpact_perception.perception import Perception

    return evaluate_looks(Perception(Clip(options.clip)), list(chosen_frames(options)))


def chosen_frames(options: Namespace) -> "Iterator[LabelledFrame]":
    """The saved frames that the arguments name, or else simulated ones."""
    from mpact_eval.looking import saved_frames, simulated_frames
    from mpact_sim_bridge.objects.catalogue import open_catalogue

    if options.folders:
        return saved_frames(options.folders)
    seeds = range(options.seed, options.seed + options.episodes)
    return simulated_frames(seeds, open_catalogue(options.objects))
