"""One run of the simulated stack over ROS: start it, give it a task, score it, film it."""

import hashlib
import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from mpact_msgs.msg import WorldState
from tqdm import tqdm

from mpact_bringup import network
from mpact_bringup.graph import Graph
from mpact_bringup.launcher import Launcher, ProcessEnded
from mpact_core.arrays import Floats, RgbImage
from mpact_core.errors import MpactError
from mpact_node import interface
from mpact_node.client import StackClient, connected
from mpact_node.messages import to_ns, to_time
from mpact_policy.skills.choreography import Choreography
from mpact_policy.skills.messages import to_perform_goal
from mpact_sim_bridge.bridge_node import WORLD_PERIOD_NS
from mpact_sim_bridge.camera import Camera, onlooker_view
from mpact_sim_bridge.referee import touched_only_the_named_block
from mpact_sim_bridge.scenes import SETTLED_NS, scene_spec
from mpact_sim_bridge.settings import BridgeSettings
from mpact_sim_bridge.video import write_video

_FPS = 1e9 / WORLD_PERIOD_NS
_MAX_VIDEO_S = 60
_VIDEO_SIZE_PX = (800, 600)
_STRIDE_NS, _COMING_TO_REST_NS = 10**9, 2 * 10**9
_START_TIMEOUT_S = 3600.0  # the first start downloads CLIP

_log = logging.getLogger("mpact")


class SimulationClient(StackClient):
    """Scores from the ground truth. In lock step it holds the clock while any node thinks."""

    def __init__(self, check: Callable[[], None], *, lock_step: bool) -> None:
        super().__init__(check, _START_TIMEOUT_S)
        self.world, self.frames = WorldState(), deque[Floats](maxlen=int(_MAX_VIDEO_S * _FPS))
        self._lock_step = lock_step
        interface.WORLD_STATE.subscribe(self, self._on_world)

    @property
    def stamp_ns(self) -> int:
        return to_ns(self.world.stamp)

    def run_until(self, stamp_ns: int) -> None:
        if self._lock_step:
            self.call(interface.RUN_UNTIL, time=to_time(stamp_ns))
        self.wait(
            lambda: self.stamp_ns >= stamp_ns and (self.world.paused or not self._lock_step),
            "the simulation",
            math.inf,
        )

    def await_stack(self, graph: Graph) -> None:
        self.run_until(SETTLED_NS)
        self.ready(interface.MOVE_HAND)
        if "planner" in graph.settings:
            self.ready(interface.ENCODE_CONTEXT)
            self.ready(interface.PERFORM_TASK)
        if "page" in graph.settings:
            self.wait(lambda: "page" in self.get_node_names(), "the web page")
        self.wait(lambda: self.count_publishers(interface.IMAGE.name), "the camera")
        self.wait(lambda: self.status.mode == "tracking" or self.status.faults, "the tracker")
        if not self._lock_step:  # for the tracker to hear that it is in control
            self.run_until(self.stamp_ns + 2 * WORLD_PERIOD_NS)

    def do(self, instruction: str) -> Any:
        run_until, end_ns = self.ready(interface.RUN_UNTIL), self.stamp_ns

        def on_feedback(feedback: Any) -> None:
            nonlocal end_ns
            end_ns = max(end_ns, to_ns(feedback.next_observation))
            run_until.call_async(interface.RUN_UNTIL.type.Request(time=to_time(end_ns)))

        result = self.perform_task(instruction, self.stamp_ns, on_feedback)
        self.run_until(end_ns + _COMING_TO_REST_NS * bool(result.skill))
        return result

    def perform(self, choreography: Choreography) -> Any:
        reports: list[Any] = []
        result = self.start(
            interface.PERFORM, to_perform_goal(choreography), reports.append
        ).get_result_async()
        self.wait(lambda: reports or result.done(), "the skill's start")
        while not result.done():
            self.run_until(self.stamp_ns + _STRIDE_NS)
            if self._lock_step:  # a report from after this moment says that it is still playing
                reports.clear()
                self.wait(lambda: result.done() or len(reports) > 2, "the skill")
        self.run_until(self.stamp_ns + _COMING_TO_REST_NS)
        return result.result().result

    def _on_world(self, world: WorldState) -> None:
        self.world = world
        if not world.paused:
            self.frames.append(np.asarray(world.qpos))


@dataclass(frozen=True)
class Programme:
    """A run lasts until its task or skill is over and its seconds have passed, or else stays."""

    task: str | None = None
    skill: Choreography | None = None
    seconds: float | None = None
    stay: bool = False  # until Ctrl-C, or until the window is closed

    @property
    def has_end(self) -> bool:
        return bool(self.task or self.skill or self.seconds)


def simulate(graph: Graph, programme: Programme, video: Path | None) -> dict[str, Any]:
    bridge: BridgeSettings = graph.settings["sim_bridge"]
    domain, lock = network.claim_domain(network.SIMULATION_DOMAINS)
    os.environ.update(network.ros_environment(domain))
    report: dict[str, Any] = {}
    with (
        lock,
        Launcher(graph.processes(), {}) as launcher,
        connected(
            lambda: SimulationClient(partial(_check, launcher), lock_step=bridge.lock_step)
        ) as client,
        suppress(_WindowClosed),
    ):
        client.await_stack(graph)
        _log.info("The stack is up, on ROS domain %d.", domain)
        report, frames = (
            _run(client, programme, lock_step=bridge.lock_step),
            list(client.frames),
        )
        if programme.stay:
            _log.info(
                "%s It keeps running until Ctrl-C.",
                report.get("outcome", "standing").capitalize() + ".",
            )
            with suppress(KeyboardInterrupt):
                client.run_until(10**18)
    if not report:
        raise MpactError("the window was closed before the run was over")
    if video:
        write_video(video, _pictures(bridge, frames if programme.has_end else client.frames), _FPS)
        report["video"] = video.absolute()
    return report


class _WindowClosed(Exception):
    pass


def _check(launcher: Launcher) -> None:
    try:
        launcher.check()
    except ProcessEnded as ended:
        raise (_WindowClosed if (ended.name, ended.status) == ("window", 0) else ended) from None


def _run(client: SimulationClient, programme: Programme, *, lock_step: bool) -> dict[str, Any]:
    started_s, started_ns = time.monotonic(), client.stamp_ns
    client.frames = deque([np.asarray(client.world.qpos)], client.frames.maxlen)
    details, is_done = dict[str, Any](), True
    if programme.skill:
        result = client.perform(programme.skill)
        details, is_done = {"outcome": result.message}, result.finished
    if programme.task:
        result = client.do(programme.task)
        details = {
            "outcome": result.message,
            "primitives": result.primitives,
            "skill": result.skill or None,
        }
        is_done = result.done and bool(
            result.skill or touched_only_the_named_block(programme.task, set(client.world.touched))
        )
    client.run_until(round((programme.seconds or 0) * 1e9))
    world, faults = client.world, list(client.status.faults)
    report = {"success": is_done and not (world.fell or faults), "fell": world.fell, **details}
    report |= {
        "touched": list(world.touched),
        "faults": faults,
        "simulated_s": client.stamp_ns / 1e9,
    }
    pace = (client.stamp_ns - started_ns) / 1e9 / (time.monotonic() - started_s)
    if lock_step:  # nothing in this report may then depend on the wall clock
        _log.info("Ran at %.1f times real time.", pace)
        return report | {"final_state_digest": hashlib.sha256(world.qpos).hexdigest()[:16]}
    return report | {"real_time_factor": pace}


def _pictures(bridge: BridgeSettings, frames: Sequence[Floats]) -> Iterator[RgbImage]:
    """An onlooker's view, with what the head camera saw in a corner."""
    model = scene_spec(bridge.scene, *bridge.build).compile()
    view = onlooker_view()
    onlooker, head = Camera(model, view, _VIDEO_SIZE_PX), Camera(model, size_px=(286, 160))
    for qpos in tqdm(frames, desc="video", unit="frame", disable=None):
        view.lookat[:2] += 0.1 * (qpos[:2] - view.lookat[:2]) * (np.linalg.norm(qpos[:2]) > 0.1)
        picture, inset = onlooker.render(qpos), head.render(qpos)
        picture[: len(inset), -inset.shape[1] :] = inset
        yield picture
