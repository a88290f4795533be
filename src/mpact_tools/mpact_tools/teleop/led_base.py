"""The robot's base as an operator leads it: its velocity and its height."""

import math

import numpy as np

from mpact_core.arrays import Floats
from mpact_tools.teleop.wishes import BaseWish

_TOP_VELOCITY = np.array([0.4, 0.2, 0.6])  # forward and left in m/s, and turning in rad/s
_RISING_M_S = 0.06
_LEASH_M = 0.06  # the height that is asked for stays this near to the pelvis
_SETTLING_S = 0.5  # for which the halt is repeated


class LedBase:
    """`velocity` and `height_m` are what to stream, or None."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Ask for nothing any more."""
        self.wish = BaseWish()
        self.velocity: Floats | None = None
        self.height_m: float | None = None
        self._walked_s = self._rose_s = -math.inf
        self._rise_began_m: float | None = None

    def advance(self, pelvis_m: float, now_s: float) -> None:
        """Bring both up to date with the wish. `pelvis_m` is the measured height."""
        if any(self.wish.walk):
            self._walked_s = now_s
        is_walking = now_s < self._walked_s + _SETTLING_S
        self.velocity = _TOP_VELOCITY * self.wish.walk if is_walking else None

        if self.wish.rise:
            if self._rise_began_m is None or self.height_m is None:
                self._rise_began_m = self.height_m = pelvis_m
                self._rose_s = now_s
            wanted_m = self.height_m + self.wish.rise * _RISING_M_S * (now_s - self._rose_s)
            self.height_m = float(np.clip(wanted_m, pelvis_m - _LEASH_M, pelvis_m + _LEASH_M))
            self._rose_s = now_s
        elif self._rise_began_m is not None and self.height_m is not None:
            # The pelvis lags, and should stay where it has got to.
            self.height_m = float(np.median([self._rise_began_m, pelvis_m, self.height_m]))
            self._rise_began_m = None
        elif now_s > self._rose_s + _SETTLING_S:
            self.height_m = None
