"""Plots of the seconds round a fault."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits
from mpact_core.rotations import tilt_rad
from mpact_core.state import RobotState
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
    limits = joint_limits(body)

    def of_joint(field: str) -> Floats:
        return np.array([getattr(state, field)[joint] for state in states])

    figure = Figure(figsize=(12, 6))
    figure.subplots_adjust(left=0.06, right=0.98, top=0.88, bottom=0.08, wspace=0.25, hspace=0.3)
    position, speed, torque, tilt, heat, shares = figure.subplots(2, 3).flat
    note = "" if name else ", the fastest joint just before"
    figure.suptitle(f"{fault.finding.name}: {g1.JOINTS[joint]}{note}")
    position.plot(time_s, of_joint("joint_rad"), label="measured")
    position.plot(time_s, of_joint("last_target_rad"), label="target", linewidth=0.8)
    _finish(position, "position (rad)", limits.lower_rad[joint], limits.upper_rad[joint])
    speed.plot(time_s, of_joint("joint_rad_s"))
    _finish(speed, "speed (rad/s)", -limits.speed_rad_s[joint], limits.speed_rad_s[joint])
    torque.plot(time_s, of_joint("joint_nm"))
    _finish(torque, "torque (Nm)", -limits.torque_nm[joint], limits.torque_nm[joint])
    tilt.plot(time_s, [tilt_rad(state.pelvis_quat_wxyz) for state in states], label="tilt (rad)")
    tilt.plot(time_s, [state.pelvis_position_m[2] for state in states], label="height (m)")
    _finish(tilt, "pelvis")

    readings = {
        seconds: values
        for stamp_ns, values in timeline.readings.items()
        if -_HEALTH_BEFORE_S <= (seconds := (stamp_ns - fault.stamp_ns) / 1e9) <= time_s[-1]
    }
    for axes, title, keys in (
        (heat, "hottest motor (C)", ("casing_c", "winding_c")),
        (shares, "shares", ("battery_share", "commands_on_time_share")),
    ):
        for key in keys:
            values = [reading.get(key, np.nan) for reading in readings.values()]
            axes.plot(list(readings), values, ".-", label=key)
        _finish(axes, title)
    figure.supxlabel("seconds after the fault", fontsize="medium")
    figure.savefig(path, dpi=90)


def _finish(axes: Axes, title: str, *limits: float) -> None:
    axes.set_title(title, fontsize="medium")
    axes.axvline(0, color="tab:red", linewidth=0.8)
    for limit in limits:
        axes.axhline(limit, color="grey", linestyle="--", linewidth=0.8)
    if axes.get_legend_handles_labels()[1]:
        axes.legend(fontsize="small", loc="upper left")
