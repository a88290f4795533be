"""Train the whole-body tracker, or fine-tune one.

With neither --skills nor --tracker it fine-tunes the shipped tracker. Repeat a command to resume
its run.
"""

import argparse
from pathlib import Path
from typing import Any

from mpact_bringup.arguments import given_settings
from mpact_policy.settings import SHIPPED_TRACKER
from mpact_training.commands.train.skills import (
    add_run_arguments,
    corpus_and_budget,
    joined,
)
from mpact_training.tracking.settings import TrackerTrainingSettings

_STEPS = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("start").add_mutually_exclusive_group().add_argument
    add("--skills", type=Path, metavar="BUNDLE", help="train a new actor on these skills")
    add("--tracker", type=Path, default=SHIPPED_TRACKER, metavar="BUNDLE", help="fine-tune this")
    parser.add_argument(
        "--focus",
        action="store_true",
        help="tune to the named clips as they are played: three episodes in four follow them, "
        "with the arms moved clear of the body, and none is held out",
    )
    add_run_arguments(parser, TrackerTrainingSettings, _STEPS)


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mpact_core.bundle import Bundle
    from mpact_core.errors import InputError
    from mpact_training.tracking.train import train_tracker

    fine_tuning = arguments.skills is None
    source = Bundle.load(
        arguments.skills or arguments.tracker, "tracker" if fine_tuning else "skills"
    )
    if source.folder.resolve() == arguments.out.resolve():
        raise InputError(f"{arguments.out} is the bundle to start from; choose another --out")
    with joined(arguments) as ranks:
        settings = TrackerTrainingSettings.suited(
            given_settings(arguments, TrackerTrainingSettings.names()),
            gpu=ranks.device.type == "cuda",
            fine_tuning=fine_tuning,
            focus=arguments.focus,
            coach_model_width=source.properties.get("coach_model_width"),
        )
        corpus, budget = corpus_and_budget(arguments, arguments.focus)
        return train_tracker(corpus, source, arguments.out, settings, budget, arguments.seed, ranks)
