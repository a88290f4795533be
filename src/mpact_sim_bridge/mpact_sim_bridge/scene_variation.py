"""The layout that a seed gives to a scene file whose things may shift, turn and rise."""

from itertools import combinations
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_sim_bridge.random_scenes import are_apart, footprint_m, scene_rng
from mpact_sim_bridge.scene_description import Mark, SceneDescription, SceneObject

_GAP_M = 0.035  # round whatever shifts, as room for a finger
_DRAWS = 1000
_CIRCLE = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8])

Placed = TypeVar("Placed", SceneObject, Mark)


def varied(
    scene: SceneDescription,
    seed: int,
    *,
    for_training: bool = True,
    heights_m: tuple[float, float] | None = None,
) -> SceneDescription:
    """One layout, which varies no further. `heights_m` replaces the range of every table.

    A simulation that a user starts draws as training does, since they may record in it.
    """
    rng = scene_rng(seed, for_training=for_training)
    tables = []
    for table in scene.tables:
        own_m = max(table.height_m - table.rise_m, 0.1), min(table.height_m + table.rise_m, 2.0)
        tables.append(replace(table, height_m=rng.uniform(*heights_m or own_m), rise_m=0.0))
    things: list[SceneObject | Mark] = [*scene.objects, *scene.marks]
    shifting = [any(thing.shift_m) for thing in things]
    for _ in range(_DRAWS):
        objects = tuple(_turned(_shifted(thing, rng), rng) for thing in scene.objects)
        marks = tuple(_shifted(mark, rng) for mark in scene.marks)
        if not any(shifting) or _have_room([*objects, *marks], shifting):
            return replace(scene, tables=tuple(tables), objects=objects, marks=marks)
    raise InputError(
        f"no layout keeps what has a shift_m {_GAP_M * 1000:.0f} mm from the other things; "
        "move them apart"
    )


def mirrored(scene: SceneDescription) -> SceneDescription:
    """The scene with the places of left and right exchanged."""

    def across(thing: Placed) -> Placed:
        x_m, y_m = thing.position_m[:2]
        return replace(thing, position_m=(x_m, -y_m, *thing.position_m[2:]))

    tables = [
        replace(top, position_m=(top.position_m[0], -top.position_m[1]), yaw_deg=-top.yaw_deg)
        for top in scene.tables
    ]
    objects = [replace(across(thing), yaw_deg=-thing.yaw_deg) for thing in scene.objects]
    marks = tuple(across(mark) for mark in scene.marks)
    return replace(scene, tables=tuple(tables), objects=tuple(objects), marks=marks)


def _shifted(thing: Placed, rng: np.random.Generator) -> Placed:
    x_m, y_m = (thing.position_m[:2] + rng.uniform(-1, 1, 2) * thing.shift_m).tolist()
    return replace(thing, position_m=(x_m, y_m, *thing.position_m[2:]), shift_m=(0.0, 0.0))


def _turned(thing: SceneObject, rng: np.random.Generator) -> SceneObject:
    yaw_deg = float(np.fmod(thing.yaw_deg + rng.uniform(-1, 1) * thing.turn_deg, 360))
    return replace(thing, yaw_deg=yaw_deg, turn_deg=0.0)


def _have_room(things: list[SceneObject | Mark], shifting: list[bool]) -> bool:
    outlines_m = list(map(_outline_m, things))
    return all(
        are_apart(outlines_m[first], outlines_m[second], _GAP_M)
        for first, second in combinations(range(len(things)), 2)
        if shifting[first] or shifting[second]
    )


def _outline_m(thing: SceneObject | Mark) -> Floats:
    if isinstance(thing, SceneObject):
        return footprint_m(thing)
    outline_m: Floats = thing.diameter_m / 2 * _CIRCLE + thing.position_m
    return outline_m
