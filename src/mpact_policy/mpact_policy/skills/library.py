"""The skill library: named loops of encoded skills, a grid of gaits, and the steering controls."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.bundle import Bundle
from mpact_policy.model import TrackerModel
from mpact_policy.observation import WINDOW_FRAMES
from mpact_policy.settings import SHIPPED_LIBRARY

STAND = "stand"

_FOOT_GAP_PER_UNIT_M = 0.005  # feet this far out of step cost as much as a unit of skill


def sample_loop(rows: Floats, phase: float) -> Floats:
    """Interpolate rows that go once round as the phase goes from 0 to 1."""
    row, share = divmod(phase * len(rows), 1)
    before, after = rows[int(row) % len(rows)], rows[int(row + 1) % len(rows)]
    between: Floats = (1 - share) * before + share * after
    return between


@dataclass(frozen=True)
class Loop:
    """One period of a cyclic motion. All gaits put the left foot down at the same phase."""

    name: str
    skills: Floats  # (ticks, 64)
    foot_heights_m: Floats  # (ticks, 2)
    is_gait: bool
    travel_m_s: Floats  # forward and left, on average

    def feet_ahead_m(self, phase: float) -> Floats:
        """The feet's heights over the next ten ticks from a phase."""
        ahead_m: Floats = self._feet_ahead_m[round(phase * len(self.skills)) % len(self.skills)]
        return ahead_m

    def entry_phase(self, skill: Floats, feet_ahead_m: Floats | None) -> float:
        """Come in where the same foot is about to lift, and then where the pose is near."""
        cost = np.linalg.norm(self.skills - skill, axis=1)
        if feet_ahead_m is not None:
            gaps_m = self._feet_ahead_m - feet_ahead_m
            cost += np.sqrt((gaps_m**2).mean(axis=(1, 2))) / _FOOT_GAP_PER_UNIT_M
        return float(cost.argmin() / len(self.skills))

    @cached_property
    def _feet_ahead_m(self) -> Floats:
        """(ticks, 10, 2)"""
        rows = np.arange(len(self.skills))[:, None] + np.arange(WINDOW_FRAMES)
        return self.foot_heights_m.take(rows, axis=0, mode="wrap")


@dataclass(frozen=True)
class GaitGrid:
    """One period of a gait at each velocity of a grid."""

    axes: list[Floats]  # forward and left in m/s, and turning in rad/s
    skills: Floats  # (forward, left, turning, phases, 64)
    period_ticks: Floats  # by forward speed

    def at(self, velocity: Floats, phase: float) -> tuple[Floats, float]:
        """The skill for any velocity inside the grid, and the gait's period in ticks."""
        skills = self.skills
        for axis, value in zip(self.axes, velocity, strict=True):
            place = float(np.interp(value, axis, np.arange(len(axis))))
            below = min(int(place), len(axis) - 2)
            skills = skills[below] + (place - below) * (skills[below + 1] - skills[below])
        return sample_loop(skills, phase), float(
            np.interp(velocity[0], self.axes[0], self.period_ticks)
        )


@dataclass(frozen=True)
class Control:
    """A direction in skill space, and the amounts of it that were run without a fault."""

    direction: Floats
    lowest: float
    highest: float


@dataclass(frozen=True)
class SkillLibrary:
    """All that a library bundle holds."""

    loops: dict[str, Loop]
    gaits: GaitGrid
    controls: dict[str, Control]

    @classmethod
    def load(cls, model: TrackerModel, folder: Path = SHIPPED_LIBRARY) -> "SkillLibrary":
        """Open a library, which must have been made for the model's encoder."""
        bundle = Bundle.load(folder, "library")
        model.require_own_skills(bundle)
        arrays = {name: values.astype(np.float32) for name, values in bundle.arrays().items()}
        loops = {
            name: Loop(
                name,
                arrays[f"skills/{name}"],
                arrays[f"feet/{name}"],
                loop["is_gait"],
                np.array(loop["travel_m_s"]),
            )
            for name, loop in bundle["loops"].items()
        }
        axes = [np.array(axis) for axis in bundle["gait_axes"]]
        controls = {
            name: Control(arrays[f"controls/{name}"], *amounts)
            for name, amounts in bundle["controls"].items()
        }
        return cls(loops, GaitGrid(axes, arrays["gaits"], arrays["gait_period_ticks"]), controls)
