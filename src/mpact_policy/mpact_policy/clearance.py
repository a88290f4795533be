"""Keeping the walking and the performing robot away from obstacles, drops and the table's box."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError
from mpact_core.floor_pose import FloorPose
from mpact_core.hand import pinch_point_m
from mpact_core.hazards import Hazards
from mpact_core.kinematics import Kinematics
from mpact_core.state import RobotState
from mpact_core.table import NO_TABLE, Box

# The body with its hanging arms, from above: the middle and the half sides of a rounded rectangle.
_BODY_MIDDLE_M, _BODY_HALF_M, _ROUNDING_M = np.array([-0.02, 0.0]), np.array([0.06, 0.22]), 0.1
_HAND_RADIUS_M = 0.09
# For velocities that nobody has aimed by the camera: a near table's edge is under its view.
STREAMED_MARGIN_M = 0.12
_DROP_MARGIN_M = 0.25
_REACTION_S, _BRAKING_M_S2 = 0.5, 1.2
_SLOWER = (1.0, 0.7, 0.5, 0.35, 0.25, 0.17, 0.1)
_CREEPING = np.array([0.1, 0.1, 0.3])  # a command is not slowed below this, but refused
_NEARING = 0.3  # of a point's way, as the robot sees it: less is passing by
_SKILL_CLEARANCE_M = 0.7  # an outstretched arm
_SKILL_BRAKING_S, _RETREAT_M_S = 0.7, 0.1
_ONLY_AWAY = "only motion away from it, such as walk_backward, is allowed"


class Clearance:
    """Judges the base's motion by the latest hazards, and by the box of `table_m`."""

    def __init__(self, table_m: Box) -> None:
        self._box_m = _outline_of(table_m)
        self._kinematics = Kinematics("none")
        self.see(Hazards())

    def see(self, hazards: Hazards) -> None:
        """Replace what is known."""
        known_m = {
            "the table": self._box_m,
            "an obstacle": hazards.obstacles_m,
            "a drop": hazards.drops_m,
        }
        self._points_m = {what: points_m for what, points_m in known_m.items() if len(points_m)}

    def safe_velocity(self, velocity: Floats, state: RobotState, margin_m: float) -> Floats:
        """A velocity, slowed until the robot could stop so far short; or a MotionError with why."""
        if not (velocity.any() and self._points_m):
            return velocity
        pose, hands_m = FloorPose.of_robot(state), self._outstretched_hands_m(state)
        for share in _SLOWER:
            slowed = share * velocity
            if not (reason := self._in_the_way(slowed, pose, hands_m, margin_m)):
                return slowed
            if (np.abs(slowed) <= _CREEPING).all():
                break
        raise MotionError(reason)

    def why_no_room(self, state: RobotState, travel_m_s: Floats) -> str:
        """Why a skill, which swings its arms, may not play at this forward and left speed."""
        for what, points_m in self._points_m.items():
            seen_m = FloorPose.of_robot(state).seen(points_m)
            distance_m = np.linalg.norm(seen_m, axis=1)
            approach_m_s = seen_m @ travel_m_s / distance_m.clip(1e-6)
            shortfall_m = _SKILL_CLEARANCE_M + _SKILL_BRAKING_S * approach_m_s - distance_m
            is_leaving = approach_m_s[distance_m.argmin()] < -_RETREAT_M_S
            is_ahead = approach_m_s > (_RETREAT_M_S if is_leaving else -_RETREAT_M_S)
            if (is_ahead & (shortfall_m > 0)).any():
                return f"{what} is too near; {_ONLY_AWAY}"
        return ""

    def _in_the_way(
        self, velocity: Floats, pose: FloorPose, hands_m: list[Floats], margin_m: float
    ) -> str:
        """What the body or a hand would run into before the robot could stop; empty if nothing."""
        seconds = _REACTION_S + float(np.linalg.norm(velocity[:2])) / (2 * _BRAKING_M_S2)
        on_the_way = [FloorPose(*(velocity * seconds * share)) for share in (0.33, 0.67, 1.0)]
        for what, points_m in self._points_m.items():
            now_m = pose.seen(points_m)
            is_near = np.abs(now_m).max(axis=1, initial=0) < 1.0 + seconds * np.abs(velocity[0])
            now_m, heights_m = now_m[is_near], points_m[is_near, 2]
            then_m = np.array([step.seen(now_m) for step in on_the_way])
            gaps_m = _gap_m(then_m, heights_m, hands_m)
            nearing_m = _gap_m(now_m, heights_m, hands_m) - gaps_m
            is_nearing = nearing_m > _NEARING * np.linalg.norm(then_m - now_m, axis=-1)
            least_m = _DROP_MARGIN_M if what == "a drop" else margin_m
            if (is_hit := (is_nearing & (gaps_m < least_m)).any(axis=0)).any():
                return f"{what} is in the way, {_whereabouts(now_m[is_hit])}"
        return ""

    def _outstretched_hands_m(self, state: RobotState) -> list[Floats]:
        """How far ahead, to the left and over the floor each hand is that reaches out."""
        odom_from_torso = self._kinematics.torso_from_odom(state).inverse()
        pose, hands_m = FloorPose.of_robot(state), []
        for side in g1.SIDES:
            hand = self._kinematics.hand_in_torso(state.joint_rad, side)
            pinch_m = odom_from_torso.act(pinch_point_m(hand, side))
            if pinch_m[2] > state.pelvis_position_m[2] or pose.seen(pinch_m)[0] > 0.25:
                hands_m.append(np.append(pose.seen(pinch_m), pinch_m[2]))
        return hands_m


def _gap_m(points_m: Floats, heights_m: Floats, hands_m: list[Floats]) -> Floats:
    """From points in the robot's frame to its body or a hand; negative inside."""
    beyond_m = np.abs(points_m - _BODY_MIDDLE_M) - _BODY_HALF_M
    inside_m = np.minimum(beyond_m.max(axis=-1), 0)
    gap_m: Floats = np.linalg.norm(beyond_m.clip(0), axis=-1) + inside_m - _ROUNDING_M
    for hand_m in hands_m:
        to_hand_m = np.linalg.norm(points_m - hand_m[:2], axis=-1) - _HAND_RADIUS_M
        gap_m = np.where(
            heights_m > hand_m[2] - _HAND_RADIUS_M, np.minimum(gap_m, to_hand_m), gap_m
        )
    return gap_m


def _whereabouts(points_m: Floats) -> str:
    ahead_m, left_m = nearest_m = points_m[np.linalg.norm(points_m, axis=1).argmin()]
    if abs(ahead_m) > abs(left_m):
        side = "ahead" if ahead_m > 0 else "behind"
    else:
        side = "to the left" if left_m > 0 else "to the right"
    return f"{np.linalg.norm(nearest_m):.1f} m {side}"


def _outline_of(box_m: Box) -> Floats:
    """Points round the top of a box, at most 4 cm apart."""
    if box_m == NO_TABLE:
        return np.zeros((0, 3))
    low_x, low_y, _, high_x, high_y, top = np.clip(box_m, -100, 100)
    corners_m = np.array([(low_x, low_y), (high_x, low_y), (high_x, high_y), (low_x, high_y)])
    count = int(max(high_x - low_x, high_y - low_y) / 0.04) + 2
    outline_m = np.linspace(corners_m, np.roll(corners_m, 1, axis=0), count).reshape(-1, 2)
    return np.insert(outline_m, 2, top, axis=1)
