"""Fit the robot's embodiment decoder, with the vocabulary frozen."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", type=Path, nargs="+", help="the robot's recordings, in any format")
    parser.add_argument(
        "--ground",
        type=Path,
        nargs="+",
        default=[],
        metavar="PATH",
        help="human recordings to ground it on",
    )
    arguments.add_planner_bundles(parser, "primitives")
    arguments.add_training(parser, steps=4000)
    arguments.add_hand_format(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_data.hands.formats import open_dataset
    from mpact_training.primitives.adaptation import train_decoder
    from mpact_training.primitives.vocabulary import Vocabulary

    robots, humans = (
        [open_dataset(path, arguments.hand_options(options)) for path in paths]
        for paths in (options.paths, options.ground)
    )
    vocabulary = Vocabulary(options.primitives)
    return train_decoder(
        vocabulary, robots, humans, options.out, steps=options.steps, seed=options.seed
    )
