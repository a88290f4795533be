"""Train the predictor (CC-EPMT) on a robot's demonstrations."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments

_BLOCKS = ("image", "text", "state")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", type=Path, nargs="+", help="a robot's recordings, in any format")
    parser.add_argument(
        "--context", nargs="+", choices=_BLOCKS, default=_BLOCKS, help="what it reads; default: all"
    )
    parser.add_argument(
        "--form",
        choices=("patches", "paper"),
        default="patches",
        help="patch tokens and residual codes, or the paper's pooled embedding and none",
    )
    parser.add_argument(
        "--no-effect-loss", action="store_true", help="leave out the loss on the decoded effect"
    )
    arguments.add_planner_bundles(parser, "primitives", "decoder")
    arguments.add_clip(parser)
    arguments.add_training(parser, steps=14_000)
    arguments.add_hand_format(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_data.hands.formats import open_dataset
    from mpact_perception.clip import Clip
    from mpact_planner.decoder import Decoder
    from mpact_training.primitives.context import Context
    from mpact_training.primitives.prediction import train_predictor
    from mpact_training.primitives.vocabulary import Vocabulary

    blocks = {name: name in options.context for name in _BLOCKS}
    return train_predictor(
        [open_dataset(path, arguments.hand_options(options)) for path in options.paths],
        Vocabulary(options.primitives),
        Decoder(options.decoder),
        Clip(options.clip),
        options.out,
        context=Context(**blocks, paper_form=options.form == "paper"),
        pose_weight=float(not options.no_effect_loss),
        steps=options.steps,
        seed=options.seed,
    )
