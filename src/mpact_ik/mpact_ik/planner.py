"""From a hand goal to a smooth, timed, collision-free arm path."""

from itertools import pairwise

import numpy as np
import pinocchio as pin
from scipy.interpolate import CubicSpline

from mpact_core import g1
from mpact_core.arrays import Floats, finite_array
from mpact_core.errors import InputError, UnreachableError, require_choice
from mpact_core.hand import HandGoal, HandState
from mpact_core.kinematics import Kinematics
from mpact_core.paths import MAX_FINGER_SPEED_RAD_S, MAX_PATH_S, ArmPath, minimum_jerk
from mpact_core.state import RobotState
from mpact_ik.aperture import Pinch
from mpact_ik.collision import Obstacles
from mpact_ik.search import find_route
from mpact_ik.settings import IkSettings
from mpact_ik.solver import ArmSolver

GOAL_FRAMES = (
    g1.ODOM_FRAME, g1.PELVIS_FRAME, g1.TORSO_FRAME, g1.CAMERA_FRAME, g1.CAMERA_OPTICAL_FRAME,
)  # fmt: skip

_ARM, _FINGERS = slice(0, 7), slice(7, 14)
_WAYPOINT_M, _WAYPOINT_RAD, _WAYPOINT_FINGER_RAD = 0.01, 0.05, 0.1
_MAX_WAYPOINT_JUMP_RAD = 0.3  # more means that the line runs through a singularity
_RELAX_PER_WAYPOINT = 0.04
_SMOOTHING_PASSES = 4
_GOAL_POSES_TRIED = 3
_MIN_TICKS = 15


class ArmPlanner:
    def __init__(self, settings: IkSettings) -> None:
        self._kinematics = kinematics = Kinematics(*settings.build)
        self._limbs = {side: _LimbPlanner(kinematics, side, settings) for side in g1.SIDES}

    def plan(self, goal: HandGoal, state: RobotState, reference_rad: Floats) -> ArmPath:
        """The path from `reference_rad`, where the joints were last sent, to the goal.

        The wrist takes the straight line if it can, and otherwise goes round.
        """
        _check(goal, self._kinematics.hands)
        torso_from_odom = self._kinematics.torso_from_odom(state)
        frame = (
            torso_from_odom
            if goal.frame == g1.ODOM_FRAME
            else self._kinematics.torso_from(goal.frame)
        )
        hand = goal.hand
        if goal.relative:
            now = self._kinematics.hand_in_torso(reference_rad, goal.side)
            target = HandState(
                now.position_m + frame.rotation @ hand.position_m,
                now.rotation @ hand.rotation,
                now.aperture_m + hand.aperture_m,
            )
        else:
            rotation = frame.rotation @ hand.rotation
            target = HandState(frame.act(hand.position_m), rotation, hand.aperture_m)
        limb = self._limbs[goal.side]
        limb.obstacles.prepare(reference_rad, torso_from_odom)
        start_rad = reference_rad[g1.limb_indices(goal.side)]
        return ArmPath(goal.side, limb.path_rad(start_rad, target, goal.duration_s))

    def miss(self, path: ArmPath, state: RobotState) -> tuple[float, float]:
        """How far the measured wrist is from the path's end, in metres and in radians."""
        wrist = self._limbs[path.side].solver.wrist
        error = wrist(path.joint_rad[-1, _ARM]).actInv(wrist(state.joint_rad[g1.ARM[path.side]]))
        return _length(error.translation), _length(pin.log3(error.rotation))


class _LimbPlanner:
    """Works on `limb_rad`: one arm's 7 joints, then its 7 finger joints."""

    def __init__(self, kinematics: Kinematics, side: g1.Side, settings: IkSettings) -> None:
        self.solver = ArmSolver(kinematics, side)
        self.obstacles = Obstacles(kinematics, side, settings)
        self._pinch = Pinch(kinematics, side)
        self._side, self._settings = side, settings

    def path_rad(self, start_rad: Floats, target: HandState, duration_s: float) -> Floats:
        distance_m = _length(target.position_m - self.solver.shoulder_m)
        if distance_m > self.solver.reach_m:
            raise UnreachableError(
                f"the target is out of reach: it is {distance_m:.2f} m from the {self._side} "
                f"shoulder, and the arm reaches at most {self.solver.reach_m:.2f} m"
            )
        wrist, aperture_m = pin.SE3(target.rotation, target.position_m), target.aperture_m[0]
        fingers_rad = (
            start_rad[_FINGERS] if np.isnan(aperture_m) else self._pinch.fingers_rad(aperture_m)
        )
        line_rad = self._straight_line(start_rad, wrist, fingers_rad)
        if line_rad is not None:
            legs = [line_rad]
        else:
            legs = [
                np.array(ends) for ends in pairwise(self._detour(start_rad, wrist, fingers_rad))
            ]
        timed = [self._timed(leg, duration_s / len(legs))[1:] for leg in legs]
        return np.concatenate([start_rad[None], *timed])

    def _straight_line(self, start_rad: Floats, end: pin.SE3, fingers_rad: Floats) -> Floats | None:
        start = self.solver.wrist(start_rad[_ARM])
        shift_m = end.translation - start.translation
        turn_rad = pin.log3(start.rotation.T @ end.rotation)
        grip_rad = fingers_rad - start_rad[_FINGERS]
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
            before_rad = waypoints_rad[-1][_ARM]
            arm_rad = self.solver.solve(pose, before_rad, relax=_RELAX_PER_WAYPOINT)
            if arm_rad is None or np.abs(arm_rad - before_rad).max() > _MAX_WAYPOINT_JUMP_RAD:
                return None
            waypoints_rad.append(np.concatenate([arm_rad, start_rad[_FINGERS] + share * grip_rad]))
        line_rad = np.array(waypoints_rad)
        for _ in range(_SMOOTHING_PASSES):  # a kink anywhere would slow the whole path down
            line_rad[1:-1] = (line_rad[:-2] + 2 * line_rad[1:-1] + line_rad[2:]) / 4
        return line_rad if all(map(self.obstacles.is_clear, line_rad[:0:-1])) else None

    def _detour(self, start_rad: Floats, end: pin.SE3, fingers_rad: Floats) -> list[Floats]:
        reason = f"the {self._side} arm's joint limits allow no pose with the wrist there"
        goals_rad, is_clear = [], self.obstacles.is_clear
        for arm_rad in self.solver.solutions(end, start_rad[_ARM]):
            limb_rad = np.concatenate([arm_rad, fingers_rad])
            if is_clear(limb_rad):
                goals_rad.append(limb_rad)
            else:
                reason = self.obstacles.describe_hit(limb_rad)
        goals_rad.sort(key=lambda limb_rad: _length(limb_rad - start_rad))
        grips_rad = np.array([start_rad[_FINGERS], fingers_rad])
        lower_rad = np.concatenate([self.solver.lower_rad, grips_rad.min(0)])
        upper_rad = np.concatenate([self.solver.upper_rad, grips_rad.max(0)])
        for goal_rad in goals_rad[:_GOAL_POSES_TRIED]:
            reason = "no path to it clears the body and the table"
            if route := find_route(start_rad, goal_rad, lower_rad, upper_rad, is_clear):
                return route
        raise UnreachableError(f"the target is out of reach: {reason}")

    def _timed(self, waypoints_rad: Floats, duration_s: float) -> Floats:
        """Minimum-jerk progress through the waypoints, slowed until every limit holds."""
        settings = self._settings
        curve = CubicSpline(np.linspace(0, 1, len(waypoints_rad)), waypoints_rad)
        bounds_rad = waypoints_rad.min(0), waypoints_rad.max(0)  # a spline overshoots at a limit
        ticks = max(_MIN_TICKS, int(np.ceil(duration_s / g1.TICK_S)))
        while True:
            path_rad: Floats = curve(minimum_jerk(ticks)).clip(*bounds_rad)
            speed_rad_s = np.diff(path_rad, axis=0) / g1.TICK_S
            acceleration_rad_s2 = np.diff(speed_rad_s[:, _ARM], axis=0) / g1.TICK_S
            wrist_m = [self.solver.wrist(limb_rad[_ARM]).translation for limb_rad in path_rad]
            hand_m_s = np.linalg.norm(np.diff(wrist_m, axis=0), axis=1) / g1.TICK_S
            excess = max(
                np.abs(speed_rad_s[:, _ARM]).max() / settings.joint_speed_rad_s,
                np.abs(speed_rad_s[:, _FINGERS]).max() / MAX_FINGER_SPEED_RAD_S,
                np.sqrt(np.abs(acceleration_rad_s2).max() / settings.joint_acceleration_rad_s2),
                hand_m_s.max() / settings.hand_speed_m_s,
            )
            if excess <= 1:
                return path_rad
            ticks = int(np.ceil(ticks * excess))


def _check(goal: HandGoal, hands: g1.Hands) -> None:
    require_choice("side", goal.side, g1.SIDES)
    require_choice("frame", goal.frame, GOAL_FRAMES)
    finite_array("the target's position", goal.hand.position_m, (3,))
    finite_array("the target's orientation", goal.hand.rotation, (3, 3))
    if hands == "none" and not np.isnan(goal.hand.aperture_m[0]):
        raise InputError("an aperture was asked for, but this robot has no fingers")
    if not 0 <= goal.duration_s <= MAX_PATH_S / 2:
        raise InputError(f"duration_s must be from 0 to {MAX_PATH_S / 2:g}, not {goal.duration_s}")


def _length(vector: Floats) -> float:
    return float(np.linalg.norm(vector))
