"""How fast the flat scene runs through ROS when nothing waits for the wall clock."""

import time
from typing import Any

from mpact import Robot
from mpact_core import g1
from mpact_sim_bridge.graph import sim_graph
from mpact_sim_bridge.graph_backend import GraphBackend


def compare_lock_step(seconds: float) -> dict[str, Any]:
    """A tick of the graph that `mpact sim` starts, walking, beside the 20 ms of real time."""
    graph = sim_graph({"scene": "flat", "lock_step": True, "run_until_s": 0}, viewers=["page"])
    backend = GraphBackend(graph)
    with Robot(backend) as robot:
        client = backend.client
        started_s, started_ns = time.monotonic(), client.stamp_ns
        result = robot.play("walk_forward", seconds=seconds)
        ticks = (client.stamp_ns - started_ns) / g1.TICK_NS
        tick_s = (time.monotonic() - started_s) / ticks
        faults = list(client.status.faults)
    return {
        "success": result.success and not client.world.fell,
        "reason": result.reason,
        "faults": faults,
        "ours_ms": 1000 * tick_s,
        "baseline_ms": 1000 * g1.TICK_S,
        "speedup": g1.TICK_S / tick_s,
    }
