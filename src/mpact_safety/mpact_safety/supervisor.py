"""The supervisor decides, every tick, what the motors are given."""

from enum import StrEnum

import numpy as np

from mpact_core import g1
from mpact_core.rotations import tilt_rad
from mpact_core.state import JointCommand, MotorCommand, RobotState, SensorReading
from mpact_policy.controller import WholeBodyController
from mpact_policy.model import TrackerModel
from mpact_policy.odometry import LegOdometry

COMMAND_LIFETIME_NS = 40_000_000
_MAX_TILT_RAD = 1.0
_DAMPING_NM_S_RAD = 3.0


class Mode(StrEnum):
    STANDING = "standing"
    TRACKING = "tracking"
    DAMPING = "damping"


class Supervisor:
    """Each tick: `observe` a reading, `submit` the tracker's answer if one comes, `decide`."""

    def __init__(self, model: TrackerModel) -> None:
        self.mode = Mode.STANDING
        self.faults: list[str] = []
        self._model = model
        self._stand = WholeBodyController(model)
        self._stand_in_control = False
        self._odometry = LegOdometry()
        self._command: JointCommand | None = None
        self._output: MotorCommand | None = None

    def observe(self, reading: SensorReading) -> RobotState:
        self._state = RobotState(
            **vars(reading),
            pelvis_position_m=self._odometry.update(reading),
            last_target_rad=self._output.target_rad if self._output else reading.joint_rad,
            following=self.mode is Mode.TRACKING,
        )
        if not tilt_rad(reading.pelvis_quat_wxyz) < _MAX_TILT_RAD:
            self._fault("fall", Mode.DAMPING)
        return self._state

    def submit(self, command: JointCommand) -> None:
        target_rad = command.target_rad
        if target_rad.shape != (len(g1.JOINTS),) or not np.isfinite(target_rad).all():
            self._fault("invalid_command", Mode.STANDING)
        elif self._is_fresh(command):
            self._command = command
            if not self.faults:
                self.mode = Mode.TRACKING

    def decide(self) -> MotorCommand:
        if self.mode is Mode.TRACKING and not (self._command and self._is_fresh(self._command)):
            self._fault("command_expired", Mode.STANDING)
        if self.mode is Mode.DAMPING:
            zeros = np.zeros(len(g1.JOINTS))
            damping = np.minimum(_DAMPING_NM_S_RAD, 3 * self._model.kd_nm_s_rad)
            self._output = MotorCommand(self._state.joint_rad, zeros, damping, zeros)
        elif self.mode is Mode.TRACKING and self._command:
            self._stand.observe(self._state)
            self._output = self._model.servo(self._command.target_rad)
        else:
            command = self._stand.step(self._state, in_control=self._stand_in_control)
            self._output = self._model.servo(command.target_rad)
        self._stand_in_control = self.mode is Mode.STANDING
        return self._output

    def clear_faults(self) -> bool:
        """Let the tracker take over again. A fallen robot stays damped."""
        if self.mode is not Mode.DAMPING:
            self.faults.clear()
        return not self.faults

    def _is_fresh(self, command: JointCommand) -> bool:
        return 0 <= self._state.stamp_ns - command.stamp_ns < COMMAND_LIFETIME_NS

    def _fault(self, name: str, response: Mode) -> None:
        if name not in self.faults:
            self.faults.append(name)
        if self.mode is not Mode.DAMPING:
            self.mode = response
