"""Walking in arms mode, where Unitree's controller moves the legs and is given a velocity."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_policy.skills.driving import COMMAND_LIFETIME_NS

_MAX_SPEEDING_UP = np.array([1.5, 1.0, 3.0]) * g1.TICK_S  # m/s, m/s and rad/s in a tick
_SETTLING_NS = 1_000_000_000  # the steps that it still takes after a velocity of zero


class FactoryWalk:
    """Holds a commanded velocity for as long as `Driving` would. It speeds up gently."""

    def __init__(self) -> None:
        self.velocity: Floats = np.zeros(3)  # forward and left in m/s, and turning in rad/s
        self.is_moving = False
        self._wanted: Floats = np.zeros(3)
        self._wanted_ns = self._still_ns = 0

    def command(self, velocity: Floats, stamp_ns: int) -> None:
        """Walk like this for the next half second."""
        self._wanted, self._wanted_ns = velocity, stamp_ns

    def stop(self) -> None:
        """Ask for no more motion."""
        self._wanted = np.zeros(3)

    def advance(self, stamp_ns: int) -> None:
        """Bring `velocity` and `is_moving` up to this tick."""
        if stamp_ns - self._wanted_ns > COMMAND_LIFETIME_NS:
            self.stop()
        self.velocity = self._wanted.clip(
            np.minimum(self.velocity, 0) - _MAX_SPEEDING_UP,
            np.maximum(self.velocity, 0) + _MAX_SPEEDING_UP,
        )
        if self.velocity.any():
            self._still_ns = stamp_ns + _SETTLING_NS
        self.is_moving = stamp_ns < self._still_ns
