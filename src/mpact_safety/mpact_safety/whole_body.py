"""Whole-body mode: confirm the gantry, release, ramp, lower onto the feet, engage."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.rotations import tilt_rad
from mpact_core.state import MotorCommand, RobotState
from mpact_policy.model import TrackerModel
from mpact_policy.shoulders import with_steady_shoulders
from mpact_safety.faults import Response
from mpact_safety.modes import Mode, Sequence, Situation
from mpact_safety.remote import Gesture

_ZEROS: Floats = np.zeros(len(g1.JOINTS))
# Unitree's 3 Nm s/rad for the body; the Dex3's small motors would ring at that.
DAMPING = MotorCommand(
    _ZEROS, _ZEROS, np.where(np.arange(len(_ZEROS)) < g1.BODY.stop, 3.0, 0.1), _ZEROS
)

_SUPPORT_HOLDS_NS = 15_000_000_000
_RELEASE_TIMEOUT_S, _RAMP_S, _DAMP_BEFORE_EXIT_S = 10.0, 3.0, 1.0
_KNEES = [g1.JOINTS.index(f"{side}_knee_joint") for side in g1.SIDES]
_LOADED_KNEE_NM = -4.0  # a knee pushes about -12 Nm under the whole weight, and pulls when hanging
_UPRIGHT_RAD = 0.25


class WholeBodySequence(Sequence):
    """Takes a hanging robot from Unitree's controller to a stand, and damps it in the end."""

    def __init__(self, mode: Mode, model: TrackerModel) -> None:
        super().__init__(mode)
        self._model = model
        self._supported_until_ns = -1
        self._ramp_start_rad = self._standing_rad = _ZEROS

    def advance(self, now: Situation) -> str | None:
        """Follow the operator's gestures and the latched faults."""
        state, mode, seconds = now.state, self.mode, self._seconds_in_mode(now.state)
        leaving, failing = Response.LEAVE in now.responses, Response.DAMP in now.responses
        supported = now.gesture is Gesture.SUPPORT
        armed = now.gesture is Gesture.ARM and now.may_arm

        if mode in (Mode.IDLE, Mode.DAMPING):
            if leaving and (mode is Mode.IDLE or seconds > _DAMP_BEFORE_EXIT_S):
                self._enter(Mode.OFF, state)
            elif supported:
                self._supported_until_ns = state.stamp_ns + _SUPPORT_HOLDS_NS
            elif armed and self._is_on_gantry(state):
                self._supported_until_ns = -1
                self._enter(Mode.RELEASING, state)
        elif mode is Mode.RELEASING:
            if now.responses:  # the robot hangs; write only if nobody else does
                self._enter(Mode.IDLE if now.health.factory_active else Mode.DAMPING, state)
            elif not (now.health.factory_active or now.health.others_writing):
                self._start_ramp(state)
            elif seconds > _RELEASE_TIMEOUT_S:
                return "release_failed"
        # A robot that is working is stopped first, so that one slip of the thumb cannot drop it.
        elif mode is not Mode.OFF and (
            failing or (supported and (now.responses or mode is not Mode.STANDING))
        ):
            self._enter(Mode.DAMPING, state)
        elif mode is Mode.RAMPING and seconds >= _RAMP_S:
            self._enter(Mode.HOLDING, state)
        elif mode is Mode.HOLDING and armed and _is_on_its_feet(state):
            self._enter(Mode.STANDING, state)
        return None

    def command(
        self, state: RobotState, target_rad: Floats | None, gravity_nm: Floats
    ) -> MotorCommand:
        """The ramp, the standing pose or the target at the tracker's gains; else damping."""
        if self.mode is Mode.RAMPING:
            share = (1 - np.cos(np.pi * self._seconds_in_mode(state) / _RAMP_S)) / 2
            target_rad = self._ramp_start_rad + share * (self._standing_rad - self._ramp_start_rad)
        elif self.mode is Mode.HOLDING:
            target_rad = self._standing_rad
        if target_rad is None:
            return DAMPING
        return with_steady_shoulders(self._model.servo(target_rad), state.joint_rad)

    def prompt(self, now: Situation) -> str:
        """The next step of arming, or a call for support."""
        if self.mode in (Mode.IDLE, Mode.DAMPING) and now.may_arm:
            if self._is_on_gantry(now.state):
                return "Hold F1+Up to release the factory controller. The legs will go limp."
            return "Hang the robot on its gantry, then hold F1+Down."
        if self.mode is Mode.HOLDING and now.may_arm:
            if _is_on_its_feet(now.state):
                return "Hold F1+Up to engage, then slacken the gantry."
            return "Lower the robot until it is upright with its weight on its feet."
        needs_support = now.responses & {Response.REST, Response.LEAVE}
        if needs_support and self.mode in (Mode.RAMPING, Mode.HOLDING, Mode.STANDING):
            return "SUPPORT THE ROBOT, then hold F1+Down. It stands until you do."
        return ""

    def _is_on_gantry(self, state: RobotState) -> bool:
        return state.stamp_ns <= self._supported_until_ns

    def _start_ramp(self, state: RobotState) -> None:
        self._ramp_start_rad, self._standing_rad = state.joint_rad, state.joint_rad.copy()
        self._standing_rad[: g1.WAIST.stop] = self._model.default_pose_rad[: g1.WAIST.stop]
        self._standing_rad[g1.ARMS] = np.concatenate(list(g1.HANGING_ARM_RAD.values()))
        self._enter(Mode.RAMPING, state)


def _is_on_its_feet(state: RobotState) -> bool:
    is_loaded = state.joint_nm[_KNEES].mean() < _LOADED_KNEE_NM
    return bool(is_loaded and tilt_rad(state.pelvis_quat_wxyz) < _UPRIGHT_RAD)
