"""One run of the simulated stack over ROS: start it, give it a task, score it, film it."""

import hashlib
import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mpact_msgs.msg import WorldState
from tqdm import tqdm

from mpact_bringup import network
from mpact_bringup.graph import Graph
from mpact_bringup.launcher import Launcher, ProcessEnded
from mpact_core.arrays import Floats, RgbImage
from mpact_node import interface
from mpact_node.client import StackClient, connected
from mpact_node.messages import to_ns, to_time
from mpact_sim_bridge.bridge_node import WORLD_PERIOD_NS
from mpact_sim_bridge.camera import Camera, onlooker_view
from mpact_sim_bridge.referee import touched_only_the_named_block
from mpact_sim_bridge.scenes import SETTLED_NS, scene_spec
from mpact_sim_bridge.settings import BridgeSettings
from mpact_sim_bridge.video import write_video

_FPS = 1e9 / WORLD_PERIOD_NS
_MAX_VIDEO_S = 60
_VIDEO_SIZE_PX = (800, 600)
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
        self.wait(lambda: self.count_publishers(interface.IMAGE.name), "the camera")
        self.wait(lambda: self.status.mode == "tracking" or self.status.faults, "the tracker")

    def do(self, instruction: str) -> Any:
        run_until, end_ns = self.ready(interface.RUN_UNTIL), self.stamp_ns

        def on_feedback(feedback: Any) -> None:
            nonlocal end_ns
            end_ns = max(end_ns, to_ns(feedback.next_observation))
            run_until.call_async(interface.RUN_UNTIL.type.Request(time=to_time(end_ns)))

        result = self.perform_task(instruction, self.stamp_ns, on_feedback)
        self.run_until(end_ns)
        return result

    def _on_world(self, world: WorldState) -> None:
        self.world = world
        if not world.paused:
            self.frames.append(np.asarray(world.qpos))


def simulate(
    graph: Graph, task: str | None, seconds: float | None, video: Path | None
) -> dict[str, Any]:
    """Runs until the task is over and the seconds have passed; with neither, until told to end."""
    bridge: BridgeSettings = graph.settings["sim_bridge"]
    domain, lock = network.claim_domain(network.SIMULATION_DOMAINS)
    os.environ.update(network.ros_environment(domain))
    result = None
    with (
        lock,
        Launcher(graph.processes(), {}) as launcher,
        connected(lambda: SimulationClient(launcher.check, lock_step=bridge.lock_step)) as client,
    ):
        started_s, started_ns = time.monotonic(), 0
        try:
            client.await_stack(graph)
            _log.info("The stack is up, on ROS domain %d.", domain)
            client.frames = deque([np.asarray(client.world.qpos)], client.frames.maxlen)
            started_s, started_ns = time.monotonic(), client.stamp_ns
            if task:
                result = client.do(task)
            client.run_until(round((seconds or (0 if task else 1e9)) * 1e9))
        except ProcessEnded as ended:
            if (ended.name, ended.status) != ("window", 0):
                raise
        pace = (client.stamp_ns - started_ns) / 1e9 / (time.monotonic() - started_s)

    world = client.world
    report: dict[str, Any] = {
        "success": not (world.fell or client.status.faults),
        "fell": world.fell,
    }
    if task:
        is_done = bool(result and result.done)
        report["success"] &= is_done and touched_only_the_named_block(task, set(world.touched))
        report |= {"outcome": result and result.message, "primitives": result and result.primitives}
    report |= {
        "touched": list(world.touched),
        "faults": list(client.status.faults),
        "simulated_s": client.stamp_ns / 1e9,
    }
    if bridge.lock_step:  # nothing in this report may then depend on the wall clock
        _log.info("Ran at %.1f times real time.", pace)
        report["final_state_digest"] = hashlib.sha256(world.qpos).hexdigest()[:16]
    else:
        report["real_time_factor"] = pace
    if video and client.frames:
        write_video(video, _pictures(bridge, client.frames), _FPS)
        report["video"] = video.absolute()
    return report


def _pictures(bridge: BridgeSettings, frames: Sequence[Floats]) -> Iterator[RgbImage]:
    """An onlooker's view, with what the head camera saw in a corner."""
    model = scene_spec(bridge.scene, *bridge.build).compile()
    onlooker, head = (
        Camera(model, onlooker_view(), _VIDEO_SIZE_PX),
        Camera(model, size_px=(286, 160)),
    )
    for qpos in tqdm(frames, desc="video", unit="frame", disable=None):
        picture, inset = onlooker.render(qpos), head.render(qpos)
        picture[: len(inset), -inset.shape[1] :] = inset
        yield picture
