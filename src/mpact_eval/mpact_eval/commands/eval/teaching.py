"""Measure how many demonstrations a task needs, with and without the human vocabulary."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments
from mpact_eval.commands.eval.tasks import add_heights, checked_heights


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("folder", type=Path, metavar="EPISODES", help="the demonstrations")
    parser.add_argument(
        "--scene", type=Path, required=True, metavar="FILE", help="with the task's `success`"
    )
    parser.add_argument(
        "--sizes",
        type=arguments.count,
        nargs="+",
        default=[5, 10, 20, 50],
        metavar="N",
        help="the numbers of demonstrations to learn from; default: 5 10 20 50",
    )
    parser.add_argument(
        "--episodes", type=arguments.count, default=20, help="layouts for each size and way"
    )
    parser.add_argument("--seed", type=arguments.seed, default=0, help="the first layout's seed")
    add_heights(parser, "as --scene has them")
    parser.add_argument(
        "--steps", type=arguments.count, default=1500, help="of each new vocabulary's training"
    )


def run(options: Namespace) -> dict[str, Any]:
    """Teach and score the task, for each size and each way."""
    from mpact_eval.tasks.data_study import TASK_NAME, data_study
    from mpact_eval.tasks.taught import taught_trials

    seeds = range(options.seed, options.seed + options.episodes)
    trials = taught_trials(TASK_NAME, options.scene, seeds, checked_heights(options))
    return {"rows": list(data_study(options.folder, options.sizes, trials, steps=options.steps))}
