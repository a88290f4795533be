"""Fit the robot's embodiment decoder, with the vocabulary frozen."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="+", help="the robot's episodes, play included")
    parser.add_argument(
        "--ground",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="human clips to ground it on",
    )
    arguments.add_planner_bundles(parser, "primitives")
    arguments.add_training(parser, steps=4000)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_training.primitives.adaptation import train_decoder
    from mpact_training.primitives.tracks import load_sources
    from mpact_training.primitives.vocabulary import Vocabulary

    vocabulary = Vocabulary(options.primitives)
    robot, human = load_sources(options.folders), load_sources(options.ground)
    return train_decoder(
        vocabulary, robot, human, options.out, steps=options.steps, seed=options.seed
    )
