"""The head camera's node: fetches frames from the robot, and publishes them as RealSense would."""

import time
from contextlib import closing

from typing_extensions import override

from mpact_core.errors import SetupError
from mpact_g1_bridge.camera_link import CameraLink
from mpact_g1_bridge.settings import CameraLinkSettings
from mpact_node import interface
from mpact_node.messages import to_image_message
from mpact_node.node import StackNode, run_node
from mpact_node.scene_messages import to_camera_info, to_depth_message

_RECONNECT_S = 2.0


class HeadCameraNode(StackNode):
    """It outlasts a camera that is missing, and says once what is wrong."""

    def __init__(self) -> None:
        super().__init__("head_camera")
        self._settings = self.declare_settings(CameraLinkSettings)
        # Reliable, as RealSense's are: subscribers of either kind can then listen.
        self._colours = interface.IMAGE.publisher(self, 1)
        self._depths = interface.DEPTH.publisher(self, 1)
        self._infos = interface.CAMERA_INFO.publisher(self, 1)
        self._complaint = ""

    @override
    def run(self) -> None:
        while self.running:
            try:
                with closing(CameraLink(self._settings)) as link:
                    self._relay(link)
            except SetupError as error:
                if str(error) != self._complaint:
                    print(f"No frames from {error}", flush=True)
                self._complaint = str(error)
                self.spin_until(lambda: False, time.monotonic() + _RECONNECT_S)

    def _relay(self, link: CameraLink) -> None:
        while self.running:
            due_s = time.monotonic() + 1 / self._settings.frame_rate_hz
            frame = link.read_frame()
            assert frame.depth_m is not None and frame.intrinsics
            colour = to_image_message(frame.colour, frame.stamp_ns)
            self._infos.publish(to_camera_info(frame.intrinsics, colour))
            self._colours.publish(colour)
            self._depths.publish(to_depth_message(frame.depth_m, frame.stamp_ns))
            if self._complaint:
                print("The camera's frames are coming.", flush=True)
            self._complaint = ""
            self.spin_until(lambda: False, due_s)


def main() -> None:
    """The node's process."""
    run_node(HeadCameraNode)


if __name__ == "__main__":
    main()
