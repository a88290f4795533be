"""Train the predictor (CC-EPMT) on demonstrations with images and instructions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="+", help="episodes from: mpact data record")
    parser.add_argument(
        "--form",
        choices=("patches", "paper"),
        default="patches",
        help="patch tokens with a residual on the code, or the paper's pooled embedding with none",
    )
    arguments.add_planner_bundles(parser, "primitives", "decoder")
    arguments.add_clip(parser)
    arguments.add_training(parser, steps=8000)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_planner.clip import Clip
    from mpact_planner.decoder import Decoder
    from mpact_training.demonstrations.episodes import episode_paths
    from mpact_training.primitives.prediction import train_predictor
    from mpact_training.primitives.vocabulary import Vocabulary

    return train_predictor(
        [path for folder in options.folders for path in episode_paths(folder)],
        Vocabulary(options.primitives),
        Decoder(options.decoder),
        Clip(options.clip),
        options.out,
        paper_form=options.form == "paper",
        steps=options.steps,
        seed=options.seed,
    )
