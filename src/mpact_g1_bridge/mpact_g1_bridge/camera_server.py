"""Serves a RealSense's frames on standard output, one for each byte on standard input.

This one file runs on the robot's Jetson, with its stock Python 3.8 and pyrealsense2, so it imports
nothing of mpact's. It is sent there over SSH and opens no port.

After GREETING, each answer is a line of JSON, the colour (RGB bytes), and the depth that is aligned
to it (16 bits, little-endian, in `depth_unit_m`). A frame is dated by its age, so the two
computers' clocks need not agree.
"""

from __future__ import annotations

import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

GREETING = b"mpact camera 1\n"

_COLOUR_PX, _DEPTH_PX, _RATE_HZ = (640, 360), (640, 480), 15
_COLOUR_ON_USB_2_PX = (424, 240)  # there, a D435 offers fewer sizes
_SERVICE_TOOL, _VIDEO_SERVICE = Path("/unitree/sbin/mscli"), "video_hub_pc4"
_RELEASE_S = 5.0


class Shot(NamedTuple):
    """One frame."""

    header: dict[str, float]  # width, height, fx, fy, cx, cy and depth_unit_m
    taken_s: float  # by time.time()
    pixels: bytes


class CameraTrouble(Exception):
    """Its text says what the owner can do."""


def serve(take_shot: Callable[[], Shot], requests: IO[bytes], answers: IO[bytes]) -> None:
    """Answer requests until the other side hangs up."""
    while requests.read(1):
        shot = take_shot()
        header = dict(shot.header, age_s=time.time() - shot.taken_s)
        answers.write(json.dumps(header).encode() + b"\n" + shot.pixels)
        answers.flush()


class RealSense:
    """The first RealSense on this computer."""

    def __init__(self, sdk: Any) -> None:
        devices = sdk.context().query_devices()
        if not len(devices):
            raise CameraTrouble("no RealSense is plugged in; check its cable at the robot's neck")
        is_usb_2 = devices[0].get_info(sdk.camera_info.usb_type_descriptor).startswith("2")
        width, height = _COLOUR_ON_USB_2_PX if is_usb_2 else _COLOUR_PX
        streams = sdk.config()
        streams.enable_stream(sdk.stream.color, width, height, sdk.format.rgb8, _RATE_HZ)
        streams.enable_stream(sdk.stream.depth, *_DEPTH_PX, sdk.format.z16, _RATE_HZ)
        self._sdk, self._pipeline = sdk, sdk.pipeline()
        self._aligner = sdk.align(sdk.stream.color)
        profile = self._start(streams)
        lens = profile.get_stream(sdk.stream.color).as_video_stream_profile().get_intrinsics()
        self._header = {
            "width": lens.width,
            "height": lens.height,
            "fx": lens.fx,
            "fy": lens.fy,
            "cx": lens.ppx,
            "cy": lens.ppy,
            "depth_unit_m": profile.get_device().first_depth_sensor().get_depth_scale(),
        }

    def take_shot(self) -> Shot:
        """The newest frame that has not been taken yet."""
        frames = self._pipeline.wait_for_frames()
        colour = frames.get_color_frame()
        taken_ms = colour.get_timestamp()
        if colour.get_frame_timestamp_domain() == self._sdk.timestamp_domain.hardware_clock:
            taken_ms = colour.get_frame_metadata(self._sdk.frame_metadata_value.time_of_arrival)
        depth = self._aligner.process(frames).get_depth_frame()
        pixels = bytes(colour.get_data()) + bytes(depth.get_data())
        return Shot(self._header, taken_ms / 1000, pixels)

    def close(self) -> None:
        """Leave the camera to others."""
        self._pipeline.stop()

    def _start(self, streams: Any) -> Any:
        """Unitree's video service takes a moment to let go of the camera."""
        deadline = time.monotonic() + _RELEASE_S
        while True:
            try:
                return self._pipeline.start(streams)
            except RuntimeError as error:
                if "busy" not in str(error):
                    raise
                if time.monotonic() > deadline:
                    raise CameraTrouble(
                        "another program holds the camera. If it is Unitree's, run there: "
                        f"sudo {_SERVICE_TOOL} stopservice {_VIDEO_SERVICE}"
                    ) from error
            time.sleep(0.5)


@contextmanager
def _without_video_service() -> Iterator[None]:
    """Unitree's service feeds its phone app, and holds the camera from the moment of booting."""

    def switch(verb: str) -> None:
        if _SERVICE_TOOL.exists():
            command = [str(_SERVICE_TOOL), verb, _VIDEO_SERVICE]
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)

    switch("stopservice")
    try:
        yield
    finally:
        switch("startservice")


def _serve_realsense(answers: IO[bytes]) -> None:
    try:
        import pyrealsense2
    except ImportError as error:
        raise CameraTrouble(
            f"{error}; on the camera's computer, run: "
            "sudo apt install libusb-1.0-0 && python3 -m pip install pyrealsense2"
        ) from error
    with _without_video_service():
        camera = RealSense(pyrealsense2)
        try:
            serve(camera.take_shot, sys.stdin.buffer, answers)
        finally:
            camera.close()


def main() -> None:
    """Any trouble is the last answer, as {"error": its text}."""
    for number in (signal.SIGHUP, signal.SIGTERM):  # so that Unitree's service is started again
        signal.signal(number, lambda *_: sys.exit())
    answers = sys.stdout.buffer
    answers.write(GREETING)
    try:
        _serve_realsense(answers)
    except (CameraTrouble, RuntimeError) as error:  # the second is all that pyrealsense2 raises
        answers.write(json.dumps({"error": str(error)}).encode() + b"\n")
    answers.flush()


if __name__ == "__main__":
    main()
