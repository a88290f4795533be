"""Score a task in closed loop, on scenes that no training run can draw.

Without --objects, the scene is the table with three blocks. A task that you taught is scored in
your --scene, by the `success` that it states.
"""

from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpact_bringup import arguments
from mpact_core import g1
from mpact_core.errors import InputError

if TYPE_CHECKING:
    from mpact_eval.tasks.simulators import ScoredRobot

_ABLATIONS = ("absent", "moved", "shuffled-codes", "blank-image", "other-colour", "missed-grasp")
_PARAMETERS = ("predictor", "decoder", "tracker", "clip", "own_tasks")
_SHIPPED_TASKS = ("touch", "pick", "place", "fetch")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "--task", default="touch", help=f"{', '.join(_SHIPPED_TASKS)}, or a taught task's name"
    )
    parser.add_argument("--scene", type=Path, metavar="FILE", help="for a taught task")
    parser.add_argument(
        "--mirrored", action="store_true", help="that scene with left and right exchanged"
    )
    parser.add_argument(
        "--objects", metavar="builtin|FOLDER", help="random scenes of generated or scanned objects"
    )
    parser.add_argument("--episodes", type=arguments.count, default=50)
    parser.add_argument("--seed", type=arguments.seed, default=0, help="the first episode's seed")
    add_heights(parser, "0.65 0.86, or as --scene has them")
    route = parser.add_mutually_exclusive_group()
    route.add_argument("--ros", action="store_true", help="through the ROS graph, in lock step")
    route.add_argument(
        "--emulator", choices=g1.CONTROLS, help="through the hardware path, in this mode"
    )
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        "--ablation",
        choices=_ABLATIONS,
        help="take the named object away (success is then to decline), move it 5 cm during the "
        "reach, permute the translation codes, show a grey image, name the next block instead, "
        "or spoil the first grasp",
    )
    how.add_argument(
        "--in-a-row", action="store_true", help="fetch back and forth with no reset, until it fails"
    )
    arguments.add_planner_bundles(parser, "predictor", "decoder")
    arguments.add_parameters(parser, "own_tasks", file=False)
    arguments.add_tracker(parser)
    arguments.add_clip(parser)


def add_heights(parser: ArgumentParser, default: str) -> None:
    """`--heights`, the range of the tables."""
    parser.add_argument(
        "--heights",
        type=arguments.positive,
        nargs=2,
        metavar=("LOW_M", "HIGH_M"),
        help=f"of the tables; by default {default}",
    )


def checked_heights(options: Namespace) -> tuple[float, float] | None:
    """What `--heights` was given."""
    if not options.heights:
        return None
    low_m, high_m = options.heights
    if not 0.45 <= low_m <= high_m <= 0.95:
        raise InputError("--heights takes the lower first, and both from 0.45 to 0.95")
    return low_m, high_m


def run(options: Namespace) -> dict[str, Any]:
    """Run the episodes, and report how they ended."""
    from mpact_eval.tasks.episodes import block_episode, object_episode
    from mpact_eval.tasks.evaluation import evaluate_in_a_row, evaluate_task
    from mpact_sim_bridge.objects.catalogue import BUILTIN, open_catalogue
    from mpact_sim_bridge.random_scenes import TABLE_HEIGHTS_M

    task, seeds = options.task, range(options.seed, options.seed + options.episodes)
    if options.scene:
        return _run_taught(options, seeds)
    if options.mirrored:
        raise InputError("--mirrored goes with --scene")
    if task not in _SHIPPED_TASKS:
        raise InputError(
            f"{task!r} is none of {', '.join(_SHIPPED_TASKS)}; "
            "a task that you taught is scored in its scene file, so give --scene"
        )
    names_other_block = options.ablation == "other-colour"
    has_objects = bool(options.objects or options.heights or task == "fetch")
    if options.in_a_row and task != "fetch":
        raise InputError("--in-a-row goes with --task fetch")
    if has_objects and names_other_block:
        raise InputError("the ablation other-colour is for the table with blocks")
    if has_objects:
        catalogue = open_catalogue(options.objects or BUILTIN)
        low_m, high_m = checked_heights(options) or TABLE_HEIGHTS_M
        episodes = (object_episode(task, seed, catalogue, (low_m, high_m)) for seed in seeds)
    else:
        episodes = (block_episode(task, seed, int(names_other_block)) for seed in seeds)

    with _scored_robot(options, "random" if has_objects else "tabletop") as scored:
        if options.in_a_row:
            return evaluate_in_a_row(scored, next(episodes), options.episodes)
        return evaluate_task(scored, episodes, options.ablation)


def _run_taught(options: Namespace, seeds: range) -> dict[str, Any]:
    from mpact_eval.tasks.evaluation import evaluate_task
    from mpact_eval.tasks.taught import taught_trials
    from mpact_planner.settings import PlannerSettings
    from mpact_planner.taught.task_file import OwnTasks

    if options.objects or options.in_a_row or options.ablation not in (None, "absent"):
        raise InputError("--scene goes with no --objects, --in-a-row or ablation but absent")
    settings = PlannerSettings(**arguments.given_parameters(options))
    OwnTasks(Path(settings.own_tasks)).load(options.task)
    trials = taught_trials(
        options.task, options.scene, seeds, checked_heights(options), is_mirrored=options.mirrored
    )
    with _scored_robot(options, str(options.scene.absolute())) as scored:
        return evaluate_task(scored, trials, options.ablation)


def _scored_robot(options: Namespace, scene: str) -> "AbstractContextManager[ScoredRobot]":
    from mpact_eval.tasks.simulators import Route, scored_robot

    parameters = {name: str(value) for name in _PARAMETERS if (value := getattr(options, name))}
    route: Route = options.emulator or ("ros" if options.ros else "in-process")
    return scored_robot(route, parameters | {"scene": scene})
