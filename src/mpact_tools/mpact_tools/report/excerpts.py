"""The robot's states round the moments that a report shows."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.bodies import RobotSettings
from mpact_core.description import joint_limits
from mpact_core.errors import InputError
from mpact_core.state import RobotState
from mpact_node import interface, messages
from mpact_safety.arm_loads import ArmLoads
from mpact_safety.findings import Finding
from mpact_safety.guards import MotionGuards
from mpact_tools.reading import read_messages
from mpact_tools.report.timeline import LatchedFault

_LAST_MOMENTS_NS = 500_000_000


def read_excerpts(path: Path, spans_ns: Sequence[range]) -> list[list[RobotState]]:
    """For each span of stamps, its states in order. A paused simulation's repeats are dropped."""
    excerpts: list[dict[int, RobotState]] = [{} for _ in spans_ns]
    for _, stamp_ns, message in read_messages(path, interface.ROBOT_STATE):
        for span_ns, states in zip(spans_ns, excerpts, strict=True):
            if stamp_ns in span_ns:
                with suppress(InputError):  # no node acted on such a state either
                    states[stamp_ns] = messages.from_state_message(message)
    return [[states[stamp_ns] for stamp_ns in sorted(states)] for states in excerpts]


def measured_again(
    fault: LatchedFault, states: Sequence[RobotState], robot: RobotSettings
) -> Finding:
    """Early recordings kept only a fault's name. The states may tell the rest."""
    finding = fault.finding
    if finding.quantity or fault.is_inherited:
        return finding
    if finding.name == "joint_speed":  # the guard of those days fired sooner than today's
        joint, pace_rad_s = fastest_joint(states, fault.stamp_ns)
        rated_rad_s = joint_limits().speed_rad_s[joint]
        return Finding(finding.name, "speed", pace_rad_s, rated_rad_s, "rad/s", g1.JOINTS[joint])
    guards, loads = MotionGuards(robot.body), ArmLoads(robot)
    for state in states:
        loads.update(state)
        for found in guards.check(state, loads.push_nm, engaged=True):
            if found.name == finding.name and state.stamp_ns >= fault.stamp_ns:
                return found
    return finding


def fastest_joint(states: Sequence[RobotState], stamp_ns: int) -> tuple[int, float]:
    """The body joint that came nearest to its rated speed just before a stamp, and its speed."""
    last = [state for state in states if 0 <= stamp_ns - state.stamp_ns <= _LAST_MOMENTS_NS]
    pace_rad_s = np.abs([state.joint_rad_s for state in last or states]).max(axis=0)
    joint = int((pace_rad_s / joint_limits().speed_rad_s)[g1.BODY].argmax())
    return joint, float(pace_rad_s[joint])
