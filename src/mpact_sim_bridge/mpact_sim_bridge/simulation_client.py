"""The client that conducts a simulated run, and keeps its ground truth for scoring and filming."""

import math
from collections import deque
from typing import Any

import numpy as np
from mpact_msgs.msg import SimulatedScene, WorldState

from mpact_bringup.graph import Graph
from mpact_core.arrays import Floats
from mpact_node import interface
from mpact_node.client import StackClient
from mpact_node.messages import to_ns, to_time
from mpact_sim_bridge.settings import SETTLED_NS, WORLD_PERIOD_NS

FRAMES_PER_S = 1e9 / WORLD_PERIOD_NS

_KEPT_S = 60
_START_TIMEOUT_S = 3600.0  # the first start downloads CLIP


class SimulationClient(StackClient):
    """Hears the simulated world, and lets a clock in lock step run."""

    def __init__(self, *, lock_step: bool, **options: Any) -> None:
        super().__init__(_START_TIMEOUT_S, **options)
        self.world, self.frames = WorldState(), deque[Floats](maxlen=int(_KEPT_S * FRAMES_PER_S))
        self._lock_step = lock_step
        self._beating: set[str] = set()
        interface.HEARTBEAT.subscribe(self, lambda name: self._beating.add(name.data))
        self.scene = SimulatedScene()
        interface.SIMULATED_SCENE.subscribe(self, lambda scene: setattr(self, "scene", scene))
        interface.WORLD_STATE.subscribe(self, self._on_world)

    @property
    def stamp_ns(self) -> int:
        """The simulated time."""
        return to_ns(self.world.stamp)

    def run_until(self, stamp_ns: int) -> None:
        """Return when the simulation has reached a time."""
        if self._lock_step:
            self.call(interface.RUN_UNTIL, time=to_time(stamp_ns))
        self.wait(
            lambda: self.stamp_ns >= stamp_ns and (self.world.paused or not self._lock_step),
            "the simulation",
            math.inf,
        )

    def await_stack(self, graph: Graph) -> None:
        """Return when the robot stands and every node is up."""
        self.run_until(SETTLED_NS)
        self.ready(interface.MOVE_HAND)
        if "context" in graph.settings:
            self.ready(interface.ENCODE_CONTEXT)
        if "planner" in graph.settings:
            self.ready(interface.PERFORM_TASK)
        viewers = graph.settings.keys() & {"page", "window"}
        self.wait(lambda: viewers <= self._beating, "the page and the window")
        self.wait(lambda: self.count_publishers(interface.IMAGE.name), "the camera")
        self.wait(lambda: self.scene.description, "the scene")
        self.wait(lambda: self.status.mode == "tracking" or self.status.faults, "the tracker")
        if not graph.settings[
            "sim_bridge"
        ].lock_step:  # for the tracker to hear that it is in control
            self.run_until(self.stamp_ns + 2 * WORLD_PERIOD_NS)

    def _on_world(self, world: WorldState) -> None:
        if world.scene_number != self.world.scene_number:  # a film shows one scene
            self.frames.clear()
        self.world = world
        if not world.paused:
            self.frames.append(np.asarray(world.qpos))
