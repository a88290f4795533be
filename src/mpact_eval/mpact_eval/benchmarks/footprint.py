"""What the robot's own computer would carry while it stands, measured against the emulator."""

import time
from typing import Any

from mpact_bringup.launcher import Launcher
from mpact_core import g1
from mpact_eval.benchmarks.echo import ROUND_TRIP, echo_processes
from mpact_eval.trials.live_site import LiveSite, live_site
from mpact_eval.trials.usage import cpu_s, memory_mb


def compare_footprint(control: g1.Control, seconds: float) -> dict[str, Any]:
    """Every process but the emulator and its camera, beside one bare rclpy node that echoes.

    `ours_ms` and `baseline_ms` are CPU time a tick.
    """
    with live_site(control) as site:
        site.arm()
        rows = _measure(site, site.stack_pids(), seconds)
        with Launcher(echo_processes(), {}) as echo:
            site.client.wait(lambda: site.client.count_publishers(ROUND_TRIP.name), "the baseline")
            site.pause(2)
            (bare,) = _measure(site, {"pong": echo.running["pong"].pid}, seconds / 4)
        faults = list(site.status.faults)
    cores = sum(row["cores"] for row in rows)
    return {
        "success": not faults,
        "cores": cores,
        "memory_mb": sum(row["memory_mb"] for row in rows),
        "ours_ms": 1000 * g1.TICK_S * cores,
        "baseline_ms": 1000 * g1.TICK_S * bare["cores"],
        "baseline_memory_mb": bare["memory_mb"],
        "faults": faults,
        "processes": rows,
    }


def _measure(site: LiveSite, pids: dict[str, int], seconds: float) -> list[dict[str, Any]]:
    started_s, before_s = time.monotonic(), {name: cpu_s(pid) for name, pid in pids.items()}
    site.pause(seconds)
    used_s = {name: cpu_s(pid) - before_s[name] for name, pid in pids.items()}
    seconds = time.monotonic() - started_s
    return [
        {"process": name, "cores": used_s[name] / seconds, "memory_mb": memory_mb(pid)}
        for name, pid in pids.items()
    ]
