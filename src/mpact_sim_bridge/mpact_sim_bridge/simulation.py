"""One run of the simulated stack over ROS: start it, give it a task, and score it.

What needs MuJoCo is imported late, so that no node's start waits for it.
"""

import hashlib
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mpact_bringup.graph import Graph
from mpact_bringup.launcher import Launcher, ProcessEnded
from mpact_bringup.task_requests import task_report
from mpact_core.errors import MpactError
from mpact_node import network
from mpact_node.client import connected
from mpact_policy.skills.choreography import Choreography
from mpact_sim_bridge.settings import BridgeSettings
from mpact_sim_bridge.simulation_client import FRAMES_PER_S, SimulationClient

_FOR_EVER_NS = 10**18

_log = logging.getLogger("mpact")


@dataclass(frozen=True)
class Programme:
    """A run lasts until its task or skill is over and its seconds have passed, or else stays."""

    task: Any = None  # a PerformTask goal
    skill: Choreography | None = None
    seconds: float | None = None
    stay: bool = False  # until Ctrl-C, or until the window is closed

    @property
    def has_end(self) -> bool:
        return bool(self.task or self.skill or self.seconds)


class _WindowClosed(MpactError):
    pass


@contextmanager
def running_simulation(graph: Graph) -> Iterator[SimulationClient]:
    """Start the graph on a ROS domain of its own, and yield a client once the robot stands."""
    domain, lock = network.claim_domain(network.SIMULATION_DOMAINS)
    os.environ.update(network.ros_environment(domain))
    with (
        lock,
        Launcher(graph.processes(), {}) as launcher,
        connected(partial(_client_of, launcher, graph.settings["sim_bridge"])) as client,
    ):
        client.await_stack(graph)
        _log.info("The stack is up, on ROS domain %d.", domain)
        yield client


def simulate(graph: Graph, programme: Programme, video: Path | None) -> dict[str, Any]:
    bridge: BridgeSettings = graph.settings["sim_bridge"]
    with running_simulation(graph) as client:
        started_s, started_ns = time.monotonic(), client.stamp_ns
        client.frames.clear()
        client.frames.append(np.asarray(client.world.qpos))
        is_done, details, outcome = _carry_out(client, programme)
        frames = list(client.frames) if programme.has_end else client.frames
        if programme.stay:
            _log.info("%s; running until Ctrl-C.", details.get("outcome", "ready").capitalize())
            with suppress(KeyboardInterrupt, _WindowClosed):
                client.run_until(_FOR_EVER_NS)
        pace = (client.stamp_ns - started_ns) / 1e9 / (time.monotonic() - started_s)

    if is_done and programme.task and programme.task.instruction and not details.get("skill"):
        from mpact_sim_bridge.referee import is_achieved

        is_done = is_achieved(programme.task.instruction, outcome)
    world, faults = client.world, list(client.status.faults)
    report = {
        "success": is_done and not world.fell and set(faults) <= {"stop"},
        "fell": world.fell,
        **details,
        "touched": list(world.touched),
        "held": list(world.held),
        "placed": list(world.placed),
        "faults": faults,
        "simulated_s": client.stamp_ns / 1e9,
    }
    if bridge.lock_step:  # nothing in this report may then depend on the wall clock
        _log.info("Ran at %.1f times real time.", pace)
        report["final_state_digest"] = hashlib.sha256(world.qpos).hexdigest()[:16]
    else:
        report["real_time_factor"] = pace
    if video:
        from mpact_sim_bridge.filming import film

        film(video, bridge, frames, FRAMES_PER_S)
        report["video"] = video.absolute()
    return report


def _client_of(launcher: Launcher, bridge: BridgeSettings) -> SimulationClient:
    def check() -> None:
        try:
            launcher.check()
        except ProcessEnded as ended:
            if (ended.name, ended.status) == ("window", 0):
                raise _WindowClosed("the window was closed before the run was over") from None
            raise

    return SimulationClient(check, lock_step=bridge.lock_step)


def _carry_out(client: SimulationClient, programme: Programme) -> tuple[bool, dict[str, Any], Any]:
    """Whether the stack calls it done, how it ended, and the world at that moment."""
    is_done, details = True, {}
    if programme.skill:
        result = client.perform(programme.skill)
        is_done, details = result.finished, {"outcome": result.message}
    if task := programme.task:
        result = client.do(task)
        is_done, details = result.done, task_report(result)
    outcome = client.world
    client.run_until(round((programme.seconds or 0) * 1e9))
    return is_done, details, outcome
