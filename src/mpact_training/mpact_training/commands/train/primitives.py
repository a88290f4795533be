"""Learn the primitive vocabulary (SkillSeg and EPMT) from hand motion.

The data may be larger than memory. Repeat a command to resume its run.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments
from mpact_training.commands.train.skills import add_machine_arguments, joined


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", type=Path, nargs="+", help="hand recordings, in any format")
    parser.add_argument(
        "--generate",
        type=arguments.positive,
        metavar="MINUTES",
        help="generated motion to add, which helps a vocabulary to transfer",
    )
    parser.add_argument("--credit", action="append", default=[], help="a line for the manifest")
    arguments.add_training(parser, steps=6000)
    add_machine_arguments(parser)
    arguments.add_hand_format(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_data.hands.formats import open_dataset
    from mpact_training.primitives.generated import GeneratedMotion
    from mpact_training.primitives.training import train_vocabulary

    sources = [open_dataset(path, arguments.hand_options(options)) for path in options.paths]
    if options.generate:
        sources.append(GeneratedMotion(options.generate, options.seed))
    with joined(options) as ranks:
        return train_vocabulary(
            sources,
            options.out,
            ranks,
            steps=options.steps,
            seed=options.seed,
            credits=options.credit,
        )
