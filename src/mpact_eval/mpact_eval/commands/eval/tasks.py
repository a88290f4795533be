"""Score a task in closed loop, on block layouts that no training run can draw."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--task", choices=("touch", "pick", "place"), default="touch")
    parser.add_argument("--episodes", type=arguments.count, default=50)
    parser.add_argument("--seed", type=arguments.seed, default=0, help="the first episode's seed")
    parser.add_argument(
        "--ablation",
        choices=("blank-image", "shuffled-codes", "other-colour", "absent", "missed-grasp"),
        help="show a grey image, permute the translation codes, name the next colour instead, "
        "take the named block away (success is then to abstain), or spoil the first grasp",
    )
    arguments.add_planner_bundles(parser, "predictor", "decoder")
    arguments.add_tracker(parser)
    arguments.add_clip(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.tasks import evaluate_task

    bundles = {name: str(getattr(options, name)) for name in ("predictor", "decoder", "tracker")}
    seeds = range(options.seed, options.seed + options.episodes)
    parameters = bundles | {"clip_folder": options.clip}
    return evaluate_task(options.task, seeds, parameters, options.ablation)
