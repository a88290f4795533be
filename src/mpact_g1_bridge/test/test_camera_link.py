"""The camera's route, with stand-ins for SSH and for the RealSense."""

import ast
import os
import socket
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpact_core.camera import Intrinsics
from mpact_core.errors import SetupError
from mpact_core.processes import runtime_folder
from mpact_g1_bridge import camera_server
from mpact_g1_bridge.camera_link import CameraLink
from mpact_g1_bridge.settings import CameraLinkSettings

# Its clock is an hour behind, as a Jetson's is without internet, and its frames are 2 s old.
PYREALSENSE2 = """
import os, time
from unittest.mock import MagicMock
true_time = time.time
time.time = lambda: true_time() - 3600
sdk = MagicMock()
sdk.context().query_devices.return_value = [MagicMock(get_info=lambda _: "3.2")]
profile, frames = sdk.pipeline().start(), sdk.pipeline().wait_for_frames()
lens = profile.get_stream().as_video_stream_profile().get_intrinsics()
lens.configure_mock(width=3, height=2, fx=400.0, fy=410.0, ppx=1.25, ppy=0.75)
profile.get_device().first_depth_sensor().get_depth_scale.return_value = 0.0005
frames.get_color_frame().get_data.return_value = bytearray(range(18))
frames.get_color_frame().get_timestamp = lambda: 1000 * (time.time() - 2)
sdk.align().process().get_depth_frame().get_data.return_value = b"\\xe8\\x03" * 5 + b"\\0\\0"
if os.environ.get("UNPLUGGED"):
    sdk.context().query_devices.return_value = []
__getattr__ = lambda name: getattr(sdk, name)
"""
# Like the real one, it hands its last argument to a shell, whose login script talks.
SSH = """#!/bin/sh
for last; do :; done
[ -z "$NO_KEY" ] || { echo "Permission denied (publickey,password)." >&2; exit 255; }
printf "ros:foxy(1) noetic(2) ?\\nwelcome"
exec sh -c "$last"
"""


@pytest.fixture
def jetson(tmp_path, monkeypatch):
    (tmp_path / "pyrealsense2.py").write_text(PYREALSENSE2)
    (tmp_path / "ssh").write_text(SSH)
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def first_frame(camera, **settings):
    with closing(CameraLink(CameraLinkSettings(camera=camera, **settings))) as link:
        return link.read_frame()


@pytest.mark.parametrize("camera", ["owner@localhost", "local"])
def test_a_frame_arrives_whole_and_dated_by_our_clock(jetson, camera):
    started_s = time.time()
    frame = first_frame(camera)
    assert frame.colour[1, 2].tolist() == [15, 16, 17]
    assert frame.depth_m == pytest.approx(np.array([[0.5, 0.5, 0.5], [0.5, 0.5, 0]]))
    assert frame.intrinsics == Intrinsics(fx=400, fy=410, cx=1.25, cy=0.75)
    assert started_s < frame.stamp_ns / 1e9 + 2 < time.time()


@pytest.mark.parametrize(
    ("variable", "message"),
    [("NO_KEY", "Permission denied.*ssh-copy-id owner@localhost"), ("UNPLUGGED", "its cable")],
)
def test_a_failure_gives_its_remedy(jetson, monkeypatch, variable, message):
    monkeypatch.setenv(variable, "1")
    with pytest.raises(SetupError, match=message):
        first_frame("owner@localhost")


def test_the_server_needs_only_the_standard_library_of_python_3_8():
    tree = ast.parse(Path(camera_server.__file__).read_text(), feature_version=(3, 8))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name).split(".")[0] for node in imports}
    assert modules - sys.stdlib_module_names == {"pyrealsense2"}


HEADER = b'{"width":1,"height":1,"fx":1,"fy":1,"cx":0,"cy":0,"depth_unit_m":1,"age_s":0}\n'


@given(st.integers(0, len(HEADER)), st.integers(0, 3), st.binary(max_size=4))
def test_a_damaged_answer_is_a_frame_or_a_clear_error(at, cut, inserted):
    settings = CameraLinkSettings(loopback_domain=101)
    path = runtime_folder() / f"{settings.emulated_camera_name}.socket"
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()

        def answer():
            with listener.accept()[0] as client:
                client.recv(1)
                damaged = HEADER[:at] + inserted + HEADER[at + cut :]
                client.sendall(camera_server.GREETING + damaged + bytes(5))

        (server := threading.Thread(target=answer)).start()
        try:
            assert first_frame("emulator", loopback_domain=101).colour.shape == (1, 1, 3)
        except SetupError as error:
            assert "the camera (emulator)" in str(error)
        server.join()
    path.unlink()
