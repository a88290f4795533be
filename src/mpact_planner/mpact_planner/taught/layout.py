"""Where a task's things stand, and so where its anchors and its poses are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.embodiment import as_right_hand
from mpact_core.hand import HandState
from mpact_core.rotations import matrix_from_quat
from mpact_perception.recognition import Likeness, Thing
from mpact_planner.manipulation.contact import about_vertical, lengths
from mpact_planner.manipulation.grasps import hand_at
from mpact_planner.taught.task_file import Anchor, Ending, HandPose

_SHOULDER_OUT_M = 0.15
_LONG = 1.3  # a thing that is so many times longer than wide has two ends, and not four sides
_NEVER = 1e6


@dataclass(frozen=True)
class TaskFrame:
    """The level frame in which a task is written: under the pelvis, facing as that does.

    A mirrored one has y to the right, so that the left hand does what the right hand showed.
    """

    origin_m: Floats  # in odom, whose heights it keeps
    heading_rad: float
    is_mirrored: bool

    @classmethod
    def under(cls, pelvis_m: Floats, quat_wxyz: Floats, *, is_mirrored: bool) -> "TaskFrame":
        """The frame of a robot whose pelvis has this pose in odom."""
        forward = matrix_from_quat(quat_wxyz)[:, 0]
        return cls(pelvis_m * (1, 1, 0), float(np.arctan2(forward[1], forward[0])), is_mirrored)

    def side_for(self, side: g1.Side) -> g1.Side:
        """The robot's hand that plays one of the task's, or the other way round."""
        if not self.is_mirrored:
            return side
        return "left" if side == "right" else "right"

    def from_odom(self, points_m: Floats) -> Floats:
        """Points of odom in this frame."""
        return (points_m - self.origin_m) @ self._turn * self._flip

    def to_odom(self, points_m: Floats) -> Floats:
        """The inverse of `from_odom`."""
        return (points_m * self._flip) @ self._turn.T + self.origin_m

    def hand_from_odom(self, hand: HandState) -> HandState:
        """A hand of odom in this frame."""
        position_m = (hand.position_m - self.origin_m) @ self._turn
        return self._mirror(HandState(position_m, self._turn.T @ hand.rotation, hand.aperture_m))

    def hand_to_odom(self, hand: HandState) -> HandState:
        """The inverse of `hand_from_odom`."""
        hand = self._mirror(hand)
        position_m = hand.position_m @ self._turn.T + self.origin_m
        return HandState(position_m, self._turn @ hand.rotation, hand.aperture_m)

    def _mirror(self, hand: HandState) -> HandState:
        return as_right_hand(hand, "left") if self.is_mirrored else hand

    @property
    def _turn(self) -> Floats:
        return about_vertical(np.array(self.heading_rad))

    @property
    def _flip(self) -> Floats:
        return np.array([1.0, -1.0 if self.is_mirrored else 1.0, 1.0])


@dataclass(frozen=True)
class Layout:
    """The thing that plays each role, in one scene. Sides are the task's."""

    frame: TaskFrame
    things: Sequence[Thing]
    likenesses: Sequence[Likeness]  # the roles'
    # For each role: from a hand's reach to about the heading of the side that it goes by.
    own_turns_rad: Sequence[dict[g1.Side, float]]
    swing_rad: float = 0.0  # added to each reach, if the arm cannot take the usual one

    @property
    def table_m(self) -> float:
        """The height of what the things stand on."""
        return min(thing.seen.base_m for thing in self.things)

    def top_m(self, role: int) -> Floats:
        """The middle of a role's top, in the task's frame."""
        return self.frame.from_odom(self.things[role].top_m)

    def reach_rad(self, role: int, side: g1.Side) -> float:
        """The heading from a shoulder to a role."""
        x_m, y_m, _ = self.top_m(role)
        return float(np.arctan2(y_m + _SHOULDER_OUT_M * (1 if side == "right" else -1), x_m))

    def side_nearest_rad(self, role: int, heading_rad: float) -> float:
        """Of the headings that a role's sides have, the nearest to a given one."""
        yaw_rad = self.things[role].yaw_rad - self.frame.heading_rad
        yaw_rad *= -1 if self.frame.is_mirrored else 1
        period_rad = symmetry_rad(self.likenesses[role])
        return float(yaw_rad + period_rad * np.round((heading_rad - yaw_rad) / period_rad))

    def place_of(self, anchor: Anchor, side: g1.Side = "right") -> tuple[Floats, Floats]:
        """An anchor's origin and rotation in the task's frame."""
        if anchor.origin is None:
            return np.array([0.0, 0.0, self.table_m]), np.eye(3)
        origin_m, heading_rad = self.top_m(anchor.origin), 0.0
        if anchor.toward is not None:
            x_m, y_m, _ = self.top_m(anchor.toward) - origin_m
            heading_rad = np.arctan2(y_m, x_m)
        elif anchor.heading != "ahead":
            heading_rad = self.reach_rad(anchor.origin, side) + self.swing_rad
        if anchor.heading == "own":
            turn_rad = self.own_turns_rad[anchor.origin].get(side, 0.0)
            heading_rad = self.side_nearest_rad(anchor.origin, heading_rad + turn_rad)
        return origin_m, about_vertical(np.array(heading_rad))

    def hand_for(self, pose: HandPose, side: g1.Side) -> HandState:
        """Where one of the task's hands has to be, in odom."""
        origin_m, turn = self.place_of(pose.anchor, side)
        rotation = turn @ matrix_from_quat(np.array(pose.quat_wxyz))
        hand = hand_at(origin_m + turn @ pose.fingertips_m, rotation, pose.aperture_m, side)
        return self.frame.hand_to_odom(hand)

    def goal_m(self, ending: Ending) -> Floats:
        """Where a thing's top has to end, in odom."""
        origin_m, turn = self.place_of(ending.anchor)
        return self.frame.to_odom(origin_m + turn @ ending.offset_m)


def symmetry_rad(likeness: Likeness) -> float:
    """The least turn after which a thing's outline looks as it did."""
    return np.pi if likeness.length_m > _LONG * likeness.width_m else np.pi / 2


def cast(
    likenesses: Sequence[Likeness], usual_m: Floats, things: Sequence[Thing], frame: TaskFrame
) -> list[Thing | None]:
    """For each role the thing that is most like it, or None. Twins go by their usual places."""
    costs = np.full((len(likenesses), len(things)), _NEVER)
    for column, thing in enumerate(things):
        apart_m = lengths(frame.from_odom(thing.top_m)[:2] - usual_m)
        for row, likeness in enumerate(likenesses):
            is_same_kind = thing.is_mark == (likeness.height_m == 0)
            if is_same_kind and (unlikeness := likeness.unlikeness(thing.likeness)) < 1:
                costs[row, column] = unlikeness + (apart_m[row] / 0.2) ** 2
    chosen = dict(zip(*linear_sum_assignment(costs), strict=True))
    return [
        things[chosen[row]] if row in chosen and costs[row, chosen[row]] < _NEVER else None
        for row in range(len(likenesses))
    ]
