"""The emulated robot's head camera. Like the real one's computer, it has no ROS."""

import json
import socket
import sys
from contextlib import closing, suppress
from dataclasses import asdict

import numpy as np

from mpact_core.errors import SetupError
from mpact_core.processes import claim, interrupt_on_signals, run_reporting_errors, runtime_folder
from mpact_g1_bridge.camera_server import GREETING, Shot, serve
from mpact_sim_bridge.emulator.console import Console
from mpact_sim_bridge.head_camera import HEIGHT_PX, INTRINSICS, WIDTH_PX, HeadCamera
from mpact_sim_bridge.settings import EmulatorSettings
from mpact_sim_bridge.world import World

_HEADER = {"width": WIDTH_PX, "height": HEIGHT_PX, "depth_unit_m": 0.001, **asdict(INTRINSICS)}


class EmulatedCamera:
    """Draws a copy of the emulator's world, for one client at a time."""

    def __init__(self, settings: EmulatorSettings, listener: socket.socket) -> None:
        self._settings = settings
        self._listener = listener
        self._world = World(settings.scene, *settings.build, settings.seed)
        self._camera = HeadCamera(self._world, settings.seed, noisy=settings.sensor_noise)
        self._camera.capture()  # the first frame is slow

    def run(self) -> None:
        """For ever."""
        while True:
            with suppress(OSError, SetupError):  # either side has gone
                self._serve(self._listener.accept()[0])

    def _serve(self, client: socket.socket) -> None:
        with client, client.makefile("rb") as requests, client.makefile("wb") as answers:
            answers.write(GREETING)
            with closing(Console(self._settings)) as console:
                serve(lambda: self._take_shot(console), requests, answers)

    def _take_shot(self, console: Console) -> Shot:
        snapshot = console.snapshot()
        if (snapshot["seed"], snapshot["scene"]) != (self._world.seed, self._world.scene):
            self._world.renew(snapshot["seed"], snapshot["scene"])
            self._camera.capture()
            return self._take_shot(console)  # the snapshot has grown old meanwhile
        self._world.data.qpos, self._world.stamp_ns = snapshot["qpos"], snapshot["stamp_ns"]
        frame = self._camera.capture()
        assert frame.depth_m is not None
        pixels = frame.colour.tobytes() + np.rint(1000 * frame.depth_m).astype("<u2").tobytes()
        return Shot(_HEADER, snapshot["stamp_ns"] / 1e9, pixels)


def _emulate_camera() -> None:
    interrupt_on_signals()
    settings = EmulatorSettings.parse(json.loads(sys.argv[1]))
    lock = claim(settings.emulated_camera_name)
    if lock is None:
        raise SetupError(f"an emulator is already running on DDS domain {settings.loopback_domain}")
    path = runtime_folder() / f"{settings.emulated_camera_name}.socket"
    path.unlink(missing_ok=True)
    with lock, socket.socket(socket.AF_UNIX) as listener, suppress(KeyboardInterrupt):
        listener.bind(str(path))
        listener.listen()
        EmulatedCamera(settings, listener).run()


if __name__ == "__main__":
    run_reporting_errors(_emulate_camera)
