"""Random tables of objects, for training, evaluation and the demo."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import STOCK_CAMERA_MOUNT
from mpact_core.errors import InputError
from mpact_sim_bridge.objects.catalogue import (
    Catalogue,
    GeneratedObjects,
    ScannedObjects,
    shape_of,
)
from mpact_sim_bridge.objects.generated import Role
from mpact_sim_bridge.scene_description import (
    Floor,
    Light,
    Rgb,
    SceneDescription,
    SceneObject,
    Table,
    turn_about_z,
)

TABLE_HEIGHTS_M = (0.65, 0.86)
_GAP_M = 0.035  # between objects
_MOUNT_ERROR_RAD, _MOUNT_ERROR_M = np.radians(3.0), 0.01
_SHOULDER_Y_M: dict[g1.Side, float] = {"left": 0.14, "right": -0.14}
_ACROSS_M = 0.08  # how far a hand works beyond the middle of the body
# The stock camera of a standing robot, and the tangents of half its view.
_CAMERA_M, _CAMERA_PITCH_RAD = np.array([0.054, 0.018, 1.231]), STOCK_CAMERA_MOUNT[4]
_HALF_VIEW = np.tan(np.radians([34.3, 21.0]))
_DIRECTIONS = np.array([[np.cos(a), np.sin(a)] for a in np.linspace(0, 2 * np.pi, 24, False)])


@dataclass(frozen=True)
class TaskScene:
    """A scene, and the names of an object and a container in it that one hand can reach."""

    scene: SceneDescription
    target: str
    container: str


def scene_rng(seed: int, *, for_training: bool) -> np.random.Generator:
    """Training draws from a stream of its own, so no seed ever evaluates on what it saw."""
    return np.random.default_rng([int(for_training), seed])


def random_scene(
    seed: int,
    catalogue: Catalogue | None = None,
    *,
    for_training: bool = False,
    heights_m: tuple[float, float] = TABLE_HEIGHTS_M,
) -> TaskScene:
    """A table of any height, colour and light with three to six objects, and an askew camera."""
    if for_training and isinstance(catalogue, ScannedObjects):
        raise InputError("scanned objects are for evaluation only")
    rng = scene_rng(seed, for_training=for_training)
    table = random_table(rng, heights_m)
    objects = lay_table(table, catalogue or GeneratedObjects(), rng, int(rng.integers(3, 7)))
    scene = replace(random_room(rng), tables=(table,), objects=objects)
    return TaskScene(scene, target=objects[1].name, container=objects[0].name)


def random_room(rng: np.random.Generator) -> SceneDescription:
    """A floor and a light, and a camera mount that is off by up to 3 degrees and 1 cm."""
    warmth = rng.uniform(-0.12, 0.12)
    light = Light(
        brightness=rng.uniform(0.6, 1.25),
        direction=(rng.uniform(-0.8, 0.8), rng.uniform(-0.8, 0.8), -1.0),
        colour=(min(1.0, 1 + warmth), 1 - abs(warmth) / 2, min(1.0, 1 - warmth)),
    )
    error = Rotation.from_rotvec(_within_ball(rng, _MOUNT_ERROR_RAD))
    angles_rad = (Rotation.from_euler("xyz", STOCK_CAMERA_MOUNT[3:]) * error).as_euler("xyz")
    position_m = _within_ball(rng, _MOUNT_ERROR_M) + STOCK_CAMERA_MOUNT[:3]
    mount = tuple(np.concatenate([position_m, angles_rad]).tolist())
    return SceneDescription(floor=Floor(colour=_any_colour(rng)), light=light, camera_mount=mount)


def random_table(rng: np.random.Generator, heights_m: tuple[float, float]) -> Table:
    """A table just ahead of the robot, clear of its hanging hands."""
    depth_m, edge_m = rng.uniform(0.55, 0.8), rng.uniform(0.2, 0.23)
    return Table(
        position_m=(edge_m + depth_m / 2, rng.uniform(-0.08, 0.08)),
        size_m=(depth_m, rng.uniform(1.0, 1.4)),
        height_m=rng.uniform(*heights_m),
        colour=_any_colour(rng),
        grain=float(rng.choice([0.0, rng.uniform(0.1, 0.4)])),
    )


def lay_table(
    table: Table, catalogue: Catalogue, rng: np.random.Generator, count: int
) -> tuple[SceneObject, ...]:
    """A container and a target that one hand reaches, and then others, in reach while they fit."""
    for _ in range(100):
        hand = g1.SIDES[rng.integers(2)]
        laid: list[SceneObject] = []
        for attempt in range(10 * count):
            role = _next_role(len(laid), rng)
            thing = catalogue.draw(role, rng)
            if any(are_confusable(thing.name, other.name) for other in laid):
                continue
            hands = (hand,) if len(laid) < 2 else g1.SIDES
            placed = _find_room(thing, table, laid, hands, rng)
            if placed is None and len(laid) >= 2:
                placed = _find_room(thing, table, laid, (), rng)
            if placed is not None:
                laid.append(placed)
            if len(laid) == count:
                return tuple(laid)
            if len(laid) < 2 and attempt > 2:
                break
    raise InputError(f"{count} of these objects, with distinct names, do not fit on a table")


def are_confusable(name: str, other: str) -> bool:
    """Whether one name also describes the other thing, as "bottle" does a "water bottle"."""
    return f" {name}".endswith(f" {other}") or f" {other}".endswith(f" {name}")


def is_in_reach(point_m: Floats, height_m: float, hand: g1.Side) -> bool:
    """Whether a hand can grasp from above at a point of a table."""
    shoulder_y_m = _SHOULDER_Y_M[hand]
    # Under 0.65 m the camera sees nothing so near, and the robot has to crouch and lean.
    reach_m = np.interp(height_m, [0.45, 0.65, 0.78], [0.5, 0.385, 0.43])
    is_on_its_side = point_m[1] * np.sign(shoulder_y_m) > -_ACROSS_M
    return bool(is_on_its_side and np.hypot(point_m[0], point_m[1] - shoulder_y_m) <= reach_m)


def footprint_m(thing: SceneObject) -> Floats:
    """The x and y of the points that collide."""
    turned_m = shape_of(thing).points_m @ turn_about_z(thing.yaw_deg).T
    return np.asarray(turned_m[:, :2] + thing.position_m[:2])


def are_apart(points_m: Floats, others_m: Floats, gap_m: float) -> bool:
    """Whether a strip of this width fits between two footprints."""
    gaps_m = (points_m @ _DIRECTIONS.T).min(axis=0) - (others_m @ _DIRECTIONS.T).max(axis=0)
    return bool(gaps_m.max() >= gap_m)


def _next_role(count: int, rng: np.random.Generator) -> Role:
    if count < 2:
        return "target" if count else "container"
    roles: tuple[Role, ...] = ("target", "distractor", "container")
    return roles[rng.choice(3, p=[0.6, 0.3, 0.1])]


def _find_room(
    thing: SceneObject,
    table: Table,
    laid: list[SceneObject],
    hands: tuple[g1.Side, ...],
    rng: np.random.Generator,
) -> SceneObject | None:
    """Somewhere on the table and in view; within reach of one of the hands, if any is given."""
    taken_m = [footprint_m(other) for other in laid]
    shape = shape_of(thing)
    for x_m, y_m, yaw_deg in rng.uniform((0.24, -0.38, -180), (0.62, 0.38, 180), (300, 3)).tolist():
        middle_m = np.array([x_m, y_m, table.height_m + shape.size_m[2] / 2])
        centre_m = middle_m + turn_about_z(yaw_deg) @ shape.balance_point_m  # not a pan's handle
        if hands and not any(is_in_reach(centre_m, table.height_m, hand) for hand in hands):
            continue
        if not _is_in_view(centre_m):
            continue
        placed = replace(thing, position_m=(x_m, y_m), yaw_deg=yaw_deg)
        points_m = footprint_m(placed)
        is_on_table = table.covers(points_m.min(axis=0)) and table.covers(points_m.max(axis=0))
        if is_on_table and all(are_apart(points_m, other_m, _GAP_M) for other_m in taken_m):
            return placed
    return None


def _is_in_view(point_m: Floats) -> bool:
    """With room for the mount's error."""
    ahead_m, left_m, up_m = point_m - _CAMERA_M
    cos, sin = np.cos(_CAMERA_PITCH_RAD), np.sin(_CAMERA_PITCH_RAD)
    across_m = np.abs([left_m, ahead_m * sin + up_m * cos])
    return bool((across_m < (_HALF_VIEW - 0.07) * (ahead_m * cos - up_m * sin)).all())


def _within_ball(rng: np.random.Generator, radius: float) -> Floats:
    direction = rng.normal(size=3)
    return np.asarray(direction / np.linalg.norm(direction) * radius * rng.random() ** (1 / 3))


def _any_colour(rng: np.random.Generator) -> Rgb:
    """From black to white, and from grey to vivid."""
    grey, vividness = rng.uniform(0.08, 0.95), rng.random() ** 2
    red, green, blue = (grey + vividness * (rng.random(3) - grey)).tolist()
    return red, green, blue
