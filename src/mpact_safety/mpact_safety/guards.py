"""Guards: the faults and warnings that hold on this tick, each with its measurement.

Where they can, the limits follow the terminations in Unitree's SDK.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.description import joint_limits
from mpact_core.rotations import tilt_rad
from mpact_core.state import RobotState, SensorReading
from mpact_safety.findings import Finding
from mpact_safety.health import Health
from mpact_safety.remote import EMERGENCY, STOP

STATE_TIMEOUT_S = 0.1

MAX_TILT_RAD = 1.0
_RANGE_SLACK_RAD, _RANGE_TICKS = 0.2, 8  # a hard landing briefly flexes a joint past its stop
# A step that catches a fall can swing a knee a quarter over its rated speed, for a tick or two.
_SPEED_TICKS, _RUNAWAY_SHARE, _RUNAWAY_TICKS = 5, 1.5, 2
_OVERLOAD_SHARE, _OVERLOAD_TICKS = 0.95, 75
# A wrist gives only 5 Nm, so the error of its torque reading would hide that it is at its limit.
_TORQUE_DOUBT_NM, _TORQUE_SMOOTHING = 0.8, 0.3
_SHAKE_RAD_S, _SHAKE_TICKS = 1.0, 50
# Reversals in a second. The legs ring at every landing, and so, more gently, does the rest.
_IS_LEG = np.arange(len(g1.BODY_JOINTS)) < g1.LEGS.stop
_SHAKE_REVERSALS = np.where(_IS_LEG, 24.0, 14.0)
_STEPPING_REVERSALS, _STEPPING_RAD_S = np.where(_IS_LEG, 28.0, 14.0), 5.0
_STEPPING_SHAKE_RAD_S = np.where(_IS_LEG, _SHAKE_RAD_S, 1.5)
_CONTACT_NM = np.tile([5.0, 5.0, 5.0, 5.0, 3.0, 3.0, 3.0], 2)  # about 15 N at the hand
_CONTACT_TICKS = 10
_CALM_RAD_S, _CALM_TICKS, _SLOW_ARM_RAD_S = 0.5, 25, 1.0
_SLOPE_S, _SLOPE_RISE_C, _FORECAST_S = 10, 4, 60
_BATTERY_WARNING, BATTERY_LOW = 0.3, 0.2


@dataclass(frozen=True)
class _HeatLimits:
    warm_c: float
    hot_c: float
    overheated_c: float


HEAT_LIMITS = {"casing": _HeatLimits(70, 80, 85), "winding": _HeatLimits(100, 110, 120)}


def is_valid(reading: SensorReading) -> bool:
    """Whether every value is finite, and the quaternion has about unit length."""
    values = [reading.gyro_rad_s, reading.joint_rad, reading.joint_rad_s, reading.joint_nm]
    is_unit = abs(reading.pelvis_quat_wxyz @ reading.pelvis_quat_wxyz - 1) < 0.1  # false for NaN
    return bool(is_unit and np.isfinite(np.concatenate([*values, reading.acceleration_m_s2])).all())


def what_is_invalid(reading: SensorReading) -> Finding:
    """The value for which `is_valid` refused a reading."""
    by_joint = {
        ("position", "rad"): reading.joint_rad,
        ("speed", "rad/s"): reading.joint_rad_s,
        ("torque", "Nm"): reading.joint_nm,
    }
    for (quantity, unit), values in by_joint.items():
        for index in np.flatnonzero(~np.isfinite(values)):
            return Finding(
                "state_invalid", quantity, values[index], unit=unit, joint=g1.JOINTS[index]
            )
    of_imu = {"gyro": reading.gyro_rad_s, "accelerometer": reading.acceleration_m_s2}
    for quantity, values in of_imu.items():
        if not np.isfinite(values).all():
            return Finding("state_invalid", quantity, values.sum())
    length = float(np.linalg.norm(reading.pelvis_quat_wxyz))
    return Finding("state_invalid", "quaternion length", length, 1.0)


def _at_joints(
    finding: Finding, is_at_fault: Flags, values: Floats, limits: Floats | float, first: int = 0
) -> Iterator[Finding]:
    """The finding for each joint at fault. The arrays begin at the joint with the index `first`."""
    for index in is_at_fault.nonzero()[0]:
        limit = limits[index] if isinstance(limits, np.ndarray) else limits
        yield replace(finding, value=values[index], limit=limit, joint=g1.JOINTS[first + index])


def _sparing_balance(findings: Iterator[Finding]) -> Iterator[Finding]:
    """A failed arm joint is no reason to drop the robot, so it is a fault of its own."""
    for finding in findings:
        is_arm = finding.joint in g1.JOINTS[g1.ARMS]
        yield replace(finding, name="arm_failure") if is_arm else finding


class _Streak:
    """For each joint, whether a condition has held for some ticks in a row."""

    def __init__(self, ticks: int) -> None:
        self._needed, self._ticks = ticks, np.zeros(1, int)

    def reached(self, condition: Flags) -> Flags:
        self._ticks = (self._ticks + 1) * condition
        reached: Flags = self._ticks >= self._needed
        return reached


class MotionGuards:
    """Watches how the body moves, and what its motors push against."""

    _RANGE = Finding("joint_range", "position", unit="rad")
    _SPEED = Finding("joint_speed", "speed", unit="rad/s")
    _OVERLOAD = Finding("overload", "torque", unit="Nm")
    _SHAKE = Finding("oscillation", "reversals", unit="a second")
    _CONTACT = Finding("arm_contact", "outside torque", unit="Nm")

    def __init__(self, body: str) -> None:
        limits = joint_limits(body)
        self._lower_rad = limits.lower_rad[g1.BODY] - _RANGE_SLACK_RAD
        self._upper_rad = limits.upper_rad[g1.BODY] + _RANGE_SLACK_RAD
        self._rated_rad_s = limits.speed_rad_s[g1.BODY]
        rated_nm = limits.torque_nm[g1.BODY]
        self._overload_nm = np.minimum(_OVERLOAD_SHARE * rated_nm, rated_nm - _TORQUE_DOUBT_NM)
        self._smoothed_nm = np.zeros(len(g1.BODY_JOINTS))
        self._too_fast, self._runaway = _Streak(_SPEED_TICKS), _Streak(_RUNAWAY_TICKS)
        self._outside, self._overloaded = _Streak(_RANGE_TICKS), _Streak(_OVERLOAD_TICKS)
        self._pushed, self._calm_ticks = _Streak(_CONTACT_TICKS), 0
        self._direction = np.zeros(len(g1.BODY_JOINTS))
        self._reversed = np.zeros((_SHAKE_TICKS, len(g1.BODY_JOINTS)))
        self._tick, self._stepped_tick = 0, -_SHAKE_TICKS

    def check(self, state: RobotState, push_nm: Floats, *, engaged: bool) -> Iterator[Finding]:
        """Call every tick. `push_nm` is the outside torque on g1.ARMS."""
        if (tilt := tilt_rad(state.pelvis_quat_wxyz)) > MAX_TILT_RAD:
            yield Finding("fall", "tilt", tilt, MAX_TILT_RAD, "rad")
        pace_rad_s = np.abs(state.joint_rad_s[g1.BODY])
        yield from _sparing_balance(self._out_of_bounds(state.joint_rad[g1.BODY], pace_rad_s))
        torque_nm = self._smoothed_nm
        torque_nm += _TORQUE_SMOOTHING * (np.abs(state.joint_nm[g1.BODY]) - torque_nm)
        is_overloaded = self._overloaded.reached(torque_nm > self._overload_nm)
        yield from _at_joints(self._OVERLOAD, is_overloaded, torque_nm, self._overload_nm)
        yield from self._shaking(state.joint_rad_s[g1.BODY], pace_rad_s)
        yield from self._contacts(np.abs(push_nm), pace_rad_s, engaged=engaged)

    def _out_of_bounds(self, position_rad: Floats, pace_rad_s: Floats) -> Iterator[Finding]:
        nearest_rad = np.minimum(np.maximum(position_rad, self._lower_rad), self._upper_rad)
        is_outside = self._outside.reached(position_rad != nearest_rad)
        yield from _at_joints(self._RANGE, is_outside, position_rad, nearest_rad)
        is_too_fast = self._too_fast.reached(pace_rad_s > self._rated_rad_s)
        is_runaway = self._runaway.reached(pace_rad_s > _RUNAWAY_SHARE * self._rated_rad_s)
        yield from _at_joints(self._SPEED, is_too_fast | is_runaway, pace_rad_s, self._rated_rad_s)

    def _shaking(self, speed_rad_s: Floats, pace_rad_s: Floats) -> Iterator[Finding]:
        self._tick += 1
        if pace_rad_s[g1.LEGS].max() > _STEPPING_RAD_S:
            self._stepped_tick = self._tick
        has_stepped = self._tick - self._stepped_tick < _SHAKE_TICKS
        least_rad_s = _STEPPING_SHAKE_RAD_S if has_stepped else _SHAKE_RAD_S
        direction = np.where(pace_rad_s > least_rad_s, np.sign(speed_rad_s), 0.0)
        self._reversed[self._tick % _SHAKE_TICKS] = direction * self._direction < 0
        self._direction = np.where(direction, direction, self._direction)
        reversals = self._reversed.sum(axis=0)
        allowed = _STEPPING_REVERSALS if has_stepped else _SHAKE_REVERSALS
        return _at_joints(self._SHAKE, reversals >= allowed, reversals, allowed)

    def _contacts(self, push_nm: Floats, pace_rad_s: Floats, *, engaged: bool) -> Iterator[Finding]:
        """Unexplained torque is a contact only while neither the body nor that arm are brisk."""
        is_calm = engaged and pace_rad_s[: g1.WAIST.stop].max() < _CALM_RAD_S
        self._calm_ticks = self._calm_ticks + 1 if is_calm else 0
        is_slow = (pace_rad_s[g1.ARMS].reshape(2, -1).max(axis=1) < _SLOW_ARM_RAD_S).repeat(7)
        is_telling = is_slow & (self._calm_ticks >= _CALM_TICKS)
        is_pushed = self._pushed.reached((push_nm > _CONTACT_NM) & is_telling)
        return _at_joints(self._CONTACT, is_pushed, push_nm, _CONTACT_NM, g1.ARMS.start)


class HealthGuards:
    """Watches the link, the remote, the battery and the motors' own reports."""

    def __init__(self) -> None:
        self._each_second_c: deque[dict[str, Floats]] = deque(maxlen=_SLOPE_S)
        self._tick = 0

    def check(self, health: Health) -> Iterator[Finding]:
        """Call every tick."""
        if health.silent_s > STATE_TIMEOUT_S:
            yield Finding("state_lost", "silence", health.silent_s, STATE_TIMEOUT_S, "s")
        elif health.frozen_s - health.silent_s > STATE_TIMEOUT_S:
            yield Finding("state_frozen", "standstill", health.frozen_s, STATE_TIMEOUT_S, "s")
        if health.buttons is None:
            yield Finding("remote_lost")
        elif EMERGENCY in health.buttons:
            yield Finding("emergency")
        elif STOP in health.buttons:
            yield Finding("stop")
        if health.hand_trouble:
            yield health.hand_trouble
        if health.others_writing:
            yield Finding("rival_writer")
        for index in health.motor_errors.nonzero()[0]:
            code = health.motor_errors[index]
            yield Finding("motor_error", "error code", code, joint=g1.JOINTS[index])
        for name, share in (("battery_low", BATTERY_LOW), ("battery_warning", _BATTERY_WARNING)):
            if health.battery_share < share:
                yield Finding(name, "charge", 100 * health.battery_share, 100 * share, "%")
                break
        now_c = {"casing": health.casing_c, "winding": health.winding_c}
        if self._tick % round(1 / g1.TICK_S) == 0:
            self._each_second_c.append(now_c)
        self._tick += 1
        for part, part_c in now_c.items():
            yield from _heat(part, part_c, part_c - self._each_second_c[0][part])


def _heat(part: str, now_c: Floats, rise_c: Floats) -> Iterator[Finding]:
    """The findings for the casings or the windings, given their rise over the last 10 s."""
    limits = HEAT_LIMITS[part]

    def between(name: str, low_c: float, high_c: float) -> Iterator[Finding]:
        is_between = (now_c >= low_c) & (now_c < high_c)
        return _at_joints(Finding(name, part, unit="C"), is_between, now_c, low_c)

    if now_c.max() >= limits.warm_c:
        yield from _sparing_balance(between("overheated", limits.overheated_c, math.inf))
        yield from between("hot", limits.hot_c, limits.overheated_c)
        yield from between("warm", limits.warm_c, limits.hot_c)
    # The sensors count whole degrees, so a small rise says nothing about the slope.
    if rise_c.max() >= _SLOPE_RISE_C:
        forecast_c = now_c + rise_c * _FORECAST_S / _SLOPE_S
        is_to_be_hot = (now_c < limits.hot_c) & (forecast_c >= limits.hot_c)
        is_heating = (rise_c >= _SLOPE_RISE_C) & is_to_be_hot
        heating = Finding("heating", f"{part} in a minute", unit="C")
        yield from _at_joints(heating, is_heating, forecast_c, limits.hot_c)
