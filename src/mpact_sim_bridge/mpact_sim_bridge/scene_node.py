"""The base of the nodes that draw the simulated world."""

from abc import ABC, abstractmethod

import numpy as np
from mpact_msgs.msg import WorldState

from mpact_node import interface
from mpact_node.node import StackNode
from mpact_sim_bridge.scenes import scene_spec
from mpact_sim_bridge.settings import SceneSettings


class SceneNode(StackNode, ABC):
    def follow_world(self, settings: SceneSettings) -> None:
        self.model = scene_spec(settings.scene, *settings.build).compile()
        interface.WORLD_STATE.subscribe(self, self._on_world, interface.NEWEST)

    @abstractmethod
    def show(self, world: WorldState) -> None: ...

    def _on_world(self, world: WorldState) -> None:
        if len(world.qpos) == self.model.nq and np.isfinite(world.qpos).all():
            self.show(world)
