"""The emulated robot's head camera, on the ROS topics of RealSense's driver."""

from contextlib import suppress

from mpact_msgs.msg import WorldState

from mpact_core.errors import SetupError
from mpact_node.messages import to_time
from mpact_node.node import run_node
from mpact_sim_bridge.camera_node import CameraNode
from mpact_sim_bridge.emulator.console import Console
from mpact_sim_bridge.settings import EmulatorSettings


class EmulatorCameraNode(CameraNode):
    def __init__(self) -> None:
        super().__init__(EmulatorSettings)
        self._console: Console | None = None
        self.every(1 / self.settings.frame_rate_hz, self._take_picture)

    def _take_picture(self) -> None:
        assert isinstance(self.settings, EmulatorSettings)
        with suppress(SetupError):  # the emulator is starting or ending
            self._console = self._console or Console(self.settings)
            scene = self._console.snapshot()
            self.show(WorldState(stamp=to_time(scene["stamp_ns"]), qpos=scene["qpos"], paused=True))


def main() -> None:
    run_node(EmulatorCameraNode)


if __name__ == "__main__":
    main()
