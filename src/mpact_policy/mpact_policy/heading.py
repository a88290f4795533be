"""A heading that stays put when the IMU's yaw jumps or drifts.

Nothing tells the IMU where north is. Uncorrected, a standing robot would turn to follow its yaw.
"""

import math
from dataclasses import replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.rotations import upward
from mpact_core.state import SensorReading
from mpact_policy.odometry import Footing

_LONGEST_GAP_S = 0.1  # the gyro says nothing about a longer one
_JUMP_RAD, _GYRO_DOUBT = 0.03, 0.5  # a turn that the gyro did not feel, even allowing for impacts
_PLANTED_S = 0.3  # longer than both feet are down in a gait, where they may pivot
_PIVOT_RAD = 0.05  # a foot that seems to have turned this far has really done so
_DRIFT_DECAY_S, _MAX_DRIFT_RAD_S = 0.3, 0.06
_CALM_TURN_RAD_S, _CALM_LEG_RAD_S = 0.35, 0.7
_SETTLING_S, _GAUGING_S = 1.0, 4.0  # into a calm stand, and then within it
_LEAST_DRIFT_RAD_S = 0.002  # less might be the sensors' noise, or feet that creep


class SteadyHeading:
    """Turns the IMU's orientation about the vertical, by the yaw error that it has found so far.

    The gyro exposes a jump, and planted feet expose a drift. Walking feet twist on the floor by
    more than an IMU drifts, so a walk goes by the rate that the last calm stand has shown.
    """

    def __init__(self) -> None:
        self._error_rad = 0.0
        self._last: SensorReading | None = None
        self._planted_yaws_rad: Floats | None = None
        self._calm_s = self._gauged_rad = self._drift_rad_s = 0.0

    def corrected(self, reading: SensorReading, stance: Footing) -> SensorReading:
        """The reading in the odom frame. `stance` is that of the last corrected reading."""
        if self._last:
            period_s = (reading.stamp_ns - self._last.stamp_ns) / 1e9
            if 0 < period_s <= _LONGEST_GAP_S:
                self._error_rad += _jump_rad(self._last, reading, period_s)
                drift_rad = self._drift_rad(stance, period_s)
                self._error_rad += drift_rad
                self._gauge_drift(_is_calm(reading, stance), drift_rad, period_s)
        self._last = reading
        steady_wxyz = turned_about_vertical(reading.pelvis_quat_wxyz, -self._error_rad)
        return replace(reading, pelvis_quat_wxyz=steady_wxyz)

    def _drift_rad(self, stance: Footing, period_s: float) -> float:
        if stance.planted_s < _PLANTED_S or self._planted_yaws_rad is None:
            self._planted_yaws_rad = stance.foot_yaws_rad
            return self._drift_rad_s * period_s
        left_rad, right_rad = map(_wrapped, stance.foot_yaws_rad - self._planted_yaws_rad)
        if max(abs(left_rad), abs(right_rad)) > _PIVOT_RAD:
            self._planted_yaws_rad = stance.foot_yaws_rad
            return 0.0
        rate_rad_s = (left_rad + right_rad) / 2 / _DRIFT_DECAY_S
        return min(max(rate_rad_s, -_MAX_DRIFT_RAD_S), _MAX_DRIFT_RAD_S) * period_s

    def _gauge_drift(self, is_calm: bool, drift_rad: float, period_s: float) -> None:
        self._calm_s = self._calm_s + period_s if is_calm else 0.0
        self._gauged_rad = self._gauged_rad + drift_rad if self._calm_s > _SETTLING_S else 0.0
        if self._calm_s >= _SETTLING_S + _GAUGING_S:
            rate_rad_s = self._gauged_rad / _GAUGING_S
            self._drift_rad_s = rate_rad_s if abs(rate_rad_s) > _LEAST_DRIFT_RAD_S else 0.0
            self._calm_s, self._gauged_rad = _SETTLING_S, 0.0


def turned_about_vertical(quat_wxyz: Floats, angle_rad: float) -> Floats:
    """An orientation, turned to the left by an angle."""
    w, x, y, z = quat_wxyz.tolist()
    cos, sin = math.cos(angle_rad / 2), math.sin(angle_rad / 2)
    return np.array([cos * w - sin * z, cos * x - sin * y, cos * y + sin * x, cos * z + sin * w])


def _is_calm(reading: SensorReading, stance: Footing) -> bool:
    return bool(
        stance.planted_s >= _PLANTED_S
        and np.abs(reading.gyro_rad_s).max() < _CALM_TURN_RAD_S
        and np.abs(reading.joint_rad_s[g1.LEGS]).max() < _CALM_LEG_RAD_S
    )


def _jump_rad(before: SensorReading, now: SensorReading, period_s: float) -> float:
    """How far the yaw jumped between two readings; zero if the gyro felt that turn."""
    w0, x0, y0, z0 = before.pelvis_quat_wxyz.tolist()
    w1, x1, y1, z1 = now.pelvis_quat_wxyz.tolist()
    # The w and z of the rotation from one to the other, in the world's axes.
    w, z = w1 * w0 + x1 * x0 + y1 * y0 + z1 * z0, z1 * w0 - w1 * z0 + y1 * x0 - x1 * y0
    first_rad, second_rad = (
        float(upward(reading.pelvis_quat_wxyz) @ reading.gyro_rad_s) * period_s
        for reading in (before, now)
    )
    unfelt_rad = _wrapped(2 * math.atan2(z, w) - (first_rad + second_rad) / 2)
    allowed_rad = _JUMP_RAD + _GYRO_DOUBT * (abs(first_rad) + abs(second_rad))
    return unfelt_rad if abs(unfelt_rad) > allowed_rad else 0.0


def _wrapped(angle_rad: float) -> float:
    return math.remainder(angle_rad, math.tau)
