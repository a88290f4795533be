"""Random rooms with two tables, between which things are to be fetched."""

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from mpact_core.floor_pose import FloorPose
from mpact_sim_bridge.objects.catalogue import Catalogue, GeneratedObjects
from mpact_sim_bridge.random_scenes import (
    TABLE_HEIGHTS_M,
    are_confusable,
    lay_table,
    random_room,
    random_table,
    scene_rng,
)
from mpact_sim_bridge.scene_description import SceneDescription, SceneObject, Table

_PLACE_ERROR_M, _PLACE_ERROR_RAD = 0.3, math.radians(15)
_ROOM_BEHIND_M = 0.8

Standing = TypeVar("Standing", Table, SceneObject)


@dataclass(frozen=True)
class ErrandScene:
    """A target on the desk, a container on the shelf, and roughly where to stand at each."""

    scene: SceneDescription
    target: str
    container: str
    places: dict[str, FloorPose]  # as a user would give them: off by up to 0.3 m and 15 degrees


def random_errand(
    seed: int, catalogue: Catalogue | None = None, heights_m: tuple[float, float] = TABLE_HEIGHTS_M
) -> ErrandScene:
    """The desk is 1 to 3 m from the robot, and the shelf 2 to 4 m from the desk."""
    rng, catalogue = scene_rng(seed, for_training=False), catalogue or GeneratedObjects()
    spots = dict(zip(("desk", "shelf"), _two_spots(rng), strict=True))
    desk, shelf = random_table(rng, heights_m), random_table(rng, heights_m)
    # Each table is laid with a container and a target first, of which it keeps one.
    _, *on_desk = lay_table(desk, catalogue, rng, int(rng.integers(4, 7)))
    container, _, *others = lay_table(shelf, catalogue, rng, int(rng.integers(4, 7)))
    on_desk = [thing for thing in on_desk if not are_confusable(thing.name, container.name)]
    others = [o for o in others if not any(are_confusable(o.name, t.name) for t in on_desk)]
    objects = [at_spot(thing, spots["desk"]) for thing in on_desk]
    objects += [at_spot(thing, spots["shelf"]) for thing in (container, *others)]
    tables = at_spot(desk, spots["desk"]), at_spot(shelf, spots["shelf"])
    scene = replace(random_room(rng), tables=tables, objects=tuple(objects))
    places = {name: spot.moved(_place_error(rng)) for name, spot in spots.items()}
    return ErrandScene(scene, on_desk[0].name, container.name, places)


def at_spot(thing: Standing, spot: FloorPose) -> Standing:
    """What stood before a robot at the origin, as it stands before one at this spot."""
    pose = spot.moved(FloorPose(*thing.position_m[:2]))
    yaw_deg = math.remainder(thing.yaw_deg + math.degrees(spot.yaw_rad), 360)
    return replace(thing, position_m=(pose.x_m, pose.y_m), yaw_deg=yaw_deg)


def _two_spots(rng: np.random.Generator) -> tuple[FloorPose, FloorPose]:
    """As with tables along a room's walls, neither stands in the way to the other."""
    while True:
        desk = _somewhere(FloorPose(), rng.uniform(1, 3), rng)
        shelf = _somewhere(desk, rng.uniform(2, 4), rng)
        behind = [spot.moved(FloorPose(-_ROOM_BEHIND_M)) for spot in (desk, shelf)]
        others = [FloorPose(), *behind]
        if all(spot.step_to(other).x_m < -0.7 for spot in (desk, shelf) for other in others):
            return desk, shelf


def _somewhere(start: FloorPose, distance_m: float, rng: np.random.Generator) -> FloorPose:
    bearing_rad, yaw_rad = rng.uniform(-math.pi, math.pi, 2).tolist()
    step = FloorPose(
        distance_m * math.cos(bearing_rad), distance_m * math.sin(bearing_rad), yaw_rad
    )
    return start.moved(step)


def _place_error(rng: np.random.Generator) -> FloorPose:
    step = _somewhere(FloorPose(), _PLACE_ERROR_M * math.sqrt(rng.random()), rng)
    return FloorPose(step.x_m, step.y_m, rng.uniform(-_PLACE_ERROR_RAD, _PLACE_ERROR_RAD))
