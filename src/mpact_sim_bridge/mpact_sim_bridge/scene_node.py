"""The base of the nodes that draw the simulated world."""

from abc import ABC, abstractmethod

import mujoco
import numpy as np
from mpact_msgs.msg import SimulatedScene, WorldState

from mpact_core.bodies import RobotSettings
from mpact_core.errors import InputError
from mpact_node import interface
from mpact_node.node import StackNode
from mpact_sim_bridge.scene_file import scene_from_json
from mpact_sim_bridge.scene_model import compile_scene


class SceneNode(StackNode, ABC):
    """Keeps a model of whichever scene the simulator has loaded."""

    def follow_world(self, robot: RobotSettings, *, detailed: bool) -> None:
        """From now on, call `load` with each new scene's model and `show` with each state."""
        self._robot, self._is_detailed = robot, detailed
        self._scene_number, self._qpos_size = -1, 0
        interface.SIMULATED_SCENE.subscribe(self, self._on_scene)
        interface.WORLD_STATE.subscribe(self, self._on_world, interface.NEWEST)

    @abstractmethod
    def load(self, model: mujoco.MjModel, scene: SimulatedScene) -> None:
        """Draw this model from now on."""

    @abstractmethod
    def show(self, world: WorldState) -> None:
        """Draw one state of it."""

    def _on_scene(self, scene: SimulatedScene) -> None:
        try:
            description = scene_from_json(scene.description)
        except InputError:  # it is not the simulator's, so the last scene still holds
            return
        model = compile_scene(description, *self._robot.build, detailed=self._is_detailed)
        self._scene_number, self._qpos_size = scene.number, model.nq
        self.load(model, scene)

    def _on_world(self, world: WorldState) -> None:
        is_known = world.scene_number == self._scene_number and len(world.qpos) == self._qpos_size
        if is_known and np.isfinite(world.qpos).all():
            self.show(world)
