"""One run of the simulated stack over ROS: start it, give it a task, and score it.

What needs MuJoCo is imported late, so that no node's start waits for it.
"""

import hashlib
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mpact import Robot
from mpact_bringup.graph import Graph
from mpact_bringup.task_requests import play_report, task_report
from mpact_core.steps import Step
from mpact_planner.context import TaskRequest
from mpact_policy.skills.choreography import Choreography
from mpact_sim_bridge.graph_backend import GraphBackend, WindowClosed
from mpact_sim_bridge.settings import BridgeSettings
from mpact_sim_bridge.simulation_client import FRAMES_PER_S

_FOR_EVER_NS = 10**18
_COMING_TO_REST_S = 2.0

_log = logging.getLogger("mpact")


@dataclass(frozen=True)
class SimulatedRun:
    """A run lasts until its task or skill is over and its seconds have passed, or else stays."""

    task: TaskRequest | None = None
    skill: Choreography | None = None
    seconds: float | None = None
    stay: bool = False  # until Ctrl-C, or until the window is closed

    @property
    def has_end(self) -> bool:
        """Whether there is anything to wait for."""
        return bool(self.task or self.skill or self.seconds)


def simulate(graph: Graph, plan: SimulatedRun, video: Path | None) -> dict[str, Any]:
    """Carry out a run, and report what the stack said and what really happened."""
    bridge: BridgeSettings = graph.settings["sim_bridge"]
    backend = GraphBackend(graph)
    with Robot(backend) as robot:
        client = backend.client
        started_s, started_ns = time.monotonic(), client.stamp_ns
        client.frames.clear()
        client.frames.append(np.asarray(client.world.qpos))
        is_done, steps, details = _carry_out(robot, plan)
        client.run_until(round(robot.state().time_s * 1e9))
        outcome, scene_json = backend.outcome(), client.scene.description
        client.run_until(round((plan.seconds or 0) * 1e9))
        frames = list(client.frames) if plan.has_end else client.frames
        if plan.stay:
            _log.info("%s; running until Ctrl-C.", details.get("outcome", "ready").capitalize())
            with suppress(KeyboardInterrupt, WindowClosed):
                client.run_until(_FOR_EVER_NS)
        pace = (client.stamp_ns - started_ns) / 1e9 / (time.monotonic() - started_s)

    from mpact_sim_bridge.scene_file import scene_from_json
    from mpact_sim_bridge.scoring import is_achieved

    is_done = is_done and is_achieved(steps, outcome, scene_from_json(scene_json))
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

        film(video, scene_from_json(client.scene.description), bridge, frames, FRAMES_PER_S)
        report["video"] = video.absolute()
    return report


def _carry_out(robot: Robot, plan: SimulatedRun) -> tuple[bool, list[Step], dict[str, Any]]:
    """Whether the stack calls it done, the steps that it understood, and how it ended."""
    if plan.skill:
        played = robot.play(plan.skill)
        robot.sleep(_COMING_TO_REST_S)
        return played.success, [], play_report(played)
    if plan.task:
        result = robot.do(plan.task)
        if result.skill:
            robot.sleep(_COMING_TO_REST_S)
        return result.success, result.steps, task_report(result)
    return True, [], {}
