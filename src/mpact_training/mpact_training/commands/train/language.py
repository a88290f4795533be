"""Train the language planner on the skill library."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--predict",
        choices=("skills", "frames"),
        default="skills",
        help="frames, which are encoded again, serve only the paper's comparison",
    )
    parser.add_argument(
        "--sentences", type=arguments.count, default=300, help="drawn for each skill"
    )
    parser.add_argument(
        "--runs", type=arguments.count, default=60, help="of 8 skills each, in MuJoCo"
    )
    arguments.add_tracker(parser)
    arguments.add_library(parser)
    arguments.add_clip(parser)
    arguments.add_training(parser, steps=8000)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_perception.clip import Clip
    from mpact_training.language.train import train_language
    from mpact_training.library.trial import SkillBench

    return train_language(
        SkillBench.load(options.tracker, options.library),
        Clip(options.clip),
        options.out,
        predicts=options.predict,
        sentences=options.sentences,
        runs=options.runs,
        steps=options.steps,
        seed=options.seed,
    )
