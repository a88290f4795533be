"""Inverse kinematics of one arm, by damped least squares inside the joint limits."""

from collections.abc import Iterator

import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics

POSITION_TOLERANCE_M = 1e-4
ANGLE_TOLERANCE_RAD = 1e-3

_LIMIT_MARGIN_RAD = 0.01
_ITERATIONS = 30
_RESTARTS = 40
_MAX_STEP_RAD = 0.5
_ERROR_WEIGHTS = np.repeat([1.0, 0.3], 3)  # a radian at the wrist counts as 0.3 m
_MIRROR = np.array([1, -1, -1, 1, -1, 1, -1])
_LEFT_ELBOW_OUT_RAD = np.array([0.0, 0.6, 0.0, 0.5, 0.0, 0.0, 0.0])


class ArmSolver:
    """Poses are those of the wrist in the torso's frame; `arm_rad` is the arm's 7 joints."""

    def __init__(self, kinematics: Kinematics, side: g1.Side) -> None:
        whole, arm = kinematics.model, g1.BODY_JOINTS[g1.ARM[side]]
        others = [whole.getJointId(name) for name in list(whole.names)[1:] if name not in arm]
        self._model = model = pin.buildReducedModel(whole, others, pin.neutral(whole))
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
        self._rest_rad = _LEFT_ELBOW_OUT_RAD * (1 if side == "left" else _MIRROR)
        self.shoulder_m: Floats = model.jointPlacements[1].translation.copy()
        links = (model.jointPlacements[joint] for joint in range(2, self._wrist + 1))
        self.reach_m = float(sum(np.linalg.norm(link.translation) for link in links))

    def wrist(self, arm_rad: Floats) -> pin.SE3:
        pin.forwardKinematics(self._model, self._data, arm_rad)
        return self._data.oMi[self._wrist].copy()

    def solve(self, target: pin.SE3, start_rad: Floats, relax: float = 0.0) -> Floats | None:
        """The solution near `start_rad`, if there is one.

        `relax` first moves that share of the way to the rest posture. Solving restores the wrist,
        so only the elbow's swivel keeps the change.
        """
        arm_rad: Floats = start_rad + relax * (self._rest_rad - start_rad)
        arm_rad = arm_rad.clip(self.lower_rad, self.upper_rad)
        for _ in range(_ITERATIONS):
            pin.computeJointJacobians(self._model, self._data, arm_rad)
            wrist = self._data.oMi[self._wrist]
            shift_m = target.translation - wrist.translation
            turn_rad = pin.log3(target.rotation @ wrist.rotation.T)
            if self._roll_only:
                turn_rad = self._along_fingers() @ turn_rad
            if (
                shift_m @ shift_m < POSITION_TOLERANCE_M**2
                and turn_rad @ turn_rad < ANGLE_TOLERANCE_RAD**2
            ):
                return arm_rad
            arm_rad = self._step(arm_rad, np.concatenate([shift_m, turn_rad]) * _ERROR_WEIGHTS)
        return None

    def solutions(self, target: pin.SE3, start_rad: Floats) -> Iterator[Floats]:
        """Solutions from the present pose, the rest posture, then seeded random starts."""
        random_rad = np.random.default_rng(0).uniform(
            self.lower_rad, self.upper_rad, (_RESTARTS, len(start_rad))
        )
        for guess_rad in (start_rad, self._rest_rad, *(0.7 * random_rad + 0.3 * self._rest_rad)):
            if (arm_rad := self.solve(target, guess_rad)) is not None:
                yield arm_rad

    def _along_fingers(self) -> Floats:
        axis = self._data.oMi[self._wrist].rotation[:, 0]
        return np.outer(axis, axis)

    def _step(self, arm_rad: Floats, error: Floats) -> Floats:
        jacobian = _ERROR_WEIGHTS[:, None] * pin.getJointJacobian(
            self._model, self._data, self._wrist, pin.LOCAL_WORLD_ALIGNED
        )
        if self._roll_only:
            jacobian[3:] = self._along_fingers() @ jacobian[3:]
        # A joint that is pressed against its limit leaves the work to the others.
        pull = error @ jacobian
        pressed = np.where(pull < 0, arm_rad <= self.lower_rad, arm_rad >= self.upper_rad)
        jacobian[:, pressed] = 0
        normal = jacobian @ jacobian.T
        normal.flat[::7] += 0.1 * (error @ error) + 1e-6  # damping fades as the target nears
        step_rad = np.linalg.solve(normal, error) @ jacobian
        step_rad /= max(1.0, np.abs(step_rad).max() / _MAX_STEP_RAD)
        moved_rad: Floats = arm_rad + step_rad
        return np.minimum(np.maximum(moved_rad, self.lower_rad), self.upper_rad, out=moved_rad)
