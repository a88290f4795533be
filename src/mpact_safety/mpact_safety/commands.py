"""The gate that the tracker's commands pass, and the torque limit on whatever is sent."""

from collections import deque
from dataclasses import replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits
from mpact_core.state import JointCommand, MotorCommand, RobotState, are_plausible_gains

COMMAND_LIFETIME_NS = 40_000_000

# The tracker asks for torque by aiming past a joint's stop, and steps its targets to catch a fall.
# In arms mode a target is a pose on a smooth path.
_BEYOND_RANGE_RAD = {"whole-body": 2.5, "arms": 0.02}
_MAX_JUMP_RAD = {"whole-body": 1.0, "arms": 0.2}
_JUMP_PER_LEG_SPEED_S = {"whole-body": 0.3, "arms": 0.0}  # a landing foot changes its job at once
_PACE_MEMORY = 0.96  # a tick; it bridges the still moments of a stride
_DRY_RUN_TICKS, _DRY_RUN_SHARE = 50, 0.9


class CommandGate:
    def __init__(self, control: g1.Control) -> None:
        limits = joint_limits()
        self._judged = g1.BODY if control == "whole-body" else g1.ARMS
        self._lower_rad = limits.lower_rad[self._judged] - _BEYOND_RANGE_RAD[control]
        self._upper_rad = limits.upper_rad[self._judged] + _BEYOND_RANGE_RAD[control]
        self._control = control
        self._command: JointCommand | None = None
        self._leg_pace_rad_s = 0.0
        self._on_time = deque([False], maxlen=_DRY_RUN_TICKS)

    def submit(self, command: JointCommand, state: RobotState, *, engaged: bool) -> str | None:
        """Keep a good command. Returns the fault that a bad one is; an old one is just dropped."""
        target_rad = command.target_rad
        if target_rad.shape != (len(g1.JOINTS),) or not np.isfinite(target_rad).all():
            return "command_invalid"
        if command.gains.size and not (
            self._control == "whole-body" and are_plausible_gains(command.gains)
        ):
            return "command_invalid"
        if not _is_fresh(command, state):
            return None
        judged_rad = target_rad[self._judged]
        if engaged and ((judged_rad < self._lower_rad) | (judged_rad > self._upper_rad)).any():
            return "target_range"
        jump_rad = np.abs(judged_rad - state.last_target_rad[self._judged]).max()
        allowance_rad = _JUMP_PER_LEG_SPEED_S[self._control] * self._leg_pace_rad_s
        if engaged and jump_rad > _MAX_JUMP_RAD[self._control] + allowance_rad:
            return "target_jump"
        self._command = command
        return None

    def take(self, state: RobotState) -> JointCommand | None:
        """This tick's command, unless the newest has expired. Call once a tick."""
        pace_rad_s = float(np.abs(state.joint_rad_s[g1.LEGS]).max())
        self._leg_pace_rad_s = max(pace_rad_s, _PACE_MEMORY * self._leg_pace_rad_s)
        command = self._command
        self._on_time.append(command is not None and command.stamp_ns == state.stamp_ns)
        return command if command and _is_fresh(command, state) else None

    @property
    def on_time_share(self) -> float:
        return sum(self._on_time) / _DRY_RUN_TICKS

    @property
    def passed_dry_run(self) -> bool:
        return self.on_time_share >= _DRY_RUN_SHARE


def _is_fresh(command: JointCommand, state: RobotState) -> bool:
    return 0 <= state.stamp_ns - command.stamp_ns < COMMAND_LIFETIME_NS


def with_gains(command: MotorCommand, gains: Floats) -> MotorCommand:
    kp_nm_rad, kd_nm_s_rad = command.kp_nm_rad.copy(), command.kd_nm_s_rad.copy()
    kp_nm_rad[g1.BODY], kd_nm_s_rad[g1.BODY] = gains.reshape(2, -1)
    return replace(command, kp_nm_rad=kp_nm_rad, kd_nm_s_rad=kd_nm_s_rad)


def within_limits(command: MotorCommand, state: RobotState) -> MotorCommand:
    """Pull targets in until no motor is asked for more than the URDF's torque, or a finger for
    more than its range."""
    limits = joint_limits()
    other_nm = command.feedforward_nm - command.kd_nm_s_rad * state.joint_rad_s
    stiffness = np.maximum(command.kp_nm_rad, 1e-6)
    target_rad = command.target_rad.clip(
        state.joint_rad - (limits.torque_nm + other_nm) / stiffness,
        state.joint_rad + (limits.torque_nm - other_nm) / stiffness,
    )
    target_rad = np.where(command.kp_nm_rad > 0, target_rad, state.joint_rad)
    fingers = g1.FINGERS
    target_rad[fingers] = target_rad[fingers].clip(
        limits.lower_rad[fingers], limits.upper_rad[fingers]
    )
    return replace(command, target_rad=target_rad)
