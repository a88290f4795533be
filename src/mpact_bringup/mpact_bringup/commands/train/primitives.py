"""Learn the primitive vocabulary (SkillSeg and EPMT) from hand motion."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", type=Path, nargs="+", help="files of human clips, folders of episodes"
    )
    parser.add_argument("--credit", action="append", default=[], help="a line for the manifest")
    arguments.add_training(parser, steps=6000)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_training.primitives.tracks import load_sources
    from mpact_training.primitives.vocabulary import train_vocabulary

    sources = load_sources(options.paths)
    return train_vocabulary(
        sources, options.out, steps=options.steps, seed=options.seed, credits=options.credit
    )
