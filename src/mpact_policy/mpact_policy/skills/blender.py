"""The skill of each tick: a stand on the reference, or a source's skills.

Every source's skill takes the same steps: fade from the source before, add the steering, and write
in the arms that IK has placed.
"""

from dataclasses import replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import JointCommand, RobotState
from mpact_policy.controller import Controller
from mpact_policy.model import TrackerModel
from mpact_policy.skills.foreign import ForeignSource
from mpact_policy.skills.library import STAND
from mpact_policy.skills.sources import Fading, Held, Source
from mpact_policy.skills.steering import Steering

_SHORTEST_FADE_S = 0.2
_REACHING_RAD_S, _ACCELERATION_M_S2 = 1.8, 2.5  # on average over a fade
_HAND_OVER_NS, _HAND_OVER_RAD = 200_000_000, 0.5
_ARM_SHARE_STEP, _PLACED_ARM_RAD = 1 / 15, 0.15
_ARM_COLUMNS = slice(7 + g1.ARMS.start, 7 + g1.ARMS.stop)  # of a window
_HANGING_RAD = np.concatenate(list(g1.HANGING_ARM_RAD.values()))


class SkillBlender:
    """Turns the present source, or else the reference's stand, into one skill a tick."""

    def __init__(self, model: TrackerModel, controller: Controller, steering: Steering) -> None:
        self.source: Source | None = None  # None while it stands on the reference
        self.playing = ""  # what made the last skill; empty if the reference's frames alone did
        self.unsteered: Floats = controller.skill  # the last skill, before steering and arms
        self._model, self._controller, self._steering = model, controller, steering
        self._fading: Fading | None = None
        self._arm_shares = [0.0, 0.0]
        self._was_foreign, self._hand_over_ns = False, -_HAND_OVER_NS

    @property
    def skill(self) -> Floats:
        """The last skill that the tracker was given."""
        return self._controller.skill

    @property
    def is_fading(self) -> bool:
        """Whether an earlier source still has a share."""
        return self._fading is not None

    @property
    def travel_m_s(self) -> Floats:
        """The present source's speed, forward and left."""
        return self.source.travel_m_s if self.source else np.zeros(2)

    def switch(self, source: Source, state: RobotState, seconds: float = 0.0) -> None:
        """Fade as long as joints and speed need. Only gaits, being in step, may be hurried."""
        before = self.source or Held(self.unsteered)
        if not self.source:
            self._arm_shares = _placed_arms(self._controller.window)
        if not (seconds and before.is_gait and source.is_gait):
            now, then = self._model.frames(np.array([self.unsteered, source.first_skill(state)]))
            reaching_s = np.abs(then - now)[0, g1.BODY].max() / _REACHING_RAD_S
            speeding_s = np.linalg.norm(source.travel_m_s - before.travel_m_s) / _ACCELERATION_M_S2
            seconds = max(seconds or _SHORTEST_FADE_S, float(reaching_s), float(speeding_s))
        self._fading = Fading(before, self._fading if self.source else None, seconds)
        self.source = source

    def return_to_reference(self, state: RobotState) -> None:
        """For a robot that is standing still again, wherever it has got to."""
        self._controller.reference.move_to(state)
        self.source, self._fading = None, Fading(Held(self.skill), None, _SHORTEST_FADE_S)

    def drop(self) -> None:
        """Go back to the reference at once, without steering."""
        self._steering.release(at_once=True)
        self.source = self._fading = None

    def answer(self, state: RobotState, window: Floats) -> JointCommand:
        """This tick's targets, given the reference's window."""
        source, fading = self.source, self._fading
        self.playing = source.name if source else STAND if fading else ""
        skill = source.next(state) if source else self._controller.encode(state, window)
        if fading:
            skill = fading.blend(state, skill)
            self._fading = None if fading.is_over else fading
        self.unsteered = skill
        if source:
            skill = self._with_arms(skill + self._steering.next(), window)
        return self._shared_with_foreign(self._controller.carry_out(state, window, skill), state)

    def _with_arms(self, skill: Floats, window: Floats) -> Floats:
        """Decode, write the reference's arms in, and encode again; only the change is kept."""
        self._arm_shares = [
            share + min(max(placed - share, -_ARM_SHARE_STEP), _ARM_SHARE_STEP)
            for share, placed in zip(self._arm_shares, _placed_arms(window), strict=True)
        ]
        if not any(self._arm_shares):
            return skill
        frames = self._model.frames(skill[None]).repeat(2, axis=0)
        arms_rad = frames[1, :, g1.ARMS]
        arms_rad += np.array(self._arm_shares).repeat(7) * (window[1:, _ARM_COLUMNS] - arms_rad)
        plain, edited = self._model.skills(frames)
        with_arms: Floats = skill + edited - plain
        return with_arms

    def _shared_with_foreign(self, command: JointCommand, state: RobotState) -> JointCommand:
        """Two policies want different targets in the same state, so a hand-over limits the step."""
        if isinstance(source := self.source, ForeignSource) and source.is_in_charge:
            command.target_rad[g1.BODY] = source.target_rad(state)
            command = replace(command, gains=source.policy.gains)
        if self._was_foreign != bool(command.gains.size):
            self._was_foreign, self._hand_over_ns = not self._was_foreign, state.stamp_ns
        if state.stamp_ns - self._hand_over_ns >= _HAND_OVER_NS:
            return command
        step_rad = (command.target_rad - state.last_target_rad).clip(
            -_HAND_OVER_RAD, _HAND_OVER_RAD
        )
        return replace(command, target_rad=state.last_target_rad + step_rad)


def _placed_arms(window: Floats) -> list[float]:
    """1 for each arm that the reference has somewhere else than hanging."""
    away_rad = np.abs(window[-1, _ARM_COLUMNS] - _HANGING_RAD).reshape(2, -1).tolist()
    return [float(max(arm_rad) > _PLACED_ARM_RAD) for arm_rad in away_rad]
