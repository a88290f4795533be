"""From hand goals to a smooth, timed, collision-free arm path."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats, finite_array
from mpact_core.errors import InputError, require_choice
from mpact_core.hand import GOAL_FRAMES, HandGoal, HandState, pinch_point_m
from mpact_core.kinematics import Kinematics
from mpact_core.paths import MAX_PATH_S, ArmPath
from mpact_core.scene import Scene
from mpact_core.state import RobotState
from mpact_ik.collision import Surroundings
from mpact_ik.limb import Limb
from mpact_ik.settings import IkSettings
from mpact_ik.timing import ARM, Timing

_AT_AN_OBJECT_M = 0.05  # from the point between the fingertips
_OCTAHEDRON = np.concatenate([np.eye(3), -np.eye(3)])
_SMALLEST_HELD_M = 0.02
_SPEED_SAMPLES = 5


class PathDraft:
    """A path that grows leg by leg, each flowing out of the one before."""

    def __init__(self, limb: Limb, timing: Timing, start_rad: Floats) -> None:
        self.limb, self._timing = limb, timing
        self.end_rad = start_rad  # where the path ends so far
        self._legs_rad: list[Floats] = []

    def path(self, leading_rad: Floats) -> ArmPath:
        """The legs after rows that lead to the start: one for an arm at rest, more if it moves."""
        path_rad = leading_rad
        for leg_rad in self._legs_rad:
            path_rad = self._timing.joined(path_rad, leg_rad, self.limb.is_allowed)
        return ArmPath(self.limb.side, path_rad)

    def go_to(self, hand_in_torso: HandState, duration_s: float = 0.0) -> None:
        """Go on along a straight line if that is clear, and otherwise round what is in the way."""
        least_ticks = math.ceil(duration_s / g1.TICK_S)
        line_rad = self.limb.straight_line(self.end_rad, hand_in_torso)
        if line_rad is not None:
            self._add_leg(line_rad, least_ticks)
        else:
            self.go_through(self.limb.way_to_hand(self.end_rad, hand_in_torso), least_ticks)

    def go_through(self, corners_rad: Sequence[Floats], least_ticks: int = 0) -> None:
        """Go on through poses with a clear, direct way between them. The first is `end_rad`."""
        for start_rad, end_rad in pairwise(corners_rad):
            ticks = math.ceil(least_ticks / (len(corners_rad) - 1))
            self._add_leg(np.linspace(start_rad, end_rad, _SPEED_SAMPLES), ticks)

    def _add_leg(self, waypoints_rad: Floats, least_ticks: int) -> None:
        wrists_m = np.array([self.limb.solver.wrist(row[ARM]).translation for row in waypoints_rad])
        self._legs_rad.append(self._timing.leg(waypoints_rad, wrists_m, least_ticks))
        self.end_rad = waypoints_rad[-1]


class ArmPlanner:
    """Plans paths for either arm, clear of the robot, of `table_m` and of what was seen."""

    def __init__(self, settings: IkSettings) -> None:
        self.settings = settings
        self.kinematics = Kinematics(*settings.build)
        self._limbs = {side: Limb(self.kinematics, side, settings) for side in g1.SIDES}

    def plan(
        self, goal: HandGoal, state: RobotState, reference_rad: Floats, scene: Scene | None = None
    ) -> ArmPath:
        """The path from `reference_rad`, where the joints were last sent, to the goal."""
        return self.plan_through([goal], state, reference_rad, scene)

    def plan_through(
        self,
        goals: Sequence[HandGoal],
        state: RobotState,
        reference_rad: Floats,
        scene: Scene | None = None,
        replacing: ArmPath | None = None,
    ) -> ArmPath:
        """One hand's path through the goals in turn, which rounds each corner without a stop.

        An object that the fingertips start or end at may be touched, and one that they grip moves
        with them. `replacing` is what is left of a running path: the new one takes over from its
        first row, at its speed.
        """
        for goal in goals:
            _check(goal, self.kinematics.hands)
        if len({goal.side for goal in goals}) != 1:
            raise InputError("a path needs one goal or more, all for the same hand")
        side, timing = goals[0].side, Timing(self.settings)
        leading_rad = reference_rad[None, g1.limb_indices(side)]
        if replacing:
            leading_rad = timing.braked(replacing.joint_rad)
        start_rad = reference_rad.copy()
        start_rad[g1.limb_indices(side)] = leading_rad[-1]
        hands = [self.kinematics.hand_in_torso(start_rad, side)]
        for goal in goals:
            hands.append(self._in_torso(goal, hands[-1], state))
        surroundings = self._surroundings(side, hands, state, scene or Scene())
        draft = PathDraft(self.limb(side, state, start_rad, surroundings), timing, leading_rad[-1])
        for goal, hand in zip(goals, hands[1:], strict=True):
            draft.go_to(hand, goal.duration_s)
        return draft.path(leading_rad)

    def limb(
        self, side: g1.Side, state: RobotState, start_rad: Floats, surroundings: Surroundings
    ) -> Limb:
        """One arm, ready to answer for a robot that stands as in `state`.

        `start_rad` has all the robot's joints, with that arm where it is to move from.
        """
        limb = self._limbs[side]
        limb.obstacles.prepare(start_rad, self.kinematics.torso_from_odom(state), surroundings)
        return limb

    def miss(self, path: ArmPath, state: RobotState) -> tuple[float, float]:
        """How far the measured wrist is from the path's end, in metres and in radians."""
        wrist = self._limbs[path.side].solver.wrist
        error = wrist(path.joint_rad[-1, ARM]).actInv(wrist(state.joint_rad[g1.ARM[path.side]]))
        turn_rad = pin.log3(error.rotation)
        return float(np.linalg.norm(error.translation)), float(np.linalg.norm(turn_rad))

    def _in_torso(self, goal: HandGoal, before: HandState, state: RobotState) -> HandState:
        frame, hand = self.kinematics.torso_from_odom(state), goal.hand
        if goal.frame != g1.ODOM_FRAME:
            frame = self.kinematics.torso_from(goal.frame)
        if goal.relative:
            return HandState(
                before.position_m + frame.rotation @ hand.position_m,
                before.rotation @ hand.rotation,
                before.aperture_m + hand.aperture_m,
            )
        return HandState(
            frame.act(hand.position_m), frame.rotation @ hand.rotation, hand.aperture_m
        )

    def _surroundings(
        self, side: g1.Side, hands: list[HandState], state: RobotState, scene: Scene
    ) -> Surroundings:
        torso_from_odom = self.kinematics.torso_from_odom(state)
        tips_m = np.array([torso_from_odom.actInv(pinch_point_m(hand, side)) for hand in hands])
        exempt_ids = frozenset(
            seen.id
            for seen in scene.objects
            if np.linalg.norm(seen.points_m[:, None] - tips_m, axis=2).min() < _AT_AN_OBJECT_M
        )
        felt = self.kinematics.felt_hand(state, side)
        if not felt.is_gripping:
            return Surroundings(scene, exempt_ids)
        return Surroundings(scene, exempt_ids, felt_object_m(felt.measured.aperture_m[0], side))


def felt_object_m(aperture_m: float, side: g1.Side) -> Floats:
    """Corners in the wrist's frame that stand for a held object of which only the width is felt."""
    wrist = HandState(np.zeros(3), np.eye(3), np.zeros(1))
    return pinch_point_m(wrist, side) + max(aperture_m, _SMALLEST_HELD_M) / 2 * _OCTAHEDRON


def _check(goal: HandGoal, hands: g1.Hands) -> None:
    require_choice("side", goal.side, g1.SIDES)
    require_choice("frame", goal.frame, GOAL_FRAMES)
    finite_array("the target's position", goal.hand.position_m, (3,))
    finite_array("the target's orientation", goal.hand.rotation, (3, 3))
    if hands == "none" and not np.isnan(goal.hand.aperture_m[0]):
        raise InputError("an aperture was asked for, but this robot has no fingers")
    if not 0 <= goal.duration_s <= MAX_PATH_S / 2:
        raise InputError(f"duration_s must be from 0 to {MAX_PATH_S / 2:g}, not {goal.duration_s}")
