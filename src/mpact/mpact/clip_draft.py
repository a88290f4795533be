"""A clip in rehearsal: the repairs that it has had, and the next one to try."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.motion import POSITION, RATE_HZ, MotionClip
from mpact_data.motions import repairs
from mpact_data.motions.arm_clearance import with_arms_clear
from mpact_data.motions.editing import Change
from mpact_policy.skills.clips import (
    LEAD_IN_TICKS,
    MAX_CLIP_S,
    MAX_SENT_S,
    MAX_SPEED_M_S,
)

# Each failure eases the motion before it by one more level: its share of full speed, and of size.
_SPEEDS, _SIZES = (1.0, 0.85, 0.8, 0.75), (1.0, 1.0, 0.75, 0.5)
_BEFORE_TICKS, _AFTER_TICKS = round(2.5 * RATE_HZ), RATE_HZ // 2
_RAMP_TICKS = 12
_LEISURES = (1.0, 1.8)  # how long the run-up and the run-out take, at first and after a failure
_NEAR_AN_END_TICKS = RATE_HZ
_NOTICEABLE_RAD = 0.03


class ClipDraft:
    """A clip on its way to being playable: mended once, and eased further after each failure."""

    def __init__(
        self, clip: MotionClip, start_s: float, hands: g1.Hands, *, loops: bool = False
    ) -> None:
        if clip.duration_s > MAX_CLIP_S:
            raise InputError(
                f"the motion {clip.name} is longer than {MAX_CLIP_S:g} s; play a part of it, as "
                f"with --start {start_s:g} --end {start_s + MAX_CLIP_S:g}"
            )
        self.name, self._original, self._start_s, self._hands = clip.name, clip, start_s, hands
        self._qpos, self._mends = repairs.mended(clip, start_s)
        self._levels = np.zeros(len(self._qpos), int)
        self._leisures, self._loops = list(_LEISURES), loops
        self._failures: list[tuple[float, str]] = []
        # The speed that keeps the pelvis under the limit of a clip, with room for the ramps.
        pace_m_s = np.linalg.norm(np.gradient(self._qpos[:, POSITION], axis=0), axis=1) * RATE_HZ
        self._fastest = 1 / np.maximum(1, pace_m_s / (0.95 * MAX_SPEED_M_S))
        self._build()

    @property
    def is_eased(self) -> bool:
        """Whether any of it is slower than it came."""
        return bool((self._speed < 1).any())

    @property
    def first_failure(self) -> tuple[float, str]:
        """The time in its file, and the cause, before anything was eased."""
        return self._failures[0]

    def ease(self, played_s: float, cause: str) -> bool:
        """Make the motion before a failure easier, at this time after its cue.

        Returns False if it is as easy there as it gets.
        """
        tick = round(played_s * RATE_HZ) - LEAD_IN_TICKS - self._run_up_ticks
        frame = round(self._frames[np.clip(tick, 0, len(self._frames) - 1)])
        self._failures.append((self._start_s + frame / RATE_HZ, cause))
        is_in_run_up = self._run_up_ticks and tick < _NEAR_AN_END_TICKS
        is_in_run_out = self._run_out_ticks and tick >= len(self._frames)
        if (is_in_run_up or is_in_run_out) and len(self._leisures) > 1:
            self._leisures.pop(0)
        else:
            level = self._levels[frame] + 1
            if level >= len(_SPEEDS):
                return False
            window = self._levels[max(0, frame - _BEFORE_TICKS) : frame + _AFTER_TICKS]
            window[:] = np.maximum(window, level)
        self._build()
        return self.clip.duration_s <= MAX_SENT_S

    def unaltered(self) -> MotionClip:
        """Mended, and from a stand to a stand, but nowhere eased: what a tracker should learn."""
        qpos = with_arms_clear(repairs.with_run_up_and_out(self._qpos)[0], self._hands)
        return replace(self._original, qpos=qpos)

    def changes(self) -> list[Change]:
        """All that was done to it, in the order of its times."""
        name, start_s = self.name, self._start_s
        end_s, changes = start_s + self._original.duration_s, list(self._mends)
        if moved := repairs.changes_at(self._arms_rad > _NOTICEABLE_RAD, name, start_s, ""):
            what = f"moved the arms clear of the body, by up to {self._arms_rad.max():.2f} rad"
            changes.append(Change(name, moved[0].from_s, moved[-1].to_s, what))
        for ticks, at_s, what in (
            (self._run_up_ticks, start_s, "before it, to get into it from a stand"),
            (self._run_out_ticks, end_s, "after it, to come to a stand"),
        ):
            if ticks:
                changes.append(Change(name, at_s, at_s, f"added {ticks / RATE_HZ:.1f} s {what}"))
        for change in repairs.changes_at(self._speed < 1, name, start_s, ""):
            first, last = (round((t - start_s) * RATE_HZ) for t in (change.from_s, change.to_s))
            what = f"slowed to {self._speed[first : last + 1].min():.0%}"
            if (size := self._size[first : last + 1].min()) < 1:
                what += f", with steps and leaps at {size:.0%} of their size"
            causes = [
                f"at {at_s:.1f} s {cause}"
                for at_s, cause in self._failures
                if change.from_s <= at_s <= change.to_s + g1.TICK_S
            ]
            why = causes[0] if causes else f"it exceeds {MAX_SPEED_M_S:g} m/s"
            changes.append(replace(change, what=f"{what}, since {why}"))
        return sorted(changes, key=lambda change: change.from_s)

    def _build(self) -> None:
        self._speed = _ramped(np.minimum(np.take(_SPEEDS, self._levels), self._fastest))
        self._size = _ramped(np.take(_SIZES, self._levels))
        qpos = repairs.toned_down(self._qpos, self._size) if self._size.min() < 1 else self._qpos
        qpos, self._frames = repairs.slowed(qpos, self._speed)
        self._run_up_ticks = self._run_out_ticks = 0
        if not self._loops:
            qpos, self._run_up_ticks, self._run_out_ticks = repairs.with_run_up_and_out(
                qpos, self._leisures[0]
            )
        cleared = with_arms_clear(qpos, self._hands)
        arms_rad = np.abs(cleared - qpos).max(axis=1)[self._run_up_ticks :][: len(self._frames)]
        self._arms_rad = np.interp(np.arange(len(self._qpos)), self._frames, arms_rad)
        self.clip = replace(self._original, qpos=cleared)


def _ramped(share: Floats) -> Floats:
    """Shares of at most 1, with ramps that lie outside each dip."""
    widened = maximum_filter1d(1 - share, 4 * _RAMP_TICKS + 1)
    ramped: Floats = 1 - gaussian_filter1d(widened, _RAMP_TICKS, truncate=2)
    return ramped
