"""From command-line arguments to a task, in one of M-PACT's four settings."""

from argparse import ArgumentParser, Namespace, _MutuallyExclusiveGroup
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpact_bringup import arguments
from mpact_planner.settings import SHIPPED_MODELS

if TYPE_CHECKING:
    from mpact_core.results import PlayResult, TaskResult
    from mpact_planner.context import TaskRequest


def add_task_arguments(parser: ArgumentParser, choice: _MutuallyExclusiveGroup) -> None:
    """`choice` holds the instruction already."""
    choice.add_argument(
        "--recording",
        type=Path,
        metavar="PATH",
        help="perform a robot's or a person's hand recording from its tokens",
    )
    choice.add_argument(
        "--state-only", action="store_true", help="closed loop from the hand's state alone"
    )
    parser.add_argument("--episode", type=arguments.seed, default=0, help="which recording in PATH")
    parser.add_argument("--side", choices=("left", "right"), help="default: its busier hand")
    arguments.add_planner_bundles(parser, "primitives")
    arguments.add_hand_format(parser)


def task_request(options: Namespace, decoder: str | Path | None) -> "TaskRequest | None":
    """What the arguments ask for, if anything."""
    from mpact_core.steps import read_steps
    from mpact_planner.context import TaskRequest

    if options.task is not None:
        if options.task.lstrip().startswith(("[", "{")):
            return TaskRequest(steps=read_steps(options.task))
        return TaskRequest(instruction=options.task)
    if not options.recording:
        return TaskRequest(state_only=True) if options.state_only else None

    from mpact_core.bundle import Bundle
    from mpact_data.hands.formats import open_dataset
    from mpact_planner.decoder import Decoder
    from mpact_planner.transcription import transcribe

    source = open_dataset(options.recording, arguments.hand_options(options))
    sequence = transcribe(
        source.read(options.episode),
        options.side,
        Bundle.load(options.primitives, "primitives"),
        Decoder(Path(decoder or SHIPPED_MODELS / "decoder")),
    )
    return TaskRequest(recording=sequence)


def task_report(result: "TaskResult") -> dict[str, Any]:
    """A task's result as a command's report."""
    from mpact_core.steps import describe

    return {
        "outcome": result.reason,
        "plan": [describe(step) for step in result.steps],
        "steps_done": result.steps_done,
        "holding": [f"{name} ({side} hand)" for side, name in result.holding.items()],
        "abstained": result.abstained,
        "primitives": result.primitives,
        "skill": result.skill or None,
    }


def play_report(result: "PlayResult") -> dict[str, Any]:
    """How whole-body motion ended, and what its rehearsal made of it."""
    return {
        "outcome": result.reason,
        "refused": result.refused,
        "at_full_speed": result.at_full_speed,
        "changes": result.changes,
    }
