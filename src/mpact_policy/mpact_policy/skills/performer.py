"""The tracker node's controller: which command has the body, and how each one ends in a stand."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError
from mpact_core.state import JointCommand, RobotState
from mpact_policy.controller import Controller
from mpact_policy.model import TrackerModel
from mpact_policy.settings import SHIPPED_LIBRARY, TrackerSettings
from mpact_policy.skills.choreography import LOOP_S, Choreography, Cue
from mpact_policy.skills.clearance import TOO_NEAR, is_too_near
from mpact_policy.skills.driving import Driving, velocity_of_sticks
from mpact_policy.skills.foreign import ForeignSource
from mpact_policy.skills.library import STAND, SkillLibrary
from mpact_policy.skills.repertoire import Repertoire
from mpact_policy.skills.sources import Looping, Planned, Source
from mpact_policy.skills.steering import Steering
from mpact_policy.skills.stream import SkillStream

FINISHED = "finished"

_REPLACED = "another command took over"
_SETTLING_TICKS = 40
_LOWERING_RAD_S = 1.5
_ON_THE_SPOT = np.zeros(2)


@dataclass
class Show:
    """A choreography under way. `outcome` is empty until it is over."""

    cues: deque[Cue]
    start_ns: int
    seconds: float  # infinite if it ends with its last clip
    steered: set[str]
    outcome: str = ""


class Performer(SkillStream):
    """The newest command has the body."""

    def __init__(
        self, model: TrackerModel, library: SkillLibrary | None, settings: TrackerSettings
    ) -> None:
        steering = Steering(library.controls if library else {})
        super().__init__(model, "odometry" if settings.odometry else "heading", steering)
        self._table_m = settings.table_m
        self._repertoire = library and Repertoire(model, library, settings, self.encode)
        self._show: Show | None = None
        self._settling: Source | None = None  # a stand that nobody asked for, on the way to rest
        self._still_ticks = 0

    @property
    def repertoire(self) -> Repertoire:
        if not self._repertoire:
            raise MotionError("there is no skill library; name one with the parameter library")
        return self._repertoire

    def perform(self, choreography: Choreography) -> Show:
        """Begin at the next tick."""
        cues = choreography.cues
        for cue in cues:
            self.steering.check(cue.steer)
        self.repertoire.prepare(choreography)
        self._end_show(_REPLACED)
        has_end = self.repertoire.has_end(cues[-1].skill)
        seconds = choreography.seconds or (math.inf if has_end else cues[-1].at_s + LOOP_S)
        steered = {name for cue in cues for name in cue.steer}
        self._show = Show(deque(cues), self._state.stamp_ns, seconds, steered)
        return self._show

    def drive(self, velocity: Floats) -> None:
        """Walk at a velocity for the next half second. Arms that IK has placed stay there."""
        if not (self.source and self.source.takes_velocity):
            if not velocity.any() or self._is_blocked(velocity[:2]):
                return
            self._end_show(_REPLACED)
            self.switch(Driving(self.repertoire.library.gaits, self.source), self._state)
        assert isinstance(self.source, Driving | ForeignSource)
        self.source.command(velocity, self._state.stamp_ns)

    def follow_plan(self, name: str, skills: Floats, stamp_ns: int, *, is_first: bool) -> None:
        """Skills for the ticks after `stamp_ns`. Later plans only continue the first."""
        if is_first:
            loop = self.repertoire.library.loops.get(name)
            travel_m_s = loop.travel_m_s if loop else _ON_THE_SPOT
            self._begin(Planned(name, travel_m_s, skills, stamp_ns + g1.TICK_NS))
            self._end_show(_REPLACED)
        if not isinstance(self.source, Planned):
            raise MotionError(f"{_REPLACED}, the plan came too late, or a table is near")
        self.source.replace(skills, stamp_ns + g1.TICK_NS)

    def steer(self, amounts: Mapping[str, float], *, release: bool) -> None:
        self.steering.check(amounts)
        if any(amounts.values()) and self._is_blocked(self.travel_m_s):
            raise MotionError(TOO_NEAR)
        if release:
            self.steering.release()
        self.steering.set(amounts)

    def stop(self, outcome: str = "cancelled") -> None:
        self._end_show(outcome)
        if self.source and self.source is not self._settling:
            self._settle()

    def step(self, state: RobotState, *, in_control: bool) -> JointCommand:
        self._state = state
        if in_control:
            self._take_commands()
            self._end_what_is_over()
        else:
            self._end_show("the supervisor took over; see why with: mpact status")
        return super().step(state, in_control=in_control)

    def _take_commands(self) -> None:
        if np.count_nonzero(self._state.remote_sticks) and self._repertoire:
            self.drive(velocity_of_sticks(self._state.remote_sticks))
        if show := self._show:
            try:
                self._take_cues(show, (self._state.stamp_ns - show.start_ns) / 1e9)
            except MotionError as error:
                self.stop(str(error))
        if self.steering.is_active and not self.source:
            self._settle()

    def _take_cues(self, show: Show, time_s: float) -> None:
        while show.cues and show.cues[0].at_s < time_s:
            cue = show.cues.popleft()
            if cue.skill:
                source = self.repertoire.source(cue, self._state, self.source, self._unsteered)
                self._begin(source, cue.transition_s)
            self.steering.set(cue.steer)
        if time_s > show.seconds:
            self.stop(FINISHED)

    def _end_what_is_over(self) -> None:
        if not (source := self.source):
            return
        is_still = source.name == STAND and not self.steering.is_active
        self._still_ticks = self._still_ticks + 1 if is_still and not self._fading else 0
        if not is_still and self._is_blocked(source.travel_m_s):
            self.steering.release()
            self.stop(TOO_NEAR)
        elif source.is_over:
            self._settle()
            if self._show and not self._show.cues and self._show.seconds == math.inf:
                self._end_show(FINISHED)
        elif source is self._settling and self._still_ticks >= _SETTLING_TICKS:
            self.return_to_reference(self._state)

    def _begin(self, source: Source, transition_s: float = 0.0) -> None:
        """A named skill brings its own arms, unless they might hit the table on their way down."""
        if source.name != STAND and self._is_blocked(source.travel_m_s):
            raise MotionError(TOO_NEAR)
        if not self._is_blocked(_ON_THE_SPOT):
            self.reference.lower_arms(self._state.stamp_ns, _LOWERING_RAD_S)
        self.switch(source, self._state, transition_s)

    def _settle(self) -> None:
        self._settling = Looping(self.repertoire.library.loops[STAND], None, self.skill)
        self.switch(self._settling, self._state)

    def _end_show(self, outcome: str) -> None:
        if show := self._show:
            show.outcome, self._show = outcome, None
            self.steering.set(dict.fromkeys(show.steered, 0.0))

    def _is_blocked(self, travel_m_s: Floats) -> bool:
        return is_too_near(self._table_m, self._state, travel_m_s)


def node_controller(model: TrackerModel, settings: TrackerSettings) -> Controller:
    if settings.control == "arms":
        return Controller(model)
    folder = Path(settings.library)
    has_library = settings.library and model.can_use(folder, "library", folder == SHIPPED_LIBRARY)
    return Performer(model, SkillLibrary.load(model, folder) if has_library else None, settings)
