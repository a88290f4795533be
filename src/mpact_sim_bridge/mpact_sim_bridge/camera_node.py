"""The simulated head camera. It has a process of its own, so that drawing never delays a tick."""

import time

import mujoco
import numpy as np
from mpact_msgs.msg import SimulatedScene, WorldState

from mpact_node import interface
from mpact_node.messages import to_image_message, to_ns
from mpact_node.node import run_node
from mpact_node.scene_messages import to_camera_info, to_depth_message
from mpact_sim_bridge.head_camera import INTRINSICS, SimulatedD435
from mpact_sim_bridge.scene_node import SceneNode
from mpact_sim_bridge.settings import CameraSettings


class CameraNode(SceneNode):
    """Publishes colour, aligned depth and the intrinsics, as RealSense's driver does."""

    def __init__(self) -> None:
        super().__init__("camera")
        self._settings = settings = self.declare_settings(CameraSettings)
        self._period_ns = round(1e9 / settings.frame_rate_hz)
        self._stamp_ns, self._drawn_ns = -self._period_ns, 0
        # Reliable, as RealSense's are: subscribers of either kind can then listen.
        self._images = interface.IMAGE.publisher(self, 1)
        self._depths = interface.DEPTH.publisher(self, 1)
        self._infos = interface.CAMERA_INFO.publisher(self, 1)
        self.follow_world(settings, detailed=False)

    def load(self, model: mujoco.MjModel, scene: SimulatedScene) -> None:
        """Look into a new scene."""
        self._camera = SimulatedD435(model, scene.seed if self._settings.sensor_noise else None)
        self._stamp_ns, self._began_ns = -self._period_ns, to_ns(scene.stamp)

    def show(self, world: WorldState) -> None:
        """Publish a frame if one is due, or if lock step waits."""
        stamp_ns = to_ns(world.stamp)
        is_due = stamp_ns // self._period_ns != self._stamp_ns // self._period_ns
        # Ahead of real time, drawing every frame would take the cores from the simulation.
        has_rested = time.monotonic_ns() - self._drawn_ns > 0.7 * self._period_ns
        if not (world.paused or (is_due and has_rested)):
            return
        if stamp_ns != self._stamp_ns:
            self._stamp_ns, self._drawn_ns = stamp_ns, time.monotonic_ns()
            colour, depth_m = self._camera.shoot(np.asarray(world.qpos), stamp_ns - self._began_ns)
            self._image = to_image_message(colour, stamp_ns)
            self._depth = to_depth_message(depth_m, stamp_ns)
        self._images.publish(self._image)
        self._depths.publish(self._depth)
        self._infos.publish(to_camera_info(INTRINSICS, self._image))


def main() -> None:
    """Run the node."""
    run_node(CameraNode)


if __name__ == "__main__":
    main()
