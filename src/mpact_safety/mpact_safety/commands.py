"""The gate that the tracker's commands pass, and the torque limit on whatever is sent."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.description import JointLimits, joint_limits
from mpact_core.state import JointCommand, MotorCommand, RobotState, are_plausible_gains
from mpact_safety.findings import Finding

COMMAND_LIFETIME_NS = 40_000_000

# The tracker asks for torque by aiming past a joint's stop, and steps its targets to catch a fall.
# In arms mode a target is a pose on a smooth path.
_BEYOND_RANGE_RAD = {"whole-body": 3.5, "arms": 0.02}
_MAX_JUMP_RAD = {"whole-body": 1.0, "arms": 0.2}
_JUMP_PER_LEG_SPEED_S = {"whole-body": 0.3, "arms": 0.0}  # a landing foot changes its job at once
_PACE_MEMORY = 0.96  # a tick; it bridges the still moments of a stride
_LIMP_KD_NM_S_RAD = 3.0
_DRY_RUN_TICKS, _DRY_RUN_SHARE = 50, 0.9


class CommandGate:
    """Holds the newest of the tracker node's commands that is well formed, fresh and tame."""

    def __init__(self, control: g1.Control, kp_nm_rad: Floats) -> None:
        limits = joint_limits()
        self._judged = g1.BODY if control == "whole-body" else g1.ARMS
        self._lower_rad = limits.lower_rad[self._judged] - _BEYOND_RANGE_RAD[control]
        self._upper_rad = limits.upper_rad[self._judged] + _BEYOND_RANGE_RAD[control]
        # A target farther than this from its joint asks for no more than the motor's full torque.
        self._reach_rad = (limits.torque_nm / kp_nm_rad)[self._judged]
        self._control = control
        self._command: JointCommand | None = None
        self._leg_pace_rad_s = 0.0
        self._on_time = deque([False], maxlen=_DRY_RUN_TICKS)

    def submit(self, command: JointCommand, state: RobotState, *, engaged: bool) -> Finding | None:
        """Keep a good command. Returns the fault that a bad one is; an old one is just dropped."""
        if finding := self._malformed(command):
            return finding
        if not _is_fresh(command, state):
            return None
        if engaged and (finding := self._wild(command.target_rad[self._judged], state)):
            return finding
        self._command = command
        return None

    def _malformed(self, command: JointCommand) -> Finding | None:
        target_rad = command.target_rad
        if target_rad.shape != (len(g1.JOINTS),):
            return Finding("command_invalid", "targets", target_rad.size, len(g1.JOINTS))
        for index in (~np.isfinite(target_rad)).nonzero()[0]:
            return Finding("command_invalid", "target", target_rad[index], joint=g1.JOINTS[index])
        for speed in command.base_velocity[~np.isfinite(command.base_velocity)]:
            return Finding("command_invalid", "base velocity", speed)
        if command.gains.size and not (
            self._control == "whole-body" and are_plausible_gains(command.gains)
        ):
            return Finding("command_invalid", "largest gain", command.gains.max())
        return None

    def _wild(self, judged_rad: Floats, state: RobotState) -> Finding | None:
        joints = g1.JOINTS[self._judged]
        nearest_rad = np.minimum(np.maximum(judged_rad, self._lower_rad), self._upper_rad)
        for index in (judged_rad != nearest_rad).nonzero()[0]:
            value_rad, limit_rad = judged_rad[index], nearest_rad[index]
            return Finding("target_range", "target", value_rad, limit_rad, "rad", joints[index])
        pulls_rad = np.array([judged_rad, state.last_target_rad[self._judged]])
        pulls_rad -= state.joint_rad[self._judged]
        now_rad, last_rad = np.minimum(np.maximum(pulls_rad, -self._reach_rad), self._reach_rad)
        step_rad = np.abs(now_rad - last_rad)
        allowance_rad = _JUMP_PER_LEG_SPEED_S[self._control] * self._recent_pace_rad_s(state)
        limit_rad, index = _MAX_JUMP_RAD[self._control] + allowance_rad, step_rad.argmax()
        if step_rad[index] > limit_rad:
            return Finding("target_jump", "step", step_rad[index], limit_rad, "rad", joints[index])
        return None

    def _recent_pace_rad_s(self, state: RobotState) -> float:
        pace_rad_s = float(np.abs(state.joint_rad_s[g1.LEGS]).max())
        return max(pace_rad_s, _PACE_MEMORY * self._leg_pace_rad_s)

    def expiry(self, state: RobotState) -> Finding:
        """The fault of a tick for which `take` had no command."""
        age_ns = state.stamp_ns - self._command.stamp_ns if self._command else math.inf
        return Finding("command_expired", "age", age_ns / 1e6, COMMAND_LIFETIME_NS / 1e6, "ms")

    def take(self, state: RobotState) -> JointCommand | None:
        """This tick's command, unless the newest has expired. Call once a tick."""
        self._leg_pace_rad_s = self._recent_pace_rad_s(state)
        command = self._command
        self._on_time.append(command is not None and command.stamp_ns == state.stamp_ns)
        return command if command and _is_fresh(command, state) else None

    @property
    def on_time_share(self) -> float:
        """The share of the last second's states that were answered within their tick."""
        return sum(self._on_time) / _DRY_RUN_TICKS

    @property
    def passed_dry_run(self) -> bool:
        """Whether the tracker node answers well enough for the robot to be armed."""
        return self.on_time_share >= _DRY_RUN_SHARE


def _is_fresh(command: JointCommand, state: RobotState) -> bool:
    return 0 <= state.stamp_ns - command.stamp_ns < COMMAND_LIFETIME_NS


def with_gains(command: MotorCommand, gains: Floats) -> MotorCommand:
    """The command with another policy's kp and kd for the body."""
    kp_nm_rad, kd_nm_s_rad = command.kp_nm_rad.copy(), command.kd_nm_s_rad.copy()
    kp_nm_rad[g1.BODY], kd_nm_s_rad[g1.BODY] = gains.reshape(2, -1)
    return replace(command, kp_nm_rad=kp_nm_rad, kd_nm_s_rad=kd_nm_s_rad)


def with_limp_joints(command: MotorCommand, is_limp: Flags) -> MotorCommand:
    """The command with nothing but damping for some joints."""
    return MotorCommand(
        command.target_rad,
        np.where(is_limp, 0.0, command.kp_nm_rad),
        np.where(is_limp, _LIMP_KD_NM_S_RAD, command.kd_nm_s_rad),
        np.where(is_limp, 0.0, command.feedforward_nm),
    )


def within_limits(command: MotorCommand, state: RobotState, limits: JointLimits) -> MotorCommand:
    """Pull targets in until no motor is asked for more than the URDF's torque, or a finger for
    more than its range."""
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
