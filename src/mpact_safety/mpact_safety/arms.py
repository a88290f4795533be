"""Arms mode: the factory controller balances, and a weight blends our arm targets over its own."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import MotorCommand, RobotState
from mpact_policy.model import TrackerModel
from mpact_safety.faults import Response
from mpact_safety.guards import STATE_TIMEOUT_S
from mpact_safety.modes import Mode, Sequence, Situation
from mpact_safety.remote import Gesture

BLEND_S = 2.0

# Unitree's gains: its arm example's for the arms, its teleoperation's for the wrists and waist.
_WAIST_AND_ARMS = slice(g1.WAIST.start, g1.ARMS.stop)
_KP_NM_RAD = [300.0] * 3 + ([60.0] * 4 + [40.0] * 3) * 2
_KD_NM_S_RAD = [3.0] * 3 + [1.5] * 14
ARMS_KP_NM_RAD: Floats = np.array(_KP_NM_RAD[3:])


class ArmsSequence(Sequence):
    def __init__(self, model: TrackerModel) -> None:
        super().__init__(Mode.IDLE)
        self.weight = 0.0
        self._kp_nm_rad, self._kd_nm_s_rad = model.kp_nm_rad.copy(), model.kd_nm_s_rad.copy()
        for gains, upper_body in ((self._kp_nm_rad, _KP_NM_RAD), (self._kd_nm_s_rad, _KD_NM_S_RAD)):
            gains[g1.LEGS], gains[_WAIST_AND_ARMS] = 0.0, upper_body
        self._held_rad: Floats = np.zeros(len(g1.JOINTS))
        self._fade_unheard = False

    def advance(self, now: Situation) -> str | None:
        state, mode = now.state, self.mode
        is_linked = now.health.silent_s <= STATE_TIMEOUT_S
        if self._fade_unheard and is_linked:
            # Cut off, the robot may have kept our last weight. Fading again from where the arms
            # are now is smooth whether it did or not.
            self._fade_unheard, self.weight = False, 1.0
            self._take_hold(Mode.FADING, state)
        elif mode is Mode.IDLE:
            if Response.LEAVE in now.responses:
                self._enter(Mode.OFF, state)
            elif now.gesture is Gesture.ARM and now.may_arm and now.health.factory_active:
                self._take_hold(Mode.RAMPING, state)
        elif mode is Mode.FADING:
            if self.weight == 0:  # so the zero has been sent
                self._enter(Mode.IDLE, state)
            self._fade_unheard = not is_linked
            self.weight = max(0.0, self.weight - g1.TICK_S / BLEND_S)
        elif mode is not Mode.OFF and self._should_let_go(now):
            self._enter(Mode.FADING, state)
        elif mode is Mode.RAMPING:
            self.weight = min(1.0, self.weight + g1.TICK_S / BLEND_S)
            if self.weight == 1:
                self._enter(Mode.STANDING, state)
        return None

    def command(
        self, state: RobotState, target_rad: Floats | None, gravity_nm: Floats
    ) -> MotorCommand:
        if target_rad is not None:  # the waist stays as it was when we took it
            self._held_rad = np.concatenate(
                [self._held_rad[: g1.ARMS.start], target_rad[g1.ARMS.start :]]
            )
        feedforward_nm = np.zeros(len(g1.JOINTS))
        feedforward_nm[_WAIST_AND_ARMS] = gravity_nm[_WAIST_AND_ARMS]
        return MotorCommand(self._held_rad, self._kp_nm_rad, self._kd_nm_s_rad, feedforward_nm)

    def prompt(self, now: Situation) -> str:
        if self.mode is Mode.STANDING and Response.REST in now.responses:
            return "The arms are held. Empty the hands, clear the space below, then hold F1+Down."
        if self.mode is not Mode.IDLE or not now.may_arm:
            return ""
        if not now.health.factory_active:
            return "Start the factory controller, and stand the robot up with it."
        return "Hold F1+Up to take the arms. F1+Down gives them back."

    def _should_let_go(self, now: Situation) -> bool:
        rested = Response.REST in now.responses and (now.arms_lowered or self.mode is Mode.RAMPING)
        ended = now.responses & {Response.LEAVE, Response.DAMP}
        return bool(rested or ended or now.gesture is Gesture.SUPPORT)

    def _take_hold(self, mode: Mode, state: RobotState) -> None:
        self._held_rad = state.joint_rad
        self._enter(mode, state)
