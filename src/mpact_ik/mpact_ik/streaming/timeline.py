"""What one streamed quantity should be at any time, from single targets and from timed chunks."""

from collections import deque

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.targets import HOLD_AFTER_S, SILENCE_S

_BLEND_S = 0.2
_SPEED_BASE_S = 0.03  # a speed is measured over at least this long, so jitter counts for little
_FORESIGHT_S = 0.025  # how long a target is expected to move on, after the next is due
_MOST_SPEEDING_UP = 3.0  # from one target to the next; more is a jump
_MISSED_PERIODS = 2.0  # after so many without a target, it is taken to have stopped
_REMEMBERED_TARGETS = 32


class Timeline:
    """Values at some times, with straight lines between them. Times are the robot's, in seconds."""

    def __init__(self, *, is_quaternion: bool = False) -> None:
        self.end_s = -np.inf  # the time of the last target that was given
        self._is_quaternion = is_quaternion
        self._times_s: Floats = np.empty(0)
        self._values: Floats = np.empty(0)
        self._singles = deque[tuple[float, Floats]](maxlen=_REMEMBERED_TARGETS)
        self._guess_ends_s = np.inf

    def set_now(self, value: Floats, now_s: float) -> None:
        """Replace all by one target, which is expected to move on as the last few have."""
        value = self._without_flips(value[None], now_s)[0]
        if self._singles and now_s - self._singles[-1][0] > SILENCE_S:
            self._singles.clear()
        self._singles.append((now_s, value))
        speed, period_s = self._steady_speed()
        self._times_s = np.array([now_s, now_s + period_s + _FORESIGHT_S])
        self._values = np.array([value, value + speed * (period_s + _FORESIGHT_S)])
        self.end_s, self._guess_ends_s = now_s, now_s + _MISSED_PERIODS * period_s

    def set_chunk(self, times_s: Floats, values: Floats, now_s: float) -> None:
        """Follow timed targets from their start or from now, fading in over those before them."""
        values = self._without_flips(values, times_s[0])
        begin_s = max(times_s[0], now_s)
        # Across a longer gap, a fade would keep the old target alive until the new ones begin.
        if begin_s < self.end_s + HOLD_AFTER_S:
            fading_s = np.linspace(begin_s, min(begin_s + _BLEND_S, times_s[-1]), 6)
            before_s = self._times_s[(now_s < self._times_s) & (self._times_s < begin_s)]
            all_s = np.unique([now_s, *before_s, *fading_s, *times_s[times_s > begin_s]])
            share = np.interp(all_s, fading_s[[0, -1]], [0.0, 1.0])[:, None]
            old, new = self.at(all_s, now_s), _interpolate(all_s, times_s, values)
            times_s, values = all_s, old + share * (new - old)
        self._times_s, self._values = times_s, values
        self.end_s, self._guess_ends_s = float(times_s[-1]), np.inf
        self._singles.clear()

    def at(self, times_s: Floats, now_s: float) -> Floats:
        """(times, size): the values, as far as is known now. Quaternions are not normalised."""
        if now_s > self._guess_ends_s:
            times_s = np.minimum(times_s, self.end_s)
        return _interpolate(times_s, self._times_s, self._values)

    def has_begun(self, by_s: float) -> bool:
        """Whether any target is meant for that time or before it."""
        return bool(len(self._times_s) and self._times_s[0] <= by_s)

    def _steady_speed(self) -> tuple[Floats, float]:
        """The last speed, as far as the one before bears it out; and how long it lasted."""
        spaced = [self._singles[-1]]
        for single in reversed(self._singles):
            if spaced[-1][0] - single[0] >= _SPEED_BASE_S and len(spaced) < 3:
                spaced.append(single)
        if len(spaced) < 3:
            return np.zeros_like(spaced[0][1]), 0.0
        times_s, values = (np.array(column) for column in zip(*spaced, strict=True))
        speeds = np.diff(values, axis=0) / np.diff(times_s)[:, None]
        steady = np.median([speeds[0], _MOST_SPEEDING_UP * speeds[1], 0 * speeds[0]], axis=0)
        return steady, float(times_s[0] - times_s[1])

    def _without_flips(self, values: Floats, from_s: float) -> Floats:
        """Of a rotation's two quaternions, each row gets the one nearer to the row before."""
        if not self._is_quaternion:
            return values
        values = values / np.linalg.norm(values, axis=1, keepdims=True)
        first = self.at(np.array([from_s]), from_s) if len(self._times_s) else values[:1]
        agreement = (np.concatenate([first, values[:-1]]) * values).sum(axis=1)
        steady: Floats = values * np.where(agreement < 0, -1, 1).cumprod()[:, None]
        return steady


def _interpolate(at_s: Floats, times_s: Floats, values: Floats) -> Floats:
    place = np.interp(at_s, times_s, np.arange(len(times_s)))
    before = place.astype(int)
    after = np.minimum(before + 1, len(times_s) - 1)
    between: Floats = values[before] + (place - before)[:, None] * (values[after] - values[before])
    return between
