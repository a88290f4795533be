"""The guard against a floor that is steeper than the tracker has been shown to manage."""

import math
from collections.abc import Iterator

import numpy as np

from mpact_core.arrays import Floats
from mpact_policy.odometry import Footing
from mpact_safety.findings import Finding

# Soles that step can read 4 degrees high, and those of a robot that stands under 2.
_STEEPEST_DEG, _STEEPEST_STANDING_DEG, _STANDING_S = 9.0, 7.0, 0.5
_LOADED_SHARE = 0.25  # of the robot's weight
_LYING_STILL_RAD = 0.012  # in a tick; a foot that lands or rolls off its toes turns faster
_ALIKE_RAD = 0.07  # planted soles that differ by more are not flat on the floor
_SHARE_OF_A_TICK = 0.06


class SlopeGuard:
    """Feels the floor through each sole that lies still under load.

    Both feet must find it steep, so one on a cable or a threshold raises nothing.
    """

    def __init__(self) -> None:
        self._last_lean: Floats = np.zeros((2, 2))  # by foot, the level part of its sole's normal
        self._floor_lean = np.zeros((2, 2))

    def check(self, footing: Footing, *, engaged: bool) -> Iterator[Finding]:
        """Call every tick. Until the robot balances by itself, its feet say nothing."""
        lean = footing.sole_normals[:, :2]
        is_on_edge = footing.planted_s > 0 and math.dist(*lean) > _ALIKE_RAD
        for foot, load in enumerate(footing.foot_loads):
            is_still = math.dist(lean[foot], self._last_lean[foot]) < _LYING_STILL_RAD
            if not engaged:
                self._floor_lean[foot] = 0
            elif load > _LOADED_SHARE and is_still and not is_on_edge:
                self._floor_lean[foot] += _SHARE_OF_A_TICK * (lean[foot] - self._floor_lean[foot])
        self._last_lean = lean
        left, right = self._floor_lean
        # A floor tilts both soles alike. A dancer's rest on their edges, and disagree.
        shared_lean = (math.hypot(*(left + right)) - math.dist(left, right)) / 2
        limit_deg = _STEEPEST_STANDING_DEG if footing.planted_s > _STANDING_S else _STEEPEST_DEG
        if (slope_deg := math.degrees(math.asin(min(shared_lean, 1.0)))) > limit_deg:
            yield Finding("steep_slope", "slope", slope_deg, limit_deg, "degrees")
