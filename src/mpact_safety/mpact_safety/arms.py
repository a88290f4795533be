"""Arms mode: Unitree's controller balances, and a weight blends our arm targets over its own."""

import numpy as np
from typing_extensions import override

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import MotorCommand, RobotState
from mpact_policy.model import TrackerModel
from mpact_safety.faults import Response
from mpact_safety.guards import STATE_TIMEOUT_S
from mpact_safety.health import ARM_LENDING_FSM_IDS, LIMP_FSM_IDS, Fsm, Health, fsm_name
from mpact_safety.modes import Mode, Sequence, Situation
from mpact_safety.remote import Gesture

BLEND_S = 2.0

# Unitree's gains: its arm example's for the arms, its teleoperation's for the wrists and waist.
_WAIST_AND_ARMS = slice(g1.WAIST.start, g1.ARMS.stop)
_KP_NM_RAD = [300.0] * 3 + ([60.0] * 4 + [40.0] * 3) * 2
_KD_NM_S_RAD = [3.0] * 3 + [1.5] * 14
ARMS_KP_NM_RAD: Floats = np.array(_KP_NM_RAD[3:])

_RELEASE_TIMEOUT_S = 10.0
_STILL_HELD_RAD = 0.2
_WALKING_KEYS = "R1+X, or R1+Y with a 3-DoF waist"


def why_arms_are_not_lent(health: Health) -> str:
    """What the operator must do before Unitree's controller listens to rt/arm_sdk, if anything."""
    fsm_id = health.factory_fsm_id
    if not health.factory_active:
        return "Unitree's controller is off, as in debug mode. Restart the robot."
    if fsm_id is None:
        return (
            "Unitree's controller does not report its state. Update the firmware, or stand the "
            f"robot up ({_WALKING_KEYS}) and set assume_standing."
        )
    if fsm_id in ARM_LENDING_FSM_IDS:
        return ""
    keys = _WALKING_KEYS if fsm_id >= Fsm.RUNNING else f"L2+B, L2+Up, then {_WALKING_KEYS}"
    return f"Unitree's controller does not lend the arms in {fsm_name(fsm_id)}. Press {keys}."


class ArmsSequence(Sequence):
    """Switch Unitree's arm service off, blend in, and in the end fade out."""

    def __init__(self, model: TrackerModel) -> None:
        super().__init__(Mode.IDLE)
        self.weight = 0.0
        self._kp_nm_rad, self._kd_nm_s_rad = model.kp_nm_rad.copy(), model.kd_nm_s_rad.copy()
        for gains, upper_body in ((self._kp_nm_rad, _KP_NM_RAD), (self._kd_nm_s_rad, _KD_NM_S_RAD)):
            gains[g1.LEGS], gains[_WAIST_AND_ARMS] = 0.0, upper_body
        self._held_rad: Floats = np.zeros(len(g1.JOINTS))
        # The robot may keep our last weight if the fade went unheard, or came in the wrong state.
        self._was_cut_off = self._owes_zero = False

    @override
    def advance(self, now: Situation) -> str | None:
        state, health, mode = now.state, now.health, self.mode
        if mode is Mode.IDLE:
            self._advance_from_idle(now)
        elif mode is Mode.RELEASING:
            if now.responses or why_arms_are_not_lent(health):
                self._enter(Mode.IDLE, state)
            elif not health.arm_service_on:
                self._take_hold(Mode.RAMPING, state)
            elif self._seconds_in_mode(state) > _RELEASE_TIMEOUT_S:
                return "release_failed"
        elif mode is Mode.FADING:
            self._fade(now)
        elif mode is Mode.STANDING and self._was_cut_off and _is_linked(health):
            self._resume_hold(state)
        elif mode is not Mode.OFF and self._should_let_go(now):
            self._enter(Mode.FADING, state)
        elif mode is Mode.RAMPING:
            self.weight = min(1.0, self.weight + g1.TICK_S / BLEND_S)
            if self.weight == 1:
                self._enter(Mode.STANDING, state)
        elif mode is Mode.STANDING and not _is_linked(health):
            self._was_cut_off = True
            if Response.LEAVE in now.responses and health.silent_s > BLEND_S:
                self._enter(Mode.OFF, state)  # no button can be heard, and so none is waited for
        return None

    @override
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

    @override
    def prompt(self, now: Situation) -> str:
        if self._was_cut_off:
            return "The robot may still hold the arms as they were. Restore the link."
        if self.mode is Mode.STANDING and now.responses & {Response.REST, Response.LEAVE}:
            return "The arms are held. Take away what is in and under the hands, then hold F1+Down."
        if self.mode is not Mode.IDLE or not now.may_arm:
            return ""
        offer = "Hold F1+Up to take the arms. F1+Down gives them back."
        return why_arms_are_not_lent(now.health) or offer

    def _advance_from_idle(self, now: Situation) -> None:
        state = now.state
        lends_arms = _is_linked(now.health) and not why_arms_are_not_lent(now.health)
        if self._owes_zero and lends_arms:
            if self._was_cut_off and self._are_still_held(state):
                self._fade_afresh(state)
            else:
                self._was_cut_off = False
                self._take_hold(Mode.FADING, state)
        elif Response.LEAVE in now.responses:
            self._enter(Mode.OFF, state)
        elif now.gesture is Gesture.ARM and now.may_arm and lends_arms:
            self._enter(Mode.RELEASING, state)

    def _resume_hold(self, state: RobotState) -> None:
        """If Unitree's controller has taken the arms meanwhile, our old target would jerk them."""
        self._was_cut_off = False
        if not self._are_still_held(state):
            self.weight = 0.0
            self._take_hold(Mode.FADING, state)

    def _are_still_held(self, state: RobotState) -> bool:
        return bool(np.abs(state.joint_rad - self._held_rad)[g1.ARMS].max() < _STILL_HELD_RAD)

    def _fade(self, now: Situation) -> None:
        was_cut_off, self._was_cut_off = self._was_cut_off, not _is_linked(now.health)
        self._owes_zero = self._was_cut_off or bool(why_arms_are_not_lent(now.health))
        if was_cut_off and not self._was_cut_off:
            self._fade_afresh(now.state)
        elif self.weight == 0:  # so the zero has been sent
            self._enter(Mode.IDLE, now.state)
        elif now.health.factory_fsm_id in LIMP_FSM_IDS:  # stiff arms would only break in the fall
            self.weight = 0.0
        else:
            self.weight = max(0.0, self.weight - g1.TICK_S / BLEND_S)

    def _fade_afresh(self, state: RobotState) -> None:
        """From where the arms are, which is smooth whether the robot kept our weight or not."""
        self.weight, self._was_cut_off = 1.0, False
        self._take_hold(Mode.FADING, state)

    def _should_let_go(self, now: Situation) -> bool:
        """Unitree's controller takes the arms straight to its own pose, through any table.

        So they must be down first, unless they cannot be held or the operator has looked and asks.
        """
        if Response.DAMP in now.responses or now.gesture is Gesture.SUPPORT:
            return True
        is_harmless = now.arms_lowered or self.mode is Mode.RAMPING
        return is_harmless and bool(now.responses & {Response.REST, Response.LEAVE})

    def _take_hold(self, mode: Mode, state: RobotState) -> None:
        self._held_rad = state.joint_rad
        self._enter(mode, state)


def _is_linked(health: Health) -> bool:
    return health.silent_s <= STATE_TIMEOUT_S
