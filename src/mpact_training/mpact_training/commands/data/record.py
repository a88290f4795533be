"""Record demonstrations: a scripted expert's in MuJoCo, or what a running stack does."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from mpact_bringup import arguments
from mpact_core.errors import InputError

_STREAMED = ("stack", "push", "carry")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("folder", type=Path, help="where episodes go; those already there are kept")
    parser.add_argument("--episodes", type=arguments.count, default=100)
    parser.add_argument(
        "--lerobot", type=Path, metavar="OUT", help="afterwards, also write the folder as LeRobot"
    )
    performer = parser.add_mutually_exclusive_group()
    performer.add_argument(
        "--task",
        choices=("touch", "pick", "place", "decline", "play", *_STREAMED),
        help="the expert's; default: touch. decline shows requests that cannot be met, and play, "
        "which is random hand motion, trains the decoder. stack, push and carry are streamed as a "
        "teleoperator would, in the scene file that --scene names",
    )
    performer.add_argument(
        "--from-stack",
        action="store_true",
        help="record the running stack: each task that succeeds, unless --instruction is given",
    )
    parser.add_argument("--scene", type=Path, metavar="FILE", help="such as examples/stack.yaml")
    parser.add_argument("--seed", type=arguments.seed, default=0, help="the expert's first seed")
    arguments.add_tracker(parser)
    stack = parser.add_argument_group("with --from-stack")
    stack.add_argument(
        "--instruction",
        metavar="TEXT",
        help="what you will demonstrate, or '' for play; Enter starts and ends each episode",
    )
    stack.add_argument(
        "--seconds", type=arguments.positive, help="episodes of this length, in place of Enter"
    )
    stack.add_argument(
        "--declined",
        action="store_true",
        help="the instruction cannot be met in these scenes; they teach a predictor to abstain",
    )


def run(options: Namespace) -> dict[str, Any]:
    """Record, and perhaps export."""
    if (options.task in _STREAMED) != bool(options.scene):
        raise InputError(f"--scene goes with, and is needed by, --task {', '.join(_STREAMED)}")
    if not options.from_stack and (options.instruction is not None or options.seconds):
        raise InputError("--instruction and --seconds go with --from-stack")
    if options.declined and not options.instruction:
        raise InputError("--declined needs --from-stack and the --instruction to decline")
    record = _record_stack if options.from_stack else _record_expert
    if not options.lerobot:
        return {"folder": options.folder, **record(options)}

    from mpact_data.hands.lerobot_writer import require_free, write_lerobot

    require_free(options.lerobot)
    report = {"folder": options.folder, **record(options)}
    return report | {"lerobot": write_lerobot(options.folder, options.lerobot)}


def _record_expert(options: Namespace) -> dict[str, Any]:
    from mpact_policy.model import TrackerModel
    from mpact_training.demonstrations.record import record
    from mpact_training.demonstrations.streamed import record_streamed

    seeds = range(options.seed, options.seed + options.episodes)
    task = options.task or "touch"
    if task in _STREAMED:
        return record_streamed(options.folder, task, options.scene, seeds, options.tracker)
    return asdict(record(options.folder, task, seeds, TrackerModel(options.tracker)))


def _record_stack(options: Namespace) -> dict[str, Any]:
    import mpact
    from mpact_core.instruction import checked_instruction
    from mpact_data.hands.episode_buffer import MAX_EPISODE_S
    from mpact_data.hands.recording import MIN_TRACK_S
    from mpact_tools.demonstrations import RecordingSession

    if options.seconds and not MIN_TRACK_S <= options.seconds <= MAX_EPISODE_S:
        raise InputError(f"--seconds must be from {MIN_TRACK_S} to {MAX_EPISODE_S}")
    instruction = checked_instruction(options.instruction) if options.instruction else ""
    with mpact.connect() as robot:
        session = RecordingSession(robot, options.folder)
        if options.seconds:
            next_episode = partial(session.next_timed, instruction, options.seconds)
        elif options.instruction is not None:
            next_episode = partial(session.next_keyed, instruction)
        else:
            next_episode = partial(session.next_task)
        return session.record(options.episodes, next_episode, declined=options.declined)
