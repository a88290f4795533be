"""Sources: things that give the tracker one skill a tick."""

from abc import ABC, abstractmethod
from copy import copy

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.paths import minimum_jerk
from mpact_core.state import RobotState
from mpact_policy.skills.library import Loop, sample_loop

_HAND_OVER_TICKS = 4


class Source(ABC):
    name = ""
    is_over = is_gait = takes_velocity = False
    travel_m_s: Floats = np.zeros(2)  # forward and left, as far as it is known beforehand
    gait_phase: float | None = None
    feet_ahead_m: Floats | None = None

    @abstractmethod
    def next(self, state: RobotState) -> Floats: ...

    def first_skill(self, state: RobotState) -> Floats:
        """What `next` would give, without moving on."""
        return copy(self).next(state)


class Held(Source):
    def __init__(self, skill: Floats) -> None:
        self._skill = skill

    def next(self, state: RobotState) -> Floats:
        return self._skill


class Looping(Source):
    """A library loop, or a mix of two. It comes in at the phase that suits what went before."""

    def __init__(
        self,
        loop: Loop,
        before: Source | None,
        skill: Floats,
        other: Loop | None = None,
        weight: float = 0.0,
    ) -> None:
        self._loops = [loop, other] if other else [loop]
        self._weights = np.array([1 - weight, weight] if other else [1.0])
        self._main = int(self._weights.argmax())
        self.name = "+".join(part.name for part in self._loops)
        self.travel_m_s = self._weights @ [part.travel_m_s for part in self._loops]
        gait_phase, feet_m = (
            (before.gait_phase, before.feet_ahead_m) if before else (None, np.zeros(2))
        )
        self._phases = [
            gait_phase
            if part.is_gait and gait_phase is not None
            else part.entry_phase(skill, feet_m)
            for part in self._loops
        ]
        self._period_ticks = [float(len(part.skills)) for part in self._loops]
        self.is_gait = all(part.is_gait for part in self._loops)
        if self.is_gait and other:  # two gaits must keep step
            self._phases[1] = self._phases[0]
            self._period_ticks = [float(self._weights @ self._period_ticks)] * 2

    def next(self, state: RobotState) -> Floats:
        parts = [
            sample_loop(loop.skills, phase)
            for loop, phase in zip(self._loops, self._phases, strict=True)
        ]
        self._phases = [
            (phase + 1 / ticks) % 1
            for phase, ticks in zip(self._phases, self._period_ticks, strict=True)
        ]
        loop, phase = self._loops[self._main], self._phases[self._main]
        self.phase: float = phase
        self.gait_phase, self.feet_ahead_m = (
            phase if loop.is_gait else None,
            loop.feet_ahead_m(phase),
        )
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
        row = self._row(state.stamp_ns)
        self.is_over = row >= len(self._skills) - 1
        skill: Floats = self._skills[min(max(row, 0), len(self._skills) - 1)]
        return skill

    def _row(self, stamp_ns: int) -> int:
        return (stamp_ns - self._first_ns) // g1.TICK_NS


class Fading:
    """The source before, which runs on while it gives way. It may still be fading in itself."""

    def __init__(self, before: Source, earlier: "Fading | None", seconds: float) -> None:
        self._before, self._earlier = before, earlier
        self._shares = list(minimum_jerk(max(2, round(seconds / g1.TICK_S)))[:0:-1])
        if earlier and earlier._earlier:  # a flood of switches must not pile up
            earlier._earlier = None

    @property
    def is_over(self) -> bool:
        return not self._shares

    def blend(self, state: RobotState, skill: Floats) -> Floats:
        old = self._before.next(state)
        if self._earlier and not self._earlier.is_over:
            old = self._earlier.blend(state, old)
        blended: Floats = old + self._shares.pop() * (skill - old)
        return blended
