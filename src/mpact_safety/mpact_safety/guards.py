"""Guards: the names of the faults and warnings that hold on this tick.

Where they can, the limits follow the terminations in Unitree's SDK.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.description import joint_limits
from mpact_core.rotations import tilt_rad
from mpact_core.state import RobotState, SensorReading
from mpact_safety.health import Health
from mpact_safety.remote import EMERGENCY, STOP

STATE_TIMEOUT_S = 0.1

_MAX_TILT_RAD = 1.0
_RANGE_SLACK_RAD, _RANGE_TICKS = 0.2, 8  # a hard landing briefly flexes a joint past its stop
_SPEED_TICKS = 2
_OVERLOAD_SHARE, _OVERLOAD_TICKS = 0.95, 75
_SHAKE_RAD_S, _SHAKE_TICKS = 1.0, 50
# 7 Hz for a second. A running robot's legs ring at every landing, so they are allowed 12 Hz.
_SHAKE_REVERSALS = np.where(np.arange(len(g1.BODY_JOINTS)) < g1.LEGS.stop, 24, 14)
_CONTACT_NM = np.tile([5.0, 5.0, 5.0, 5.0, 3.0, 3.0, 3.0], 2)  # about 15 N at the hand
_CONTACT_TICKS = 10
_CALM_RAD_S, _CALM_TICKS, _SLOW_ARM_RAD_S = 0.5, 25, 1.0
# Casing, then winding.
_WARM_C, _HOT_C, _LIMIT_C = (np.array(pair)[:, None] for pair in ((70, 100), (80, 110), (85, 120)))
_SLOPE_S, _SLOPE_RISE_C, _FORECAST_S = 10, 4, 60
_BATTERY_WARNING, _BATTERY_LOW = 0.3, 0.2


def is_valid(reading: SensorReading) -> bool:
    values = [reading.gyro_rad_s, reading.joint_rad, reading.joint_rad_s, reading.joint_nm]
    is_unit = abs(reading.pelvis_quat_wxyz @ reading.pelvis_quat_wxyz - 1) < 0.1  # false for NaN
    return bool(is_unit and np.isfinite(np.concatenate([*values, reading.acceleration_m_s2])).all())


class _Streak:
    """Whether any joint's condition has held for some ticks in a row."""

    def __init__(self, ticks: int) -> None:
        self._needed, self._ticks = ticks, np.zeros(1, int)

    def reached(self, condition: Flags) -> bool:
        self._ticks = (self._ticks + 1) * condition
        return bool(self._ticks.max() >= self._needed)


class MotionGuards:
    def __init__(self) -> None:
        limits = joint_limits()
        self._lower_rad = limits.lower_rad[g1.BODY] - _RANGE_SLACK_RAD
        self._upper_rad = limits.upper_rad[g1.BODY] + _RANGE_SLACK_RAD
        self._speed_rad_s = limits.speed_rad_s[g1.BODY]
        self._overload_nm = _OVERLOAD_SHARE * limits.torque_nm[g1.BODY]
        self._too_fast, self._overloaded = _Streak(_SPEED_TICKS), _Streak(_OVERLOAD_TICKS)
        self._pushed, self._calm = _Streak(_CONTACT_TICKS), _Streak(_CALM_TICKS)
        self._outside = _Streak(_RANGE_TICKS)
        self._direction = np.zeros(len(g1.BODY_JOINTS))
        self._reversals = np.zeros((_SHAKE_TICKS, len(g1.BODY_JOINTS)), bool)
        self._tick = 0

    def check(self, state: RobotState, gravity_nm: Floats, *, engaged: bool) -> Iterator[str]:
        position_rad, speed_rad_s = state.joint_rad[g1.BODY], state.joint_rad_s[g1.BODY]
        pace_rad_s = np.abs(speed_rad_s)
        if tilt_rad(state.pelvis_quat_wxyz) > _MAX_TILT_RAD:
            yield "fall"
        if self._outside.reached(
            (position_rad < self._lower_rad) | (position_rad > self._upper_rad)
        ):
            yield "joint_range"
        if self._too_fast.reached(pace_rad_s > self._speed_rad_s):
            yield "joint_speed"
        if self._overloaded.reached(np.abs(state.joint_nm[g1.BODY]) > self._overload_nm):
            yield "overload"
        if self._is_shaking(np.sign(speed_rad_s) * (pace_rad_s > _SHAKE_RAD_S)):
            yield "oscillation"
        # Torque beyond gravity's is contact only while neither the body nor that arm are brisk.
        calm = self._calm.reached(
            np.array(engaged and pace_rad_s[: g1.WAIST.stop].max() < _CALM_RAD_S)
        )
        unexplained_nm = np.abs(state.joint_nm - gravity_nm)[g1.ARMS]
        is_slow = (pace_rad_s[g1.ARMS].reshape(2, -1).max(axis=1) < _SLOW_ARM_RAD_S).repeat(7)
        if self._pushed.reached((unexplained_nm > _CONTACT_NM) & is_slow & calm):
            yield "arm_contact"

    def _is_shaking(self, direction: Floats) -> bool:
        self._tick += 1
        self._reversals[self._tick % _SHAKE_TICKS] = direction * self._direction < 0
        self._direction = np.where(direction, direction, self._direction)
        return bool((self._reversals.sum(axis=0) >= _SHAKE_REVERSALS).any())


class HealthGuards:
    def __init__(self) -> None:
        self._each_second_c: deque[Floats] = deque(maxlen=_SLOPE_S)
        self._tick = 0

    def check(self, health: Health) -> Iterator[str]:
        if health.silent_s > STATE_TIMEOUT_S:
            yield "state_lost"
        elif health.frozen_s - health.silent_s > STATE_TIMEOUT_S:
            yield "state_frozen"
        if health.buttons is None:
            yield "remote_lost"
        elif EMERGENCY in health.buttons:
            yield "emergency"
        elif STOP in health.buttons:
            yield "stop"
        if health.others_writing:
            yield "rival_writer"
        if health.motor_errors.any():
            yield "motor_error"
        if health.battery_share < _BATTERY_LOW:
            yield "battery_low"
        elif health.battery_share < _BATTERY_WARNING:
            yield "battery_warning"
        yield from self._heat(np.array([health.casing_c, health.winding_c]))

    def _heat(self, now_c: Floats) -> Iterator[str]:
        for name, limit_c in (("overheated", _LIMIT_C), ("hot", _HOT_C), ("warm", _WARM_C)):
            if (now_c >= limit_c).any():
                yield name
                break
        if self._tick % round(1 / g1.TICK_S) == 0:
            self._each_second_c.append(now_c)
        self._tick += 1
        rise_c = now_c - self._each_second_c[0]
        # The sensors count whole degrees, so a small rise says nothing about the slope.
        if ((rise_c >= _SLOPE_RISE_C) & (now_c + rise_c * _FORECAST_S / _SLOPE_S >= _HOT_C)).any():
            yield "heating"
