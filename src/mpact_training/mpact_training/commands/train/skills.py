"""Train the skill encoder, and find its spectral directions.

With no files it learns from generated motion. Repeat a command to resume its run.
"""

import argparse
import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpact_bringup.arguments import (
    add_motion_format,
    add_setting,
    count,
    given_settings,
    positive,
    seed,
)
from mpact_core.settings import Settings
from mpact_training.skills.settings import SkillTrainingSettings

if TYPE_CHECKING:
    from mpact_training.runs.ranks import Ranks
    from mpact_training.runs.run import Budget
    from mpact_training.skills.corpus import MotionCorpus

_STEPS = 6000
_GENERATED_MINUTES = 20.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser, SkillTrainingSettings, _STEPS)


def add_run_arguments(parser: argparse.ArgumentParser, kind: type[Settings], steps: int) -> None:
    """For both trainers of whole-body motion."""
    parser.add_argument("--out", type=Path, required=True, metavar="BUNDLE", help="folder to write")
    motion = parser.add_argument_group("motion")
    add = motion.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="files or folders of G1 motion")
    add_motion_format(motion)
    add(
        "--generate",
        type=lambda text: float(text) and positive(text),
        default=_GENERATED_MINUTES,
        metavar="MINUTES",
        help="generated motion to add; 0 for none (default: %(default)g)",
    )
    add("--credit", action="append", default=[], metavar="TEXT", help="a source, for the manifest")

    add = parser.add_argument_group("run").add_argument
    add("--steps", type=count, help=f"iterations in all (default, with no other limit: {steps})")
    add("--minutes", type=positive, help="time in all; the learning rate decays to fit it")
    add("--core-minutes", type=positive, metavar="MINUTES", help="likewise, in processor time")
    add("--checkpoint-minutes", type=positive, default=5.0, metavar="MINUTES", help="default: 5")
    add("--seed", type=seed, default=0)
    add_machine_arguments(parser)
    parser.set_defaults(default_steps=steps)

    settings = parser.add_argument_group("settings", "The defaults shown are for a CPU.")
    for field in dataclasses.fields(kind):
        add_setting(settings, field)


def add_machine_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("machine").add_argument
    add("--device", choices=("auto", "cpu", "cuda"), default="auto")
    add("--threads", type=count, help="default: one for each core, or one under torchrun")


def corpus_and_budget(
    arguments: argparse.Namespace, focus: bool = False
) -> tuple["MotionCorpus", "Budget"]:
    """What the run learns from, and for how long."""
    from mpact_core.bundle import require_bundle_destination
    from mpact_data.motions import load_clips
    from mpact_training.runs.run import Budget
    from mpact_training.skills.corpus import MotionCorpus

    require_bundle_destination(arguments.out)
    clips = load_clips(arguments.paths, arguments.fps, arguments.quaternion)
    credits = arguments.credit or [path.name for path in arguments.paths]
    is_timed = arguments.minutes or arguments.core_minutes
    steps = arguments.steps or (None if is_timed else arguments.default_steps)
    gather = MotionCorpus.focused_on if focus else MotionCorpus.gather
    return (
        gather(clips, arguments.generate, arguments.seed, credits),
        Budget(steps, arguments.minutes, arguments.checkpoint_minutes, arguments.core_minutes),
    )


@contextmanager
def joined(arguments: argparse.Namespace) -> Iterator["Ranks"]:
    """Only the leading rank goes on to print a report."""
    from mpact_training.runs.ranks import joined_ranks

    with joined_ranks(arguments.device, arguments.threads) as ranks:
        yield ranks
    if not ranks.leads:
        raise SystemExit


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mpact_training.skills.train import train_skills

    with joined(arguments) as ranks:
        changes = given_settings(arguments, SkillTrainingSettings.names())
        settings = SkillTrainingSettings.suited(changes, gpu=ranks.device.type == "cuda")
        corpus, budget = corpus_and_budget(arguments)
        return train_skills(corpus, arguments.out, settings, budget, arguments.seed, ranks)
