"""An arm's poses for a task's key poses, within the slack that the demonstrations leave."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pinocchio as pin

from mpact_core.arrays import Floats
from mpact_core.errors import UnreachableError
from mpact_core.hand import HandState
from mpact_core.rotations import matrix_from_rotvec
from mpact_ik.collision import Surroundings
from mpact_ik.timing import ARM, FINGERS
from mpact_planner.manipulation.contact import (
    UP,
    Approach,
    Contact,
    in_frame,
    lengths,
    postures_over_a_table,
    shifted,
)
from mpact_planner.manipulation.grasps import fingertips_m, hand_at
from mpact_planner.manipulation.hand_motion import HandMotion

_AXES = np.vstack([np.eye(3), -np.eye(3), np.array([*product((1, -1), repeat=3)]) / np.sqrt(3)])
_SHARES_OF_SLACK = (0.5, 1.0)


@dataclass(frozen=True)
class Leeway:
    """What a search for the arm's poses has to leave, and what it may take."""

    spare_m: float = 0.0  # the arm reaches so much nearer and further too, since the torso sways
    may_turn: bool = False  # the hand, as far as it varied in the demonstrations


class Reach:
    """What one arm can reach from one stance, among some surroundings."""

    def __init__(self, hand: HandMotion, surroundings: Surroundings, spare_m: float) -> None:
        self._limb, self._stance = hand.limb_among(surroundings)
        self._side, self._spare_m = hand.side, spare_m

    def approaches(
        self, goals: Sequence[HandState], rises_m: Sequence[float], slack_rad: float
    ) -> list[Approach]:
        """One for each goal in odom, raised by the first of `rises_m` that is clear.

        If need be, the hand is turned about its fingertips by up to `slack_rad`. The turn is the
        same in the hand's own frame at every goal, so what it grips is still carried as shown.
        """
        refusals = []
        for turn in _turns(slack_rad):
            turned = [self._turned(goal, turn) for goal in goals]
            try:
                return list(self._one_after_another(turned, rises_m))
            except UnreachableError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def _turned(self, goal: HandState, turn: Floats) -> HandState:
        tips_m = fingertips_m(goal, self._side)
        return hand_at(tips_m, goal.rotation @ turn, goal.aperture_m[0], self._side)

    def _one_after_another(
        self, goals: Sequence[HandState], rises_m: Sequence[float]
    ) -> Iterator[Approach]:
        usual_rad = near_rad = list(postures_over_a_table(self._side))
        for goal in goals:
            approach = self._approach(goal, rises_m, near_rad)
            near_rad = [approach.contact_rad, *usual_rad]
            yield approach

    def _approach(
        self, goal: HandState, rises_m: Sequence[float], near_rad: list[Floats]
    ) -> Approach:
        refusals = []
        for rise_m in rises_m:
            raised = shifted(goal, rise_m * UP)
            try:
                in_torso = in_frame(raised, self._stance.torso_from_odom)
                limb_rad = self._limb.pose_for(in_torso, near_rad)
            except UnreachableError as refusal:
                refusals.append(refusal)
            else:
                if self._spare_m and not self._has_room(limb_rad):
                    raise UnreachableError(f"the {self._side} arm would be at the end of its range")
                return Approach(Contact(raised, np.zeros(3), np.zeros(3)), limb_rad, limb_rad)
        raise refusals[0]

    def _has_room(self, limb_rad: Floats) -> bool:
        """Whether the joints and the body let the wrist go a little nearer and further too."""
        solver, obstacles = self._limb.solver, self._limb.obstacles
        wrist = solver.wrist(limb_rad[ARM])
        outward_m = wrist.translation - solver.upper_arm_root_m
        spare_m = self._spare_m * outward_m / lengths(outward_m)
        for position_m in (wrist.translation + spare_m, wrist.translation - spare_m):
            arm_rad = solver.solve(pin.SE3(wrist.rotation, position_m), limb_rad[ARM])
            if arm_rad is None:
                return False
            swayed_rad = np.concatenate([arm_rad, limb_rad[FINGERS]])
            if not (obstacles.is_clear(swayed_rad) or obstacles.thing_hit(swayed_rad)):
                return False  # what it hits is no thing, so it is the robot
        return True


def _turns(slack_rad: float) -> list[Floats]:
    """Rotations in the wrist's frame: none, and then ever larger ones about every axis."""
    shares = _SHARES_OF_SLACK if slack_rad else ()
    rotvecs = [np.zeros(3), *(share * slack_rad * axis for share in shares for axis in _AXES)]
    return list(matrix_from_rotvec(np.array(rotvecs)))
