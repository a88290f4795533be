"""Plots of the seconds round a fault."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.description import joint_limits
from mpact_core.rotations import tilt_rad
from mpact_core.state import RobotState
from mpact_safety.guards import BATTERY_LOW, HEAT_LIMITS, MAX_TILT_RAD
from mpact_tools.diagnostics import explain
from mpact_tools.report.excerpts import fastest_joint
from mpact_tools.report.timeline import LatchedFault, Timeline

_HEALTH_BEFORE_S = 60.0  # heat and charge change slowly


def plot_fault(
    path: Path, fault: LatchedFault, states: Sequence[RobotState], timeline: Timeline, body: str
) -> None:
    """The fault's joint against its limits, the body's tilt, and the supervisor's readings."""
    time_s = np.array([state.stamp_ns - fault.stamp_ns for state in states]) / 1e9
    name = fault.finding.joint if fault.finding.joint in g1.JOINTS else ""
    joint = g1.JOINTS.index(name) if name else fastest_joint(states, fault.stamp_ns)[0]
    limits, is_fresh = joint_limits(body), _is_fresh(states)
    is_known = is_fresh.copy()
    if fault.finding.name == "hand_fault" and name:  # its last good reading stands in for it
        is_fresh[time_s >= 0] = False

    def of_joint(field: str) -> Floats:
        return np.where(is_fresh, [getattr(state, field)[joint] for state in states], np.nan)

    figure = Figure(figsize=(12, 6))
    figure.subplots_adjust(left=0.06, right=0.98, top=0.85, bottom=0.08, wspace=0.25, hspace=0.3)
    position, speed, torque, tilt, heat, shares = figure.subplots(2, 3).flat
    cause = explain(fault.finding)
    note = "" if name else f"\nNo joint is at fault; here is the fastest, {g1.JOINTS[joint]}."
    figure.suptitle(f"{fault.finding.name}: {cause}{note}")
    position.plot(time_s, of_joint("joint_rad"), label="measured")
    position.plot(time_s, of_joint("last_target_rad"), label="target", linewidth=0.8)
    _finish(position, "position (rad)", limits.lower_rad[joint], limits.upper_rad[joint])
    speed.plot(time_s, of_joint("joint_rad_s"))
    _finish(speed, "speed (rad/s)", -limits.speed_rad_s[joint], limits.speed_rad_s[joint])
    torque.plot(time_s, of_joint("joint_nm"))
    _finish(torque, "torque (Nm)", -limits.torque_nm[joint], limits.torque_nm[joint])
    for label, values in (
        ("tilt (rad)", [tilt_rad(state.pelvis_quat_wxyz) for state in states]),
        ("height (m)", [state.pelvis_position_m[2] for state in states]),
    ):
        tilt.plot(time_s, np.where(is_known, values, np.nan), label=label)
    _finish(tilt, "pelvis, and the tilt's limit", MAX_TILT_RAD)

    readings = {
        seconds: values
        for stamp_ns, values in timeline.readings.items()
        if -_HEALTH_BEFORE_S <= (seconds := (stamp_ns - fault.stamp_ns) / 1e9) <= time_s[-1]
    }
    hot_c = [part.hot_c for part in HEAT_LIMITS.values()]
    for axes, title, keys, lines in (
        (heat, "hottest motor of the body (C)", ("casing_c", "winding_c"), hot_c),
        (shares, "shares", ("battery_share", "commands_on_time_share"), [BATTERY_LOW]),
    ):
        for key in keys:
            values = [reading.get(key, np.nan) for reading in readings.values()]
            axes.plot(list(readings), values, ".-", label=key)
        _finish(axes, title, *lines)
    for axes in (position, speed, torque, tilt):
        axes.set_xlim(min(time_s[0], -g1.TICK_S), max(time_s[-1], g1.TICK_S))
    figure.supxlabel("seconds after the fault", fontsize="medium")
    figure.savefig(path, dpi=90)


def _is_fresh(states: Sequence[RobotState]) -> Flags:
    """While none comes, the driver repeats the last state under a new stamp."""
    readings = np.array([[*state.joint_rad, *state.gyro_rad_s] for state in states])
    return np.append(True, np.diff(readings, axis=0).any(axis=1))


def _finish(axes: Axes, title: str, *limits: float) -> None:
    axes.set_title(title, fontsize="medium")
    axes.axvline(0, color="tab:red", linewidth=0.8)
    for limit in limits:
        axes.axhline(limit, color="grey", linestyle="--", linewidth=0.8)
    if axes.get_legend_handles_labels()[1]:
        axes.legend(fontsize="small", loc="best")
