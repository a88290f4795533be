"""Playing whole-body motion: cues, plans and velocities, and how each one ends in a stand."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError
from mpact_core.state import RobotState
from mpact_policy.clearance import Clearance
from mpact_policy.controller import Controller
from mpact_policy.model import TrackerModel
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.blender import SkillBlender
from mpact_policy.skills.choreography import Cue
from mpact_policy.skills.driving import Driving
from mpact_policy.skills.foreign import ForeignSource
from mpact_policy.skills.library import STAND, SkillLibrary
from mpact_policy.skills.repertoire import LoadedChoreography, Repertoire
from mpact_policy.skills.sources import Looping, Planned, Source
from mpact_policy.skills.steering import Steering

_SETTLING_TICKS = 40
_ON_THE_SPOT = np.zeros(2)


@dataclass
class _Playback:
    """A choreography under way."""

    choreography: LoadedChoreography
    pending: deque[Cue]
    start_ns: int


class SkillPlayer:
    """Chooses the source of skills that the blender plays. It knows nothing of who asked."""

    def __init__(
        self,
        model: TrackerModel,
        library: SkillLibrary,
        settings: TrackerSettings,
        controller: Controller,
    ) -> None:
        self.steering = Steering(library.controls)
        self.blender = SkillBlender(model, controller, self.steering, library.loops[STAND])
        self.repertoire = Repertoire(model, library, settings, controller.encode)
        self._library = library
        self.clearance = Clearance(settings.table_m)
        self._playback: _Playback | None = None
        self._settling: Source | None = None  # a stand that nobody asked for, on the way to rest
        self._still_ticks = 0
        self._wants_arms = False

    @property
    def is_busy(self) -> bool:
        """Whether something that was asked for is playing, or has cues to come."""
        source = self.blender.source
        return bool(self._playback or (source and source is not self._settling))

    @property
    def awaits_velocity(self) -> bool:
        """Whether what is playing is a policy that is itself driven by velocities."""
        source = self.blender.source
        return isinstance(source, ForeignSource) and source.takes_velocity

    def begin(self, choreography: LoadedChoreography, state: RobotState) -> None:
        """Take a choreography's cues from the next tick on."""
        first = choreography.cues[0]
        if first.skill and first.at_s == 0:  # refuse it before it has displaced anything
            self._require_room(self.repertoire.source(first, choreography, state), state)
        else:
            self._settle_if_moving(state)
        self._end_playback()
        self._playback = _Playback(choreography, deque(choreography.cues), state.stamp_ns)

    def begin_plan(self, name: str, skills: Floats, stamp_ns: int, state: RobotState) -> None:
        """Play skills for the ticks after `stamp_ns`; `name` is the loop that they resemble."""
        loop = self._library.loops.get(name)
        travel_m_s = loop.travel_m_s if loop else _ON_THE_SPOT
        self._switch_to_named(Planned(name, travel_m_s, skills, stamp_ns + g1.TICK_NS), state)
        self._end_playback()

    def continue_plan(self, skills: Floats, stamp_ns: int) -> None:
        """Replace what is left of the plan."""
        if not isinstance(self.blender.source, Planned):
            raise MotionError("the plan came too late")
        self.blender.source.replace(skills, stamp_ns + g1.TICK_NS)

    def drive(self, velocity: Floats, state: RobotState) -> None:
        """Walk at a velocity for the next half second. Arms that IK has placed stay there."""
        source = self.blender.source
        if not (isinstance(source, Driving | ForeignSource) and source.takes_velocity):
            if not velocity.any():
                return
            source = Driving(self._library.gaits)
            self.blender.switch(source, state)
        if isinstance(source, Driving):
            self._end_playback()
        source.command(velocity, state.stamp_ns)

    def steer(self, amounts: Mapping[str, float], state: RobotState, *, release: bool) -> None:
        """Ramp controls to these amounts; with `release`, all others to zero."""
        self.steering.check(amounts)
        if any(amounts.values()):
            self._require_clear(self.blender.travel_m_s, state)
        if release:
            self.steering.release()
        self.steering.set(amounts)

    def stop(self, state: RobotState) -> None:
        """Come to a stand."""
        self._end_playback()
        self._settle_if_moving(state)

    def drop(self) -> None:
        """Forget everything at once, because the supervisor has the robot."""
        self._playback, self._wants_arms = None, False
        self.blender.drop()

    def advance(self, state: RobotState) -> bool:
        """Move on by a tick, and return whether that finished a choreography.

        If the motion cannot go on, it stops and a MotionError says why.
        """
        try:
            is_time_up = self._take_cues(state)
            if self.steering.is_active and not self.blender.source:
                self._settle(state)
            return self._end_what_is_over(state) or is_time_up
        except MotionError:
            self.steering.release()
            self.stop(state)
            raise

    def take_wish_for_arms(self) -> bool:
        """Whether a skill that brings its own arms has begun since this was last asked."""
        wants_arms, self._wants_arms = self._wants_arms, False
        return wants_arms

    def _take_cues(self, state: RobotState) -> bool:
        """Of the cues that fall in one tick, only the last skill and the last amounts count."""
        if not (playback := self._playback):
            return False
        time_s = (state.stamp_ns - playback.start_ns) / 1e9
        switching, amounts = None, dict[str, float]()
        while playback.pending and playback.pending[0].at_s < time_s:
            cue = playback.pending.popleft()
            switching = cue if cue.skill else switching
            amounts.update(cue.steer)
        if switching:
            source = self.repertoire.source(switching, playback.choreography, state)
            self._switch_to_named(source, state, switching.transition_s)
        if amounts:
            self.steering.set(amounts)
        if is_time_up := time_s > playback.choreography.seconds:
            self.stop(state)
        return is_time_up

    def _end_what_is_over(self, state: RobotState) -> bool:
        blender, playback = self.blender, self._playback
        if not (source := blender.source):
            return False
        is_still = source.name == STAND and not self.steering.is_active
        self._still_ticks = self._still_ticks + 1 if is_still and not blender.is_fading else 0
        # The arbiter has checked each velocity, and the stand that ends a walk swings no arm.
        is_tame = isinstance(source, Driving) or source.name == STAND
        if self.steering.is_active or not is_tame:
            self._require_clear(source.travel_m_s, state)
        if source.is_over:
            self._settle(state)
            if playback and not playback.pending and playback.choreography.seconds == math.inf:
                self._end_playback()
                return True
        elif source is self._settling and self._still_ticks >= _SETTLING_TICKS:
            blender.return_to_reference(state)
        return False

    def _switch_to_named(self, source: Source, state: RobotState, seconds: float = 0.0) -> None:
        """A named skill brings its own arms, unless they might hit the table on their way down."""
        self._require_room(source, state)
        self._wants_arms = not self.clearance.why_no_room(state, _ON_THE_SPOT)
        self.blender.switch(source, state, seconds)

    def _require_room(self, source: Source, state: RobotState) -> None:
        if source.name != STAND:
            self._require_clear(source.travel_m_s, state)

    def _settle_if_moving(self, state: RobotState) -> None:
        if self.blender.source and self.blender.source is not self._settling:
            self._settle(state)

    def _settle(self, state: RobotState) -> None:
        self._settling = Looping(self._library.loops[STAND])
        self.blender.switch(self._settling, state)

    def _end_playback(self) -> None:
        if playback := self._playback:
            self._playback = None
            self.steering.set(dict.fromkeys(playback.choreography.steered, 0.0))

    def _require_clear(self, travel_m_s: Floats, state: RobotState) -> None:
        if reason := self.clearance.why_no_room(state, travel_m_s):
            raise MotionError(reason)
