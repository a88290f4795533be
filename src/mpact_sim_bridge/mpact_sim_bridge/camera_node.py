"""The simulated head camera. It has a process of its own, so that drawing never delays a tick."""

import time

import numpy as np
from mpact_msgs.msg import WorldState
from sensor_msgs.msg import CameraInfo, Image

from mpact_node import interface
from mpact_node.messages import to_image_message, to_ns
from mpact_node.node import run_node
from mpact_sim_bridge.camera import Camera
from mpact_sim_bridge.head_camera import HEIGHT_PX, INTRINSICS, WIDTH_PX
from mpact_sim_bridge.scene_node import SceneNode
from mpact_sim_bridge.settings import CameraSettings


class CameraNode(SceneNode):
    def __init__(self, kind: type[CameraSettings] = CameraSettings) -> None:
        super().__init__("camera")
        self.settings = settings = self.declare_settings(kind)
        self.follow_world(settings)
        self._camera = Camera(self.model, size_px=(WIDTH_PX, HEIGHT_PX))
        self._period_ns = round(1e9 / settings.frame_rate_hz)
        self._frame = Image()
        self._stamp_ns, self._drawn_ns = -self._period_ns, 0
        # Reliable, as RealSense's are: subscribers of either kind can then listen.
        self._images = interface.IMAGE.publisher(self, 1)
        self._infos = interface.CAMERA_INFO.publisher(self, 1)

    def show(self, world: WorldState) -> None:
        stamp_ns = to_ns(world.stamp)
        is_due = stamp_ns // self._period_ns != self._stamp_ns // self._period_ns
        # Ahead of real time, drawing every frame would take the cores from the simulation.
        has_rested = time.monotonic_ns() - self._drawn_ns > 0.7 * self._period_ns
        if not (world.paused or (is_due and has_rested)):
            return
        if stamp_ns != self._stamp_ns:
            self._stamp_ns, self._drawn_ns = stamp_ns, time.monotonic_ns()
            self._frame = to_image_message(self._camera.render(np.asarray(world.qpos)), stamp_ns)
        self._images.publish(self._frame)
        self._infos.publish(_pinhole_info(self._frame))


def _pinhole_info(frame: Image) -> CameraInfo:
    intrinsics = np.diag([INTRINSICS.fx, INTRINSICS.fy, 1.0])
    intrinsics[:2, 2] = (frame.width - 1) / 2, (frame.height - 1) / 2
    return CameraInfo(
        header=frame.header,
        height=frame.height,
        width=frame.width,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=intrinsics.ravel(),
        r=np.eye(3).ravel(),
        p=np.pad(intrinsics, ((0, 0), (0, 1))).ravel(),
    )


def main() -> None:
    run_node(CameraNode)


if __name__ == "__main__":
    main()
