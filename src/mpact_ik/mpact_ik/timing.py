"""Timing the legs of a path, and letting one flow into the next.

A leg speeds up, cruises and slows down. The next leg is added to it, beginning while it slows, so
the arm rounds the corner between them without a stop. Rows are ticks, and columns a limb's joints.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.interpolate import CubicSpline

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.paths import MAX_FINGER_SPEED_RAD_S
from mpact_ik.settings import IkSettings

ARM, FINGERS = slice(0, 7), slice(7, 14)  # of a limb's joints

_RAMP_SHARE = 0.625  # of the acceleration's limit; at a corner, two ramps add up
_HEADROOM = 0.98  # a curve through waypoints is a little faster than its chords


class Timing:
    """Times legs within the speed limits of `settings`, or a share of them."""

    def __init__(self, settings: IkSettings, share: float = 1.0) -> None:
        self.pace = pace = min(settings.arm_speed, share)
        top_speeds_rad_s = [settings.joint_speed_rad_s * pace, MAX_FINGER_SPEED_RAD_S * pace]
        self._step_rad = np.repeat(top_speeds_rad_s, 7) * g1.TICK_S
        self._hand_step_m = settings.hand_speed_m_s * pace * g1.TICK_S
        self._step_change_rad = settings.joint_acceleration_rad_s2 * (pace * g1.TICK_S) ** 2
        # The acceleration is half a sine, whose peak is pi / 2 times its mean.
        mean_change_rad = _RAMP_SHARE * self._step_change_rad / (math.pi / 2)
        self.ramp_ticks = math.ceil(self._step_rad[0] / mean_change_rad)

    def leg(self, waypoints_rad: Floats, wrists_m: Floats, least_ticks: int = 0) -> Floats:
        """From rest to rest through the waypoints, as fast as the limits and `least_ticks` allow.

        `wrists_m` is where the wrist is at each waypoint.
        """
        joint_ticks = np.abs(np.diff(waypoints_rad, axis=0) / self._step_rad).max(axis=1)
        hand_ticks = np.linalg.norm(np.diff(wrists_m, axis=0), axis=1) / self._hand_step_m
        # The slowest stretch sets the speed: one that varied would cost acceleration.
        stretches = len(waypoints_rad) - 1
        cruise_ticks = stretches * max(joint_ticks.max(), hand_ticks.max()) / _HEADROOM
        curve = CubicSpline(np.linspace(0, 1, stretches + 1), waypoints_rad)
        bounds_rad = waypoints_rad.min(axis=0), waypoints_rad.max(axis=0)  # a spline overshoots
        ticks = max(least_ticks, math.ceil(cruise_ticks) + self.ramp_ticks)
        while True:
            # Time to spare goes into gentler ramps.
            ramp_ticks = max(self.ramp_ticks, min(ticks // 2, ticks - math.ceil(cruise_ticks)))
            leg_rad: Floats = curve(_progress(ticks, ramp_ticks)).clip(*bounds_rad)
            if self.is_within_limits(leg_rad):
                return leg_rad
            ticks, cruise_ticks = math.ceil(1.1 * ticks), 1.1 * cruise_ticks

    def joined(
        self, path_rad: Floats, leg_rad: Floats, is_allowed: Callable[[Floats], bool]
    ) -> Floats:
        """The path and then the leg, overlapping for as long as every pose there is allowed."""
        longest = min(self.ramp_ticks, len(path_rad) - 1, len(leg_rad) - 1)
        for overlap in (longest, 3 * longest // 4, longest // 2, longest // 4):
            start = len(path_rad) - 1 - overlap
            corner_rad = path_rad[start:] + leg_rad[: overlap + 1] - leg_rad[0]
            joined_rad = np.concatenate([path_rad[:start], corner_rad, leg_rad[overlap + 1 :]])
            if self.is_within_limits(joined_rad[max(start - 1, 0) :]) and all(
                map(is_allowed, corner_rad[1:-1])
            ):
                return joined_rad
        return np.concatenate([path_rad, leg_rad[1:]])

    def braked(self, path_rad: Floats) -> Floats:
        """The path's beginning, slowed to rest."""
        speed = np.cos(np.linspace(0, np.pi / 2, self.ramp_ticks + 1)[:-1]) ** 2
        ticks, every_tick = np.append(0, speed.cumsum()), np.arange(len(path_rad))
        ticks = ticks[: np.searchsorted(ticks, every_tick[-1]) + 1]
        return np.column_stack([np.interp(ticks, every_tick, joint) for joint in path_rad.T])

    def is_within_limits(self, path_rad: Floats) -> bool:
        """Whether no joint is too fast, and no arm joint speeds up or slows down too hard."""
        steps_rad = np.diff(path_rad, axis=0)
        changes_rad = np.diff(steps_rad[:, ARM], axis=0)
        is_slow = (np.abs(steps_rad) <= self._step_rad).all()
        return bool(is_slow and (np.abs(changes_rad) <= self._step_change_rad).all())


def _progress(ticks: int, ramp_ticks: int) -> Floats:
    """From 0 to 1 at `ticks + 1` samples: a steady speed, smoothed by half a sine."""
    ramp = np.sin(np.pi * (np.arange(ramp_ticks) + 0.5) / ramp_ticks)
    speed = np.convolve(np.ones(ticks - ramp_ticks + 1), ramp)
    progress: Floats = np.append(0, speed.cumsum()) / speed.sum()
    return progress
