"""The client that conducts a simulated run, and keeps its ground truth for scoring and filming."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from mpact_msgs.msg import WorldState

from mpact_bringup.graph import Graph
from mpact_core.arrays import Floats
from mpact_node import interface
from mpact_node.client import StackClient
from mpact_node.messages import to_ns, to_time
from mpact_policy.skills.choreography import Choreography
from mpact_policy.skills.messages import to_perform_goal
from mpact_sim_bridge.settings import SETTLED_NS, WORLD_PERIOD_NS

FRAMES_PER_S = 1e9 / WORLD_PERIOD_NS

_KEPT_S = 60
_STRIDE_NS, _COMING_TO_REST_NS = 10**9, 2 * 10**9
_START_TIMEOUT_S = 3600.0  # the first start downloads CLIP


class SimulationClient(StackClient):
    """In lock step it holds the clock while any node thinks."""

    def __init__(self, check: Callable[[], None], *, lock_step: bool) -> None:
        super().__init__(check, _START_TIMEOUT_S)
        self.world, self.frames = WorldState(), deque[Floats](maxlen=int(_KEPT_S * FRAMES_PER_S))
        self._lock_step = lock_step
        self._beating: set[str] = set()
        interface.HEARTBEAT.subscribe(self, lambda name: self._beating.add(name.data))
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
        if "context" in graph.settings:
            self.ready(interface.ENCODE_CONTEXT)
        if "planner" in graph.settings:
            self.ready(interface.PERFORM_TASK)
        viewers = graph.settings.keys() & {"page", "window"}
        self.wait(lambda: viewers <= self._beating, "the page and the window")
        self.wait(lambda: self.count_publishers(interface.IMAGE.name), "the camera")
        self.wait(lambda: self.status.mode == "tracking" or self.status.faults, "the tracker")
        if not self._lock_step:  # for the tracker to hear that it is in control
            self.run_until(self.stamp_ns + 2 * WORLD_PERIOD_NS)

    def do(self, goal: Any) -> Any:
        run_until, end_ns = self.ready(interface.RUN_UNTIL), self.stamp_ns

        def on_feedback(feedback: Any) -> None:
            nonlocal end_ns
            end_ns = max(end_ns, to_ns(feedback.next_observation))
            run_until.call_async(interface.RUN_UNTIL.type.Request(time=to_time(end_ns)))

        goal.not_before = to_time(self.stamp_ns)
        result = self.finish(self.start(interface.PERFORM_TASK, goal, on_feedback))
        self.run_until(end_ns + _COMING_TO_REST_NS * bool(result.skill))
        return result

    def perform(self, choreography: Choreography) -> Any:
        reports: list[Any] = []
        result = self.start(
            interface.PERFORM, to_perform_goal(choreography), reports.append
        ).get_result_async()
        self.wait(lambda: reports or result.done(), "the skill's start")
        if self._lock_step and not result.done():  # asking after each stride would slow it down
            self.run_until(self.stamp_ns + round(choreography.seconds * 1e9))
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
