"""Show the running robot's mode and faults, who commands it, and what to do next."""

import math
from argparse import Namespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mpact import RobotStatus


def run(_: Namespace) -> dict[str, Any]:
    import mpact

    with mpact.connect() as robot:
        return status_report(robot.state())


def status_report(status: "RobotStatus") -> dict[str, Any]:
    """A robot's status as a command's report."""
    from mpact_safety.findings import from_readings, plain_readings

    details = {name: found.measurement for name, found in from_readings(status.readings).items()}
    readings = plain_readings(status.readings)
    return {
        "mode": status.mode,
        "faults": status.faults,
        "conditions": status.conditions,
        "details": details or None,
        "next": status.prompt or None,
        "owners": status.owners or None,
        "playing": status.playing or None,
        "steering": status.steering or None,
        "refusal": status.refusal or None,
        # NaN is not JSON.
        **{name: value for name, value in readings.items() if not math.isnan(value)},
    }
