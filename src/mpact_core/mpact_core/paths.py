"""Timed joint paths for one arm and its fingers, sampled at the control rate."""

from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats

MAX_ARM_SPEED_RAD_S = 3.0  # no planner may exceed this, and the reference refuses a faster path
MAX_FINGER_SPEED_RAD_S = 3.0  # just under the URDF's limit for the slowest finger joint
MAX_PATH_S = 60.0
BRAKING_NS = 240_000_000
SETTLING_NS = 100_000_000  # how long after its path the real arm has come to rest


@dataclass(frozen=True)
class ArmPath:
    """One arm's and its fingers' joints at every tick."""

    side: g1.Side
    joint_rad: Floats  # (ticks + 1, 14) in the order of g1.limb_indices; row 0 is the present pose

    @property
    def duration_ns(self) -> int:
        """From the first row to the last."""
        return (len(self.joint_rad) - 1) * g1.TICK_NS


def minimum_jerk(ticks: int) -> Floats:
    """Progress from 0 to 1 at `ticks + 1` samples, at rest and unaccelerated at both ends."""
    time = np.linspace(0.0, 1.0, ticks + 1)
    return time**3 * (10 - 15 * time + 6 * time**2)
