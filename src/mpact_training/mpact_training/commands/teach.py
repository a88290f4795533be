"""Learn a task from demonstrations, and add it to those that the robot knows.

With no arguments, it lists the tasks that were taught.
"""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpact_bringup import arguments
from mpact_core.errors import InputError

if TYPE_CHECKING:
    from mpact_planner.settings import PlannerSettings
    from mpact_planner.taught.task_file import OwnTasks, TaughtTask

_log = logging.getLogger("mpact")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help='what you will say, such as "stack the blocks"'
    )
    parser.add_argument("episodes", nargs="?", type=Path, metavar="EPISODES", help="their folder")
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--replace", action="store_true", help="overwrite a task of this name")
    change.add_argument("--remove", action="store_true", help="delete the task of this name")
    arguments.add_parameters(parser, "own_tasks", file=False)


def run(options: Namespace) -> dict[str, Any]:
    """Teach, list or remove."""
    from mpact_planner.settings import PlannerSettings
    from mpact_planner.taught.task_file import OwnTasks, task_name

    settings = PlannerSettings(**arguments.given_parameters(options))
    own = OwnTasks(Path(settings.own_tasks))
    if options.name is None and not (options.remove or options.replace):
        return {"folder": own.folder, "tasks": [_listed(own, name) for name in own.names()]}
    if options.name is None or bool(options.episodes) == options.remove:
        raise InputError("give NAME and EPISODES to teach a task, or NAME and --remove")
    name = task_name(options.name)
    if options.remove:
        own.remove(name)
        return {"removed": name}
    if own.find(name) and not options.replace:
        raise InputError(f'"{name}" has been taught already; --replace overwrites it')
    if not own.find(name):
        _require_unused(name, settings)
    return _teach(own, name, options.episodes)


def _teach(own: "OwnTasks", name: str, folder: Path) -> dict[str, Any]:
    from mpact_training.teaching.learning import learn_task, read_folder

    _log.info("Locating the things in each episode.")
    demonstrations, skipped = read_folder(folder)
    _log.info("Lining up %d demonstrations.", len(demonstrations))
    task, left_out = learn_task(demonstrations)
    for episode, reason in left_out.items():
        _log.warning("Skipped %s: %s.", episode, reason)
    if not any(role.moves for role in task.roles):
        _log.warning("Nothing moves in this task, so a look can only check that nothing has.")
    path = own.save(name, task)
    _log.info('Taught. Try it with: mpact do "%s"', name)
    return {"name": name, "file": path, **_summary(task), "skipped": len(skipped | left_out)}


def _require_unused(name: str, settings: "PlannerSettings") -> None:
    """A task's name beats the grammar, so it would take away what the sentence does now."""
    from mpact_core.steps import describe
    from mpact_planner.known_names import known_names
    from mpact_planner.sentences import Declined, parse

    try:
        steps = parse(name, known_names(settings)).steps
    except Declined:
        return
    meaning = ", then ".join(map(describe, steps))
    raise InputError(f'"{name}" already means: {meaning}. Give the task another name')


def _listed(own: "OwnTasks", name: str) -> dict[str, Any]:
    try:
        return {"name": name, **_summary(own.load(name))}
    except InputError as error:
        return {"name": name, "error": str(error)}


def _summary(task: "TaughtTask") -> dict[str, Any]:
    return {
        "episodes": task.episodes,
        "hands": len(task.sides),
        "needs": [role.likeness.description for role in task.roles],
        "moves": [role.likeness.description for role in task.roles if role.moves],
        "key_poses": len(task.key_poses),
    }
