"""Sources: things that give the tracker one skill a tick."""

from abc import ABC, abstractmethod
from copy import copy

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import RobotState
from mpact_policy.skills.library import Loop, sample_loop

_HAND_OVER_TICKS = 4


class Source(ABC):
    """Gives one skill a tick, and says what a switch to or from it needs to know."""

    name = ""
    is_over = is_gait = takes_velocity = False
    travel_m_s: Floats = np.zeros(2)  # forward and left, as far as it is known beforehand
    gait_phase: float | None = None  # from 0 to 1; all gaits lift the left foot at the same one
    feet_ahead_m: Floats | None = None  # the feet's heights over the next ten ticks

    @abstractmethod
    def next(self, state: RobotState) -> Floats:
        """This tick's skill."""

    def first_skill(self, state: RobotState) -> Floats:
        """What `next` would give, without moving on."""
        return copy(self).next(state)

    def come_in(self, before: "Source | None", skill: Floats) -> None:  # noqa: B027
        """Get ready to follow the source `before`, while the tracker is given `skill`."""

    def keep_step(self, gait_phase: float) -> None:
        """For a gait: go on from this phase."""
        self.gait_phase = gait_phase


class Constant(Source):
    """One skill, for ever."""

    def __init__(self, skill: Floats) -> None:
        self.skill = skill

    def next(self, state: RobotState) -> Floats:
        """The skill."""
        return self.skill


class Looping(Source):
    """A library loop, or a mix of two in which `other` has the share `weight`."""

    def __init__(self, loop: Loop, other: Loop | None = None, weight: float = 0.0) -> None:
        self._loops = [loop, other] if other else [loop]
        self._weights = np.array([1 - weight, weight] if other else [1.0])
        self._main = int(self._weights.argmax())
        self.name = "+".join(part.name for part in self._loops)
        self.travel_m_s = self._weights @ [part.travel_m_s for part in self._loops]
        self._phases = [0.0] * len(self._loops)
        self._period_ticks = [float(len(part.skills)) for part in self._loops]
        self.is_gait = all(part.is_gait for part in self._loops)
        if self.is_gait and other:  # two gaits must keep step
            self._period_ticks = [float(self._weights @ self._period_ticks)] * 2

    @property
    def phase(self) -> float:
        """How far round its main loop it is, from 0 to 1."""
        return self._phases[self._main]

    def come_in(self, before: Source | None, skill: Floats) -> None:
        """In step with a gait, or else where the same foot is about to lift."""
        gait_phase = before.gait_phase if before else None
        feet_m = before.feet_ahead_m if before else np.zeros(2)
        self._phases = [
            gait_phase
            if part.is_gait and gait_phase is not None
            else part.entry_phase(skill, feet_m)
            for part in self._loops
        ]
        if self.is_gait:
            self.keep_step(self._phases[0])

    def keep_step(self, gait_phase: float) -> None:
        """Both of a mix go on from this phase."""
        self.gait_phase, self._phases = gait_phase, [gait_phase] * len(self._loops)

    def next(self, state: RobotState) -> Floats:
        """The loops' skills at their phases, which then move on."""
        parts = [
            sample_loop(loop.skills, phase)
            for loop, phase in zip(self._loops, self._phases, strict=True)
        ]
        self._phases = [
            (phase + 1 / ticks) % 1
            for phase, ticks in zip(self._phases, self._period_ticks, strict=True)
        ]
        loop = self._loops[self._main]
        self.gait_phase = self.phase if loop.is_gait else None
        self.feet_ahead_m = loop.feet_ahead_m(self.phase)
        skill: Floats = self._weights.dot(parts) if len(parts) > 1 else parts[0]
        return skill


class Planned(Source):
    """Skills from a planner, which must send more before they run out."""

    def __init__(self, name: str, travel_m_s: Floats, skills: Floats, first_ns: int) -> None:
        self.name, self.travel_m_s = name, travel_m_s
        self._skills, self._first_ns = skills, first_ns

    def replace(self, skills: Floats, first_ns: int) -> None:
        """The new plan takes over from the old within a few ticks."""
        old = self._skills.take(self._row(first_ns) + np.arange(len(skills)), axis=0, mode="clip")
        shares = np.minimum(1, np.arange(1, len(skills) + 1) / _HAND_OVER_TICKS)[:, None]
        self._skills, self._first_ns = old + shares * (skills - old), first_ns

    def next(self, state: RobotState) -> Floats:
        """The skill that was planned for this tick."""
        row = self._row(state.stamp_ns)
        self.is_over = row >= len(self._skills) - 1
        skill: Floats = self._skills[min(max(row, 0), len(self._skills) - 1)]
        return skill

    def _row(self, stamp_ns: int) -> int:
        return (stamp_ns - self._first_ns) // g1.TICK_NS
