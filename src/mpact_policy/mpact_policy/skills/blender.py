"""The skill of each tick: a stand on the reference, or a source's skills.

Every source's skill takes the same steps: fade from the source before, add the steering, and write
in the arms that IK has placed.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits
from mpact_core.state import JointCommand, RobotState
from mpact_policy.controller import Controller
from mpact_policy.model import TrackerModel
from mpact_policy.observation import WINDOW_FRAMES
from mpact_policy.skills.crossfade import Crossfade
from mpact_policy.skills.foreign import ForeignSource
from mpact_policy.skills.library import STAND, Loop
from mpact_policy.skills.sources import Constant, Planned, Source
from mpact_policy.skills.steering import Steering
from mpact_policy.skills.stride import StrideGovernor

_SHORTEST_FADE_S, _MOST_FADES = 0.2, 2
_FRAME_XY = slice(g1.BODY.stop, g1.BODY.stop + 2)  # the pelvis's place, in a decoded frame
_WINDOW_S = (WINDOW_FRAMES - 1) * g1.TICK_S
_REACHING_RAD_S, _ACCELERATION_M_S2 = 1.8, 2.5  # on average over a fade
_HAND_OVER_NS, _HAND_OVER_RAD = 200_000_000, 0.5
_ARM_SHARE_STEP, _PLACED_ARM_RAD = 1 / 15, 0.15
_STOP_MARGIN_RAD, _BESIDE_HEAD_RAD = 0.4, -2.2  # any higher, and the upper arm meets the head
_ON_THE_SPOT = np.zeros(2)
_ARM_COLUMNS = slice(7 + g1.ARMS.start, 7 + g1.ARMS.stop)  # of a window
_HANGING_RAD = np.concatenate(list(g1.HANGING_ARM_RAD.values()))


class _Switch(NamedTuple):
    source: Source
    seconds: float


class SkillBlender:
    """Turns the present source, or else the reference's stand, into one skill a tick."""

    def __init__(
        self, model: TrackerModel, controller: Controller, steering: Steering, stand: Loop
    ) -> None:
        self._stride = StrideGovernor(model, stand.skills[0])
        self.source: Source | None = None  # None while it stands on the reference
        self.playing = ""  # what made the last skill; empty if the reference's frames alone did
        self.unsteered: Floats = controller.skill  # the last skill, before steering and arms
        self._model, self._controller, self._steering = model, controller, steering
        self._crossfade: Crossfade | None = None  # None while the reference alone counts
        self._waiting: _Switch | None = None
        self._on_reference = Constant(controller.skill)
        self._arm_shares = [0.0, 0.0]
        self._was_foreign, self._hand_over_ns = False, -_HAND_OVER_NS

    @property
    def skill(self) -> Floats:
        """The last skill that the tracker was given."""
        return self._controller.skill

    @property
    def is_fading(self) -> bool:
        """Whether an earlier source still has a share."""
        return bool(self._waiting or (self._crossfade and self._crossfade.fades))

    @property
    def travel_m_s(self) -> Floats:
        """The present source's speed, forward and left."""
        return self.source.travel_m_s if self.source else np.zeros(2)

    def switch(self, source: Source, state: RobotState, seconds: float = 0.0) -> None:
        """Fade to a source over `seconds`, or as much longer as the joints and the speed need.

        A blend of many motions is none of them, and has no steps. So while two fades are under way
        a source waits, and gives up its turn to any newer one. A stand does not wait for them.
        """
        if not self._crossfade:
            self._crossfade = Crossfade(Constant(self.unsteered))
        if not self.source:
            self._arm_shares = _placed_arms(self._controller.window)
        self.source, self._waiting = source, _Switch(source, seconds)
        self._begin_fade(self._crossfade, state)

    def return_to_reference(self, state: RobotState) -> None:
        """For a robot that is standing still again, wherever it has got to."""
        self._controller.reference.move_to(state)
        self.source, self._crossfade = None, Crossfade(Constant(self.skill))
        self._crossfade.add(self._on_reference, _SHORTEST_FADE_S)

    def drop(self) -> None:
        """Go back to the reference at once, without steering."""
        self._steering.release(at_once=True)
        self.source = self._crossfade = self._waiting = None

    def answer(self, state: RobotState, window: Floats) -> JointCommand:
        """This tick's targets, given the reference's window."""
        source, crossfade = self.source, self._crossfade
        self.playing = source.name if source else STAND if crossfade else ""
        if not source:
            skill = self._on_reference.skill = self._controller.encode(state, window)
        if crossfade:
            self._begin_fade(crossfade, state)
            skill = crossfade.next(state)
            if not (source or crossfade.fades):
                self._crossfade = None
        self.unsteered = skill
        if source:
            # A clip has been rehearsed as it is, and another project's policy takes no skill.
            is_own = isinstance(source, Planned) or source.is_gait
            travel_m_s = source.travel_m_s if is_own else _ON_THE_SPOT
            skill = self._stride.governed(skill + self._steering.next(), travel_m_s, state)
            skill = self._with_arms(skill, window)
        else:
            self._stride.forget()
        return self._shared_with_foreign(self._controller.carry_out(state, window, skill), state)

    def _begin_fade(self, crossfade: Crossfade, state: RobotState) -> None:
        """Let the waiting source in, if there is room for it."""
        if not self._waiting:
            return
        source, seconds = self._waiting
        if crossfade.fades >= (_MOST_FADES + 1 if source.name == STAND else _MOST_FADES):
            return
        source.come_in(crossfade.leader, self.unsteered)
        now, then = self._model.frames(np.array([self.unsteered, source.first_skill(state)]))
        change = then - now
        reaching_s = np.abs(change[0, g1.BODY]).max() / _REACHING_RAD_S
        speeding_m_s = np.linalg.norm((change[-1] - change[0])[_FRAME_XY]) / _WINDOW_S
        needed_s = max(float(reaching_s), float(speeding_m_s) / _ACCELERATION_M_S2)
        crossfade.add(source, max(seconds or _SHORTEST_FADE_S, needed_s))
        self._waiting = None

    def _with_arms(self, steered: Floats, window: Floats) -> Floats:
        """The skill with the arms that IK has placed, and with no arm steered into a stop.

        It is decoded, edited and encoded again, and only the change is kept.
        """
        self._arm_shares = [
            share + min(max(placed - share, -_ARM_SHARE_STEP), _ARM_SHARE_STEP)
            for share, placed in zip(self._arm_shares, _placed_arms(window), strict=True)
        ]
        if not (any(self._arm_shares) or self._steering.is_active):
            return steered
        unsteered, frames = self._model.frames(np.array([self.unsteered, steered]))
        lowest_rad, highest_rad = _steerable_range_rad()
        arms_rad = frames[:, g1.ARMS].clip(
            np.minimum(lowest_rad, unsteered[:, g1.ARMS]),
            np.maximum(highest_rad, unsteered[:, g1.ARMS]),
        )
        arms_rad += np.array(self._arm_shares).repeat(7) * (window[1:, _ARM_COLUMNS] - arms_rad)
        if np.array_equal(arms_rad, frames[:, g1.ARMS]):
            return steered
        both = np.array([frames, frames])
        both[1, :, g1.ARMS] = arms_rad
        plain, edited = self._model.skills(both)
        with_arms: Floats = steered + edited - plain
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


@cache
def _steerable_range_rad() -> tuple[Floats, Floats]:
    """How far steering may take g1.ARMS, on top of a gesture that has raised them already."""
    limits = joint_limits()
    lowest_rad = limits.lower_rad + _STOP_MARGIN_RAD
    for side in g1.SIDES:
        lowest_rad[g1.JOINTS.index(f"{side}_shoulder_pitch_joint")] = _BESIDE_HEAD_RAD
    return lowest_rad[g1.ARMS], limits.upper_rad[g1.ARMS] - _STOP_MARGIN_RAD


def _placed_arms(window: Floats) -> list[float]:
    """1 for each arm that the reference has somewhere else than hanging."""
    away_rad = np.abs(window[-1, _ARM_COLUMNS] - _HANGING_RAD).reshape(2, -1).tolist()
    return [float(max(arm_rad) > _PLACED_ARM_RAD) for arm_rad in away_rad]
