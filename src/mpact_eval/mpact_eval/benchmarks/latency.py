"""From a state leaving the bridge to its command arriving there, while tasks are under way."""

import itertools
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from mpact import Robot
from mpact.ros_backend import RosBackend
from mpact_bringup.launcher import Launcher
from mpact_core.arrays import Floats
from mpact_eval.benchmarks.echo import ROUND_TRIP, echo_processes
from mpact_eval.trials.live_site import live_site
from mpact_g1_bridge.driver import ANSWER_BUDGET_S
from mpact_node import interface, network
from mpact_sim_bridge.graph import sim_graph
from mpact_sim_bridge.graph_backend import GraphBackend
from mpact_sim_bridge.scenes import BLOCK_COLOURS

_TASKS = {
    "tabletop": [f"touch the {colour} block" for colour in BLOCK_COLOURS],
    "flat": ["wave", "take a bow"],
}
_BASELINE_S = 30.0  # at most


def compare_latency(scene: str, seconds: float, *, emulator: bool) -> dict[str, Any]:
    """The baseline runs first, beside the same stack and tasks and at the same priority."""
    with _stack(scene, emulator=emulator) as backend:
        robot, client = Robot(backend), backend.client
        tasks, done = itertools.cycle(_TASKS[scene]), list[bool]()

        def listen_ms(topic: interface.Topic, seconds: float) -> Floats:
            times_s: list[float] = []
            topic.subscribe(client, lambda message: times_s.append(message.data))
            client.wait(lambda: times_s, topic.name)
            end_s = time.monotonic() + seconds
            while time.monotonic() < end_s:
                done.append(robot.do(next(tasks)).success)
                client.spin_until(lambda: False, time.monotonic() + 1)
            return np.array([1000 * time_s for time_s in times_s])

        with Launcher(echo_processes(), network.ros_environment(client.context.get_domain_id())):
            baseline_ms = listen_ms(ROUND_TRIP, min(seconds, _BASELINE_S))
        ours_ms = listen_ms(interface.ANSWER_TIME, seconds)
        faults = list(client.status.faults)
    median_ms, p99_ms = np.percentile(ours_ms, [50, 99], method="higher").tolist()
    return {
        "success": not faults,
        "ours_ms": median_ms,
        "baseline_ms": float(np.median(baseline_ms)),
        "ratio": median_ms / float(np.median(baseline_ms)),
        "p99_ms": p99_ms if np.isfinite(p99_ms) else None,
        "baseline_p99_ms": float(np.percentile(baseline_ms, 99)),
        "ticks": len(ours_ms),
        "missed_ticks": int((ours_ms > 1000 * ANSWER_BUDGET_S).sum()),
        "tasks": len(done),
        "tasks_done": sum(done),
        "faults": faults,
    }


@contextmanager
def _stack(scene: str, *, emulator: bool) -> Iterator[RosBackend]:
    if emulator:
        with live_site("whole-body", scene=scene) as site:
            site.arm()
            yield RosBackend(site.client)
    else:
        with closing(GraphBackend(sim_graph({"scene": scene}))) as backend:
            yield backend
