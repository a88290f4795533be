"""The last metre to a table, by the camera: square to its edge, and in reach of what is wanted."""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.floor_pose import FloorPose, wrapped_rad
from mpact_core.scene import Look, Scene, Surface
from mpact_planner.navigation.walking import IN_PASSING, ProgressWatch, Tolerance, Walker

Sight = Callable[[Sequence[str]], Awaitable[Look]]

_HEIGHTS_M = (0.3, 1.15)  # of what counts as a table
_FACING_RAD, _STRAIGHT_RAD, _MIN_EDGE_M = math.radians(40), math.radians(10), 0.2
_PLACE_WITHIN_M = 0.75  # of the edge; a place farther from it is not at that table
_SURVEY_M = 0.48  # from here the camera sees the edge, and a metre along it
_SEARCH_STEP_M = 0.45
_BESIDE_M = 0.1  # a hand works best this far to its own side
_PERIODS_A_LOOK = 3
_SURVEYING = Tolerance(0.07, math.radians(6))
_DOCKED = Tolerance(0.03, math.radians(4))


@dataclass(frozen=True)
class TableEdge:
    """A table's near edge, as far as it has been seen."""

    middle: FloorPose  # faces into the table
    half_length_m: float
    height_m: float

    def distance_m(self, pose: FloorPose) -> float:
        """How far before the edge's line a pose is."""
        return -self.middle.step_to(pose).x_m

    def along_m(self, pose: FloorPose) -> float:
        """How far to the left of the edge's middle a pose is."""
        return self.middle.step_to(pose).y_m

    def facing(self, along_m: float, distance_m: float) -> FloorPose:
        """The pose that is square to the edge."""
        return self.middle.moved(FloorPose(-distance_m, along_m))

    @property
    def standoff_m(self) -> float:
        """How near the pelvis comes. At a low table the knees need room."""
        return float(np.interp(self.height_m, (0.45, 0.62), (0.3, 0.21)))


def table_edge(scene: Scene, place: FloorPose) -> TableEdge | None:
    """The nearest edge that a robot would face at a place, if one has been seen."""
    low_m, high_m = _HEIGHTS_M
    edges = [_near_edge(top, place) for top in scene.surfaces if low_m < top.height_m < high_m]
    at_place = [
        edge
        for edge in edges
        if abs(edge.distance_m(place)) < _PLACE_WITHIN_M
        and abs(edge.along_m(place)) < edge.half_length_m + _SEARCH_STEP_M
        and 2 * edge.half_length_m > _MIN_EDGE_M
    ]
    return min(at_place, key=lambda edge: edge.distance_m(place), default=None)


def _near_edge(surface: Surface, place: FloorPose) -> TableEdge:
    """A round table has no straight side, and is faced as the place faces."""
    sides_m = np.diff(
        place.seen(surface.outline_m), axis=0, append=place.seen(surface.outline_m[:1])
    )
    inward_rad, lengths_m = np.arctan2(sides_m[:, 0], -sides_m[:, 1]), np.hypot(*sides_m.T)
    lengths_m *= np.abs(inward_rad) < _FACING_RAD
    is_in_line = np.abs(inward_rad - inward_rad[lengths_m.argmax()]) < _STRAIGHT_RAD
    ahead_m, left_m = sides_m[is_in_line & (lengths_m > 0)].sum(axis=0)
    turn_rad = math.atan2(ahead_m, -left_m) if math.hypot(ahead_m, left_m) > _MIN_EDGE_M else 0.0
    square = FloorPose(place.x_m, place.y_m, wrapped_rad(place.yaw_rad + turn_rad))
    low_m, high_m = np.quantile(square.seen(surface.outline_m), (0, 1), axis=0).tolist()
    middle = square.moved(FloorPose(low_m[0], (low_m[1] + high_m[1]) / 2))
    return TableEdge(middle, (high_m[1] - low_m[1]) / 2, surface.height_m)


@dataclass(frozen=True)
class Errand:
    """What is to be handled at a table, and by which hand if that is settled."""

    names: Sequence[str] = ()
    hand: g1.Side | None = None


async def dock(walker: Walker, look: Sight, place: FloorPose, errand: Errand) -> TableEdge | None:
    """From behind a place, walk up to its table. Where there is none, stop at the place."""
    edge = await _approach(walker, look, place)
    if edge is None:
        await walker.stop_at(place)
        return None
    along_m = _on_the_edge(edge, edge.along_m(place))
    for aside_m in (0.0, _SEARCH_STEP_M, -_SEARCH_STEP_M) if errand.names else ():
        if abs(edge.along_m(place) + aside_m) > edge.half_length_m + 0.1:
            continue
        if aside_m:
            viewpoint = edge.facing(edge.along_m(place) + aside_m, _SURVEY_M)
            await walker.pass_through(viewpoint, _SURVEYING)
        seen = await look(errand.names)
        edge = table_edge(seen.scene, place) or edge
        along_m = _on_the_edge(edge, edge.along_m(place))
        if (best_m := _within_reach_m(edge, seen, errand, edge.along_m(walker.pose))) is not None:
            along_m = best_m
            break
    # Most of the way sideways comes first, so that nothing sweeps along the table's edge.
    await walker.pass_through(edge.facing(along_m, _SURVEY_M - 0.1), Tolerance(0.15, 0.1))
    await walker.stop_at(edge.facing(along_m, edge.standoff_m), _DOCKED)
    return edge


async def _approach(walker: Walker, look: Sight, place: FloorPose) -> TableEdge | None:
    """Walk towards the place, looking; once its table shows, to where that is seen best."""
    edge, watch = None, ProgressWatch()
    while True:
        newer = table_edge((await look(())).scene, place)
        if newer and not edge:
            watch = ProgressWatch()
        edge = newer or edge
        goal = edge.facing(_on_the_edge(edge, edge.along_m(place)), _SURVEY_M) if edge else place
        for period in range(_PERIODS_A_LOOK):
            if (_SURVEYING if edge else IN_PASSING).admits(left := walker.pose.step_to(goal)):
                if period == 0:
                    return edge
                break
            watch.check(left, walker.now_ns)
            await walker.step_towards(goal)


def _on_the_edge(edge: TableEdge, along_m: float) -> float:
    return float(np.clip(along_m, -edge.half_length_m, edge.half_length_m))


def _within_reach_m(edge: TableEdge, seen: Look, errand: Errand, now_m: float) -> float | None:
    """Where along the edge to stand, for what was found on this table."""
    found = [answer.object for answer in seen.answers if answer.object]
    places_m = edge.middle.seen(np.reshape([thing.centre_m for thing in found], (-1, 3)))
    on_this_table = (places_m[:, 0] > -0.1) & (np.abs(places_m[:, 1]) < edge.half_length_m + 0.2)
    if not on_this_table.any():
        return now_m if all(answer.surface for answer in seen.answers) else None
    along_m = places_m[on_this_table, 1]
    middle_m = float(along_m.min() + along_m.max()) / 2
    hand = errand.hand or ("left" if middle_m > now_m else "right")
    return middle_m - _BESIDE_M if hand == "left" else middle_m + _BESIDE_M
