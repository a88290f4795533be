"""The ways to let go of what a hand holds: in, on or beside something, or just down."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import UnreachableError
from mpact_core.hand import HandState
from mpact_core.scene import Scene, SeenObject, Surface, depth_inside_m
from mpact_ik.planner import felt_object_m
from mpact_ik.shapes import footprint_m, object_corners_m
from mpact_planner.manipulation.contact import (
    OPEN_M,
    UP,
    Contact,
    Options,
    Stance,
    about_vertical,
    combinations,
    lengths,
)
from mpact_planner.manipulation.grasps import (
    approach_axis,
    awkwardness,
    fingertips_m,
    width_between_m,
)

Relation = Literal["in", "on", "beside", "down"]

_SET_DOWN_M = (0.006, 0.014)  # the gaps left under it
_DROPS_M = (0.006, 0.015, 0.03, 0.045, 0.06, 0.08, 0.11)  # into a container that the hand fills
_RELEASE_ROOMS_M = (0.055, 0.032)  # how much wider than the thing the hand opens, if it can
_CLEAR_OF_RIM_M, _OVER_THE_RIM_M = 0.035, 0.02  # as it is carried in; at the highest drop
_FROM_AN_EDGE_M, _FROM_A_NEIGHBOUR_M = 0.03, 0.02
_BESIDE_GAP_M, _WIDEST_BESIDE_GAP_M = 0.045, 0.10
_DISH_M = 0.04  # anything lower may be a dish whose hollow is too shallow to see
_SPOTS_KEPT = 16
_YAWS_RAD = np.radians(np.arange(-180, 180, 20))


@dataclass(frozen=True, eq=False)
class Held:
    """What a hand holds."""

    name: str
    object_id: int | None
    corners_in_wrist_m: Floats
    upright_rotation: Floats  # one of the wrist's, in odom, with which the object stands as it did
    width_m: float  # between the fingers

    @classmethod
    def gripped(cls, name: str, seen: SeenObject, hand: HandState, side: g1.Side) -> "Held":
        """An object as it is held by a hand, in odom, that closes on it."""
        corners_m = (object_corners_m(seen) - hand.position_m) @ hand.rotation
        return cls(name, seen.id, corners_m, hand.rotation, width_between_m(seen, hand, side))

    @classmethod
    def felt(cls, hand: HandState, side: g1.Side) -> "Held":
        """Something that a hand, in odom, was not seen to take. Only its width is known."""
        width_m = max(float(hand.aperture_m[0]), 0.0)
        return cls("object", None, felt_object_m(width_m, side), hand.rotation, width_m)

    @property
    def radius_m(self) -> float:
        """Half its narrow side, as seen from above."""
        upright_m = self.corners_in_wrist_m @ self.upright_rotation.T
        return float(np.ptp(upright_m @ about_vertical(_YAWS_RAD)[..., 0].T, axis=0).min() / 2)

    def as_seen(self, hand: HandState) -> SeenObject:
        """Where it is while the hand, in odom, is there."""
        corners_m = hand.position_m + self.corners_in_wrist_m @ hand.rotation.T
        return SeenObject(-1, corners_m, corners_m[:, 2].min(), (0, 0, 0, 0), self.name)


@dataclass(frozen=True, eq=False)
class Destination:
    """Where something is to go. Without a target, that is any surface in reach."""

    relation: Relation
    name: str = ""
    target: SeenObject | Surface | None = None
    near_m: Floats | None = None  # where on a surface, if not near where the thing is

    @property
    def phrase(self) -> str:
        """As in "put it ..."."""
        return f"{self.relation} the {self.name}" if self.name else "down"

    def point_m(self, scene: Scene, from_m: Floats) -> Floats:
        """About where a thing that is now at `from_m` would be let go."""
        if isinstance(target := self.target, SeenObject):
            return np.append(target.centre_m[:2], target.top_m)
        surfaces = [target] if target else scene.surfaces
        heights_m = [one.height_m for one in surfaces if one.height_m < from_m[2]]
        near_m = from_m if self.near_m is None else self.near_m
        return np.append(near_m[:2], max(heights_m, default=from_m[2]))

    def as_in(self, scene: Scene) -> "Destination":
        """The same destination where a later look has it, if that has it."""
        if isinstance(self.target, SeenObject):
            return replace(self, target=scene.object_with(self.target.id) or self.target)
        return self


@dataclass(frozen=True)
class _Spots:
    """Places for the middle of the held object's bottom."""

    points_m: Floats
    costs: Floats
    gaps_m: tuple[float, ...] = _SET_DOWN_M
    rim_m: float = 0.0  # the height that it has to be carried in at
    tilts_deg: tuple[float, ...] = (0.0,)


def placements(
    held: Held, destination: Destination, scene: Scene, stance: Stance, from_m: Floats
) -> Options:
    """Releases at the destination, for a thing that is now at `from_m`, or the reason for none."""
    others = [seen for seen in scene.objects if seen.id != held.object_id]
    spots = _spots(held, destination, scene, others, stance, from_m)
    if not len(spots.costs):
        raise UnreachableError("no free spot can be seen there")
    # Of many spots, those that the arm cannot reach should not crowd out the others.
    far_m = (lengths(spots.points_m - stance.shoulder_m) - 0.46).clip(0)
    kept = np.argsort(spots.costs + far_m / 0.005)[:_SPOTS_KEPT]
    spot, yaw_rad, tilt_rad, gap_m, room_m = combinations(
        kept, _YAWS_RAD, np.radians(spots.tilts_deg), spots.gaps_m, _RELEASE_ROOMS_M
    )
    forward = held.upright_rotation[:, 0]
    heading_rad = np.arctan2(forward[1], forward[0]) + yaw_rad
    turn_rad = heading_rad - stance.easy_heading_rad(spots.points_m[spot])
    turn_rad = (turn_rad + np.pi) % (2 * np.pi) - np.pi
    tilt = stance.tilted_outward(spots.points_m[spot], tilt_rad)
    rotation = tilt @ about_vertical(yaw_rad) @ held.upright_rotation
    contacts = _releases(
        held, spots.points_m[spot] + gap_m[:, None] * UP, rotation, room_m, spots, stance.side
    )
    costs = spots.costs[spot] + awkwardness(turn_rad, tilt_rad) + gap_m / 0.012
    costs += 1.5 * (room_m < _RELEASE_ROOMS_M[0])
    is_possible = np.abs(turn_rad) < np.radians(100)
    return Options(contacts, costs)[is_possible]


def gap_m(outline_m: Floats, points_m: Floats) -> Floats:
    """About how far points lie outside a convex outline."""
    return -depth_inside_m(outline_m, points_m)


def _releases(
    held: Held, bottom_m: Floats, rotation: Floats, room_m: Floats, spots: _Spots, side: g1.Side
) -> Contact:
    corners_m = held.corners_in_wrist_m @ rotation.transpose(0, 2, 1)
    low_m, high_m = corners_m.min(axis=1), corners_m.max(axis=1)
    wrist_m = bottom_m - np.column_stack([(low_m + high_m)[:, :2] / 2, low_m[:, 2]])
    opening_m = np.minimum(held.width_m + room_m, OPEN_M)[:, None]
    hand = HandState(wrist_m, rotation, opening_m)
    before_m = (spots.rim_m - bottom_m[:, 2]).clip(0.01) + _CLEAR_OF_RIM_M
    tips_m = fingertips_m(hand, side)
    if abs(approach_axis(held.upright_rotation, side)[2]) < 0.5:  # held from the side
        after_m = -(held.width_m + 0.015) * approach_axis(rotation, side) + 0.01 * UP
    else:
        top_m = np.maximum(wrist_m[:, 2] + high_m[:, 2], spots.rim_m)
        after_m = (top_m - tips_m[:, 2] + 0.025)[:, None] * UP
    return Contact(hand, before_m[:, None] * UP, after_m)


def _spots(
    held: Held,
    destination: Destination,
    scene: Scene,
    others: list[SeenObject],
    stance: Stance,
    from_m: Floats,
) -> _Spots:
    target, relation = destination.target, destination.relation
    if not isinstance(target, SeenObject):
        if target and relation in ("in", "beside"):
            raise UnreachableError("that is a surface, which things can only be put on")
        surfaces = [target] if target else [one for one in scene.surfaces if not one.is_floor]
        free_m = _free_on(surfaces, others, held.radius_m, stance)
        if destination.near_m is not None:
            return _Spots(free_m, lengths((free_m - destination.near_m)[:, :2]) / 0.015)
        return _Spots(free_m, lengths((free_m - from_m)[:, :2]) / 0.04)
    if relation == "beside":
        level = [one for one in scene.surfaces if abs(one.height_m - target.base_m) < 0.05]
        free_m = _free_on(level, others, held.radius_m, stance)
        apart_m = gap_m(footprint_m(target.points_m), free_m) - held.radius_m
        costs = np.abs(apart_m - _BESIDE_GAP_M) / 0.015 + lengths((free_m - from_m)[:, :2]) / 0.1
        return _Spots(free_m[apart_m < _WIDEST_BESIDE_GAP_M], costs[apart_m < _WIDEST_BESIDE_GAP_M])
    contents = [seen for seen in others if seen.support_id == target.id]
    if hollow := target.hollow:
        points_m, costs = _inside(hollow.outline_m, hollow.floor_m, held, contents)
        if depth_inside_m(hollow.outline_m, points_m).max() < 0.85 * held.radius_m:
            raise UnreachableError("it is too wide for the opening")
        highest_m = hollow.rim_m - hollow.floor_m + _OVER_THE_RIM_M
        drops_m = (*(drop_m for drop_m in _DROPS_M if drop_m < highest_m), highest_m)
        return _Spots(points_m, costs, drops_m, hollow.rim_m, (0.0, 15.0, 30.0, 45.0))
    summit_m = footprint_m(target.points_m[target.points_m[:, 2] > target.top_m - 0.012])
    is_dish = target.top_m - target.base_m < _DISH_M and np.ptp(summit_m, axis=0).min() > 0.1
    if relation == "in" and not is_dish:
        raise UnreachableError("no opening can be seen in it")
    return _Spots(*_inside(summit_m, target.top_m, held, contents), rim_m=target.top_m)


def _inside(
    outline_m: Floats, height_m: float, held: Held, contents: list[SeenObject]
) -> tuple[Floats, Floats]:
    """Spots well inside an outline, and their costs. The middle is best, unless it is taken."""
    points_m = _grid_m((outline_m.min(axis=0) + outline_m.max(axis=0)) / 2, 0.15, 0.015, height_m)
    inset_m = depth_inside_m(outline_m, points_m)
    is_inside = inset_m >= min(held.radius_m + 0.015, inset_m.max())
    points_m, costs = points_m[is_inside], (inset_m.max() - inset_m[is_inside]) / 0.015
    for seen in contents:
        costs += (held.radius_m - gap_m(footprint_m(seen.points_m), points_m)).clip(0) / 0.005
    return points_m, costs


def _free_on(
    surfaces: list[Surface], others: list[SeenObject], radius_m: float, stance: Stance
) -> Floats:
    free_m: list[Floats] = [np.zeros((0, 3))]
    for surface in surfaces:
        points_m = _grid_m(stance.shoulder_m[:2], 0.54, 0.02, surface.height_m)
        points_m = points_m[
            depth_inside_m(surface.outline_m, points_m) > radius_m + _FROM_AN_EDGE_M
        ]
        for seen in others:
            apart_m = gap_m(footprint_m(seen.points_m), points_m)
            points_m = points_m[apart_m > radius_m + _FROM_A_NEIGHBOUR_M]
        free_m.append(points_m)
    return np.concatenate(free_m)


def _grid_m(centre_m: Floats, half_width_m: float, step_m: float, height_m: float) -> Floats:
    offsets_m = np.arange(-half_width_m, half_width_m + step_m / 2, step_m)
    return np.column_stack(combinations(*(centre_m[:, None] + offsets_m), [height_m]))
