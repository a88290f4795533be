"""Trials of a taught task, in the layouts that a user's scene file gives."""

from collections.abc import Iterable
from pathlib import Path

from mpact_core.errors import InputError
from mpact_core.steps import Task
from mpact_eval.tasks.episodes import TaskTrial
from mpact_sim_bridge.scene_file import read_scene_file
from mpact_sim_bridge.scene_variation import mirrored, varied


def taught_trials(
    name: str,
    scene_file: Path,
    seeds: Iterable[int],
    heights_m: tuple[float, float] | None = None,
    *,
    is_mirrored: bool = False,
) -> list[TaskTrial]:
    """Layouts come from a random stream that neither `mpact sim` nor a recording draws from."""
    scene = read_scene_file(scene_file)
    if not scene.success:
        raise InputError(f"{scene_file} has no `success`; docs/teaching.md shows how to write one")
    trials = []
    for seed in seeds:
        layout = varied(scene, seed, for_training=False, heights_m=heights_m)
        trials.append(
            TaskTrial(
                seed=seed,
                scene=mirrored(layout) if is_mirrored else layout,
                sentence=name,
                steps=[Task(name)],
                target=scene.success[0].object,
            )
        )
    return trials
