"""Time a first look and a later one, beside OWL-ViT in torch. It needs the extra owl-vit."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_eval.commands.eval import look


def add_arguments(parser: ArgumentParser) -> None:
    """Take the same frames as `mpact eval look`."""
    look.add_arguments(parser)
    parser.set_defaults(episodes=10)


def run(options: Namespace) -> dict[str, Any]:
    """Report median CPU times."""
    from mpact_eval.benchmarks.look import compare_looks
    from mpact_perception.clip import Clip

    return compare_looks(Clip(options.clip), look.chosen_frames(options))
