"""Record demonstrations by a scripted expert in MuJoCo."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="where episodes go; those already there are kept")
    parser.add_argument(
        "--task",
        choices=("touch", "pick", "place", "play"),
        default="touch",
        help="a task trains the predictor; play, which is random hand motion, trains the decoder",
    )
    parser.add_argument("--episodes", type=arguments.count, default=100)
    parser.add_argument("--seed", type=arguments.seed, default=0, help="the first episode's seed")
    arguments.add_tracker(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_policy.model import TrackerModel
    from mpact_training.demonstrations.record import record

    seeds = range(options.seed, options.seed + options.episodes)
    counts = record(options.folder, options.task, seeds, TrackerModel(options.tracker))
    return {"folder": options.folder, **asdict(counts)}
