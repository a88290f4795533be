"""One arm among its surroundings: the poses that it can take, and the ways between them.

`limb_rad` is the arm's 7 joints and then its 7 finger joints. Hands are in the torso's frame.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import UnreachableError
from mpact_core.hand import HandState
from mpact_core.kinematics import Kinematics
from mpact_ik.aperture import Pinch
from mpact_ik.collision import Obstacles
from mpact_ik.search import find_route, line_is_clear
from mpact_ik.settings import IkSettings
from mpact_ik.solver import ArmSolver, for_side
from mpact_ik.timing import ARM, FINGERS

_WAYPOINT_M, _WAYPOINT_RAD, _WAYPOINT_FINGER_RAD = 0.01, 0.05, 0.1
_MAX_WAYPOINT_JUMP_RAD = 0.3  # more means that the line runs through a singularity
_RELAX_PER_WAYPOINT = 0.04
_SMOOTHING_PASSES = 4
_GOAL_POSES_TRIED = 3
_NEARBY_ITERATIONS = 18  # from a good start, more seldom help
_RISES_M = (0.04, 0.1, 0.18)
# Postures of the left arm that draw the hand back and out, past the edge of a table in front.
_PAST_AN_EDGE_RAD = np.array(
    [
        [0.55, 0.8, 0.3, 0.65, 0.35, -0.1, -0.05],
        [0.65, 0.85, 0.55, 0.5, 0.3, -0.1, -0.1],
        [0.8, 1.05, 0.7, 0.35, 0.6, 0.05, -0.25],
        [0.85, 0.8, 0.85, 0.6, -0.65, -0.8, -0.3],
        [1.1, 1.3, 1.0, 0.0, 0.3, -0.3, -0.4],
        [0.2, 1.6, 0.5, 0.9, 0.0, 0.0, 0.0],
    ]
)


class BlockedError(UnreachableError):
    """The arm could take the pose, but something that was seen is in the way."""


class Limb:
    """Its answers hold for the surroundings that `obstacles` was last prepared with."""

    def __init__(self, kinematics: Kinematics, side: g1.Side, settings: IkSettings) -> None:
        self.side = side
        self.solver = ArmSolver(kinematics, side)
        self.obstacles = Obstacles(kinematics, side, settings)
        self.pinch = Pinch(kinematics, side)

    def hand(self, limb_rad: Floats) -> HandState:
        """Where a pose puts the hand."""
        wrist = self.solver.wrist(limb_rad[ARM])
        aperture_m = np.array([self.pinch.aperture_m(limb_rad[FINGERS])])
        return HandState(wrist.translation.copy(), wrist.rotation.copy(), aperture_m)

    def pose_for(self, hand: HandState, near_rad: Iterable[Floats]) -> Floats:
        """A clear pose with the hand there, from the first of `near_rad` that leads to one."""
        wrist, hit_rad = self._wrist_in_reach(hand), None
        for start_rad in near_rad:
            arm_rad = self.solver.solve(wrist, start_rad[ARM], iterations=_NEARBY_ITERATIONS)
            if arm_rad is not None:
                limb_rad = np.concatenate([arm_rad, self._fingers_rad(hand, start_rad)])
                if self.obstacles.is_clear(limb_rad):
                    return limb_rad
                hit_rad = limb_rad
        if hit_rad is not None and (thing := self.obstacles.thing_hit(hit_rad)):
            raise BlockedError(f"the {thing} is in the way of the hand")
        raise UnreachableError(self._reason(hit_rad))

    def is_direct(self, start_rad: Floats, end_rad: Floats) -> bool:
        """Whether all is clear as every joint goes evenly from one pose to the other."""
        return line_is_clear(start_rad, end_rad, self.obstacles.is_clear)

    def is_allowed(self, limb_rad: Floats) -> bool:
        """Whether a pose is inside the joints' limits, and clear."""
        return self.solver.is_inside_limits(limb_rad[ARM]) and self.obstacles.is_clear(limb_rad)

    def straight_line(self, start_rad: Floats, hand: HandState) -> Floats | None:
        """Close poses that take the wrist along a straight line, if that is clear."""
        start, end = self.solver.wrist(start_rad[ARM]), self._wrist_in_reach(hand)
        shift_m = end.translation - start.translation
        turn_rad = pin.log3(start.rotation.T @ end.rotation)
        grip_rad = self._fingers_rad(hand, start_rad) - start_rad[FINGERS]
        steps = 2 + int(
            max(
                _length(shift_m) / _WAYPOINT_M,
                _length(turn_rad) / _WAYPOINT_RAD,
                np.abs(grip_rad).max() / _WAYPOINT_FINGER_RAD,
            )
        )
        waypoints_rad = [start_rad]
        for share in np.linspace(0, 1, steps + 1)[1:]:
            pose = pin.SE3(
                start.rotation @ pin.exp3(share * turn_rad), start.translation + share * shift_m
            )
            before_rad = waypoints_rad[-1][ARM]
            arm_rad = self.solver.solve(pose, before_rad, relax=_RELAX_PER_WAYPOINT)
            if arm_rad is None or np.abs(arm_rad - before_rad).max() > _MAX_WAYPOINT_JUMP_RAD:
                return None
            waypoints_rad.append(np.concatenate([arm_rad, start_rad[FINGERS] + share * grip_rad]))
        line_rad = np.array(waypoints_rad)
        for _ in range(_SMOOTHING_PASSES):  # a kink anywhere would slow the whole path down
            line_rad[1:-1] = (line_rad[:-2] + 2 * line_rad[1:-1] + line_rad[2:]) / 4
        return line_rad if all(map(self.obstacles.is_clear, line_rad[:0:-1])) else None

    def way_to_hand(self, start_rad: Floats, hand: HandState) -> list[Floats]:
        """The corners of a clear way to any pose that has the hand there."""
        wrist, fingers_rad = self._wrist_in_reach(hand), self._fingers_rad(hand, start_rad)
        solutions_rad = [
            np.concatenate([arm_rad, fingers_rad])
            for arm_rad in self.solver.solutions(wrist, start_rad[ARM])
        ]
        goals_rad = list(filter(self.obstacles.is_clear, solutions_rad))
        if not goals_rad:
            reason = self._reason(solutions_rad[-1] if solutions_rad else None)
            raise UnreachableError(f"the target is out of reach: {reason}")
        goals_rad.sort(key=lambda goal_rad: _length(goal_rad - start_rad))
        return self.way_to_poses(start_rad, goals_rad[:_GOAL_POSES_TRIED])

    def way_to_poses(self, start_rad: Floats, goals_rad: list[Floats]) -> list[Floats]:
        """The corners of a clear way to one of the poses: a usual one, or else one searched for."""
        for goal_rad in goals_rad:
            if self.is_direct(start_rad, goal_rad):
                return [start_rad, goal_rad]
        detours = [
            way for goal_rad in goals_rad for way in self._usual_detours(start_rad, goal_rad)
        ]
        detours.sort(key=lambda way: np.linalg.norm(np.diff(way, axis=0), axis=1).sum())
        for corners_rad in detours:
            if all(self.is_direct(*ends_rad) for ends_rad in pairwise(corners_rad)):
                return corners_rad
        for goal_rad in goals_rad:
            grips_rad = np.array([start_rad[FINGERS], goal_rad[FINGERS]])
            lower_rad = np.concatenate([self.solver.lower_rad, grips_rad.min(axis=0)])
            upper_rad = np.concatenate([self.solver.upper_rad, grips_rad.max(axis=0)])
            is_clear = self.obstacles.is_clear
            if route := find_route(start_rad, goal_rad, lower_rad, upper_rad, is_clear):
                return route
        raise UnreachableError(
            "the target is out of reach: no path to it clears the body and what stands round it"
        )

    def _usual_detours(self, start_rad: Floats, goal_rad: Floats) -> Iterator[list[Floats]]:
        """Over the top of something, and past a table's edge. None has been checked."""
        ends = [self.solver.wrist(end_rad[ARM]) for end_rad in (start_rad, goal_rad)]
        for rise_m in _RISES_M:
            height_m = max(end.translation[2] for end in ends) + rise_m
            raised_rad = []
            for end, end_rad in zip(ends, (start_rad, goal_rad), strict=True):
                above = pin.SE3(end.rotation, np.append(end.translation[:2], height_m))
                if (arm_rad := self.solver.solve(above, end_rad[ARM])) is not None:
                    raised_rad.append(np.concatenate([arm_rad, end_rad[FINGERS]]))
            if raised_rad:
                yield [start_rad, *raised_rad, goal_rad]
        for arm_rad in for_side(_PAST_AN_EDGE_RAD, self.side):
            yield [start_rad, np.concatenate([arm_rad, goal_rad[FINGERS]]), goal_rad]

    def _reason(self, hit_rad: Floats | None) -> str:
        if hit_rad is None:
            return f"the {self.side} arm's joint limits allow no pose with the wrist there"
        return self.obstacles.describe_hit(hit_rad)

    def _wrist_in_reach(self, hand: HandState) -> pin.SE3:
        distance_m = _length(hand.position_m - self.solver.shoulder_m)
        if distance_m > self.solver.reach_m:
            raise UnreachableError(
                f"the target is out of reach: it is {distance_m:.2f} m from the {self.side} "
                f"shoulder, and the arm reaches at most {self.solver.reach_m:.2f} m"
            )
        return pin.SE3(hand.rotation, hand.position_m)

    def _fingers_rad(self, hand: HandState, present_rad: Floats) -> Floats:
        aperture_m = hand.aperture_m[0]
        return present_rad[FINGERS] if np.isnan(aperture_m) else self.pinch.fingers_rad(aperture_m)


def _length(vector: Floats) -> float:
    return float(np.linalg.norm(vector))
