"""Inverse kinematics of one arm, by damped least squares inside the joint limits."""

import math
from collections.abc import Iterator

import eigenpy
import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics

POSITION_TOLERANCE_M = 1e-4
ANGLE_TOLERANCE_RAD = 1e-3
ORIENTATION_WEIGHT_M = 0.3  # what a radian at the wrist counts as
ITERATIONS = 30

_LIMIT_MARGIN_RAD = 0.01
_RESTARTS = 40
_MAX_STEP_RAD = 0.5
_IDENTITY = np.eye(6)
_MIRROR = np.array([1, -1, -1, 1, -1, 1, -1])
_LEFT_ELBOW_OUT_RAD = np.array([0.0, 0.6, 0.0, 0.5, 0.0, 0.0, 0.0])


def for_side(left_arm_rad: Floats, side: g1.Side) -> Floats:
    """A posture of the left arm as it is, or mirrored for the right."""
    return left_arm_rad if side == "left" else left_arm_rad * _MIRROR


def is_reached(error: Floats) -> bool:
    """Whether the wrist is at its target. `error` is in metres and then in radians."""
    x_m, y_m, z_m, *turn_rad = error.tolist()
    return (
        math.hypot(x_m, y_m, z_m) < POSITION_TOLERANCE_M
        and math.hypot(*turn_rad) < ANGLE_TOLERANCE_RAD
    )


class ArmSolver:
    """Poses are those of the wrist in the torso's frame; `arm_rad` is the arm's 7 joints."""

    def __init__(self, kinematics: Kinematics, side: g1.Side) -> None:
        whole, arm = kinematics.model, g1.BODY_JOINTS[g1.ARM[side]]
        others = [whole.getJointId(name) for name in list(whole.names)[1:] if name not in arm]
        self.model = model = pin.buildReducedModel(whole, others, pin.neutral(whole))
        torso = model.frames[model.getFrameId(g1.TORSO_FRAME)].placement
        model.jointPlacements[1] = torso.actInv(model.jointPlacements[1])
        self._data = model.createData()
        self._wrist = len(arm)  # the wrist's link has the frame of the last joint
        half_range_rad = (model.upperPositionLimit - model.lowerPositionLimit) / 2
        margin_rad = np.minimum(_LIMIT_MARGIN_RAD, half_range_rad)
        self.lower_rad: Floats = model.lowerPositionLimit + margin_rad
        self.upper_rad: Floats = model.upperPositionLimit - margin_rad
        # Without wrist pitch and yaw, five joints hold the position and the roll, and no more.
        self._roll_only = bool(half_range_rad[-1] < _LIMIT_MARGIN_RAD)
        self._weights = np.repeat([1.0, ORIENTATION_WEIGHT_M], 3)
        self._weights[4:] *= not self._roll_only
        self._jacobian_weights = np.outer(self._weights, np.ones(len(arm)))
        self._cholesky = eigenpy.LLT(_IDENTITY)
        self.rest_rad = for_side(_LEFT_ELBOW_OUT_RAD, side)
        self.shoulder_m: Floats = model.jointPlacements[1].translation.copy()
        # Where the shoulder's three axes nearly meet.
        roll_m = (model.jointPlacements[1] * model.jointPlacements[2]).translation
        self.upper_arm_root_m: Floats = roll_m.copy()
        links = (model.jointPlacements[joint] for joint in range(2, self._wrist + 1))
        self.reach_m = float(sum(np.linalg.norm(link.translation) for link in links))

    def is_inside_limits(self, arm_rad: Floats) -> bool:
        """Whether every joint is inside its range."""
        lower_rad, upper_rad = self.model.lowerPositionLimit, self.model.upperPositionLimit
        return bool(((lower_rad <= arm_rad) & (arm_rad <= upper_rad)).all())

    def wrist(self, arm_rad: Floats) -> pin.SE3:
        """The wrist's pose."""
        pin.forwardKinematics(self.model, self._data, arm_rad)
        return self._data.oMi[self._wrist].copy()

    def wrist_and_jacobian(self, arm_rad: Floats) -> tuple[pin.SE3, Floats]:
        """The wrist's pose, and (6, 7): how each joint moves and turns it, in the torso's axes."""
        pin.computeJointJacobians(self.model, self._data, arm_rad)
        jacobian = pin.getJointJacobian(
            self.model, self._data, self._wrist, pin.LOCAL_WORLD_ALIGNED
        )
        return self._data.oMi[self._wrist].copy(), jacobian

    def solve(
        self, target: pin.SE3, start_rad: Floats, relax: float = 0.0, iterations: int = ITERATIONS
    ) -> Floats | None:
        """The solution near `start_rad`, if there is one.

        `relax` first moves that share of the way to the rest posture. Solving restores the wrist,
        so only the elbow's swivel keeps the change.
        """
        arm_rad = start_rad + relax * (self.rest_rad - start_rad) if relax else start_rad
        arm_rad, error = self._inside_limits(arm_rad), np.empty(6)
        for _ in range(iterations):
            pin.forwardKinematics(self.model, self._data, arm_rad)
            offset = self._data.oMi[self._wrist].actInv(target)
            error[:3], error[3:] = offset.translation, pin.log3(offset.rotation)
            if self._roll_only:
                error[4:] = 0
            if is_reached(error):
                return arm_rad
            arm_rad = self._step(arm_rad, error * self._weights)
        return None

    def starts(self, present_rad: Floats) -> list[Floats]:
        """The present pose, the rest posture, then seeded random poses."""
        random_rad = np.random.default_rng(0).uniform(
            self.lower_rad, self.upper_rad, (_RESTARTS, len(present_rad))
        )
        return [present_rad, self.rest_rad, *(0.7 * random_rad + 0.3 * self.rest_rad)]

    def solutions(self, target: pin.SE3, present_rad: Floats) -> Iterator[Floats]:
        """The solution that each of `starts` leads to, if it leads to one."""
        for start_rad in self.starts(present_rad):
            if (arm_rad := self.solve(target, start_rad)) is not None:
                yield arm_rad

    def _step(self, arm_rad: Floats, error: Floats) -> Floats:
        """In the wrist's frame. At this size numpy's overhead is the cost, so calls are few."""
        jacobian = pin.computeJointJacobian(self.model, self._data, arm_rad, self._wrist)
        jacobian *= self._jacobian_weights
        at_lower, at_upper = arm_rad <= self.lower_rad, arm_rad >= self.upper_rad
        if np.count_nonzero(at_lower) or np.count_nonzero(at_upper):
            # A joint that is pressed against its limit leaves the work to the others.
            jacobian *= ~np.where(error.dot(jacobian) < 0, at_lower, at_upper)
        damping = 0.1 * error.dot(error) + 1e-6  # it fades as the target nears
        self._cholesky.compute(jacobian.dot(jacobian.T) + damping * _IDENTITY)
        step_rad = self._cholesky.solve(error).dot(jacobian)
        if (largest_rad := max(map(abs, step_rad.tolist()))) > _MAX_STEP_RAD:
            step_rad *= _MAX_STEP_RAD / largest_rad
        return self._inside_limits(arm_rad + step_rad)

    def _inside_limits(self, arm_rad: Floats) -> Floats:
        return np.minimum(np.maximum(arm_rad, self.lower_rad), self.upper_rad)
