"""This computer's end of `camera_server`: over SSH, on this computer, or in the emulator."""

import shlex
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from mpact_core.camera import CameraFrame, Intrinsics
from mpact_core.errors import SetupError
from mpact_core.processes import runtime_folder
from mpact_g1_bridge import camera_server
from mpact_g1_bridge.settings import EMULATED_CAMERA, LOCAL_CAMERA, CameraLinkSettings

_FIRST_FRAME_S, _FRAME_S, _HANG_UP_S = 30.0, 6.0, 2.0  # the server gives up on a frame after 5 s
_LONGEST_LINE = 4096
# It never asks for a password, and notices a pulled cable.
_SSH = ["ssh", "-T", "-oBatchMode=yes", "-oConnectTimeout=5", "-oServerAliveInterval=1", "--"]

_Size = Annotated[int, msgspec.Meta(ge=1, le=4096)]
_Positive = Annotated[float, msgspec.Meta(gt=0)]


class _FrameHeader(msgspec.Struct):
    """What the server says of each frame."""

    width: _Size
    height: _Size
    fx: _Positive
    fy: _Positive
    cx: float
    cy: float
    depth_unit_m: _Positive
    age_s: Annotated[float, msgspec.Meta(ge=-3600, le=3600)]


class CameraLink:
    """A connection to the camera. Any failure is a SetupError, after which it is to be closed."""

    def __init__(self, settings: CameraLinkSettings) -> None:
        self._name, self._exits = settings.camera, ExitStack()
        self._complaints = self._exits.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        if settings.camera == EMULATED_CAMERA:
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.connect_ex(
                str(runtime_folder() / f"{settings.emulated_camera_name}.socket")
            )
        else:
            self._socket = self._start_server()
        self._exits.enter_context(self._socket)
        self._answers = self._exits.enter_context(self._socket.makefile("rb"))
        self._socket.settimeout(_FIRST_FRAME_S)
        self._is_greeted = False

    def read_frame(self) -> CameraFrame:
        """A new frame, stamped with this computer's time at which it was taken."""
        header = self._ask()
        stamp_ns = time.time_ns() - round(1e9 * max(header.age_s, 0.0))
        shape = header.height, header.width
        colour = np.frombuffer(self._read(3 * shape[0] * shape[1]), np.uint8)
        depth = np.frombuffer(self._read(2 * shape[0] * shape[1]), "<u2")
        depth_m = depth.reshape(shape) * np.float32(header.depth_unit_m)
        intrinsics = Intrinsics(header.fx, header.fy, header.cx, header.cy)
        return CameraFrame(colour.reshape(*shape, 3), depth_m, intrinsics, None, stamp_ns)

    def close(self) -> None:
        """Hang up, which ends the server."""
        self._exits.close()

    def _start_server(self) -> socket.socket:
        source = Path(camera_server.__file__).read_text()
        command = [*_SSH, self._name, shlex.join(["python3", "-c", source])]
        if self._name == LOCAL_CAMERA:
            command = [sys.executable, "-c", source]
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                server = subprocess.Popen(
                    command, stdin=theirs.fileno(), stdout=theirs.fileno(), stderr=self._complaints
                )
            except FileNotFoundError:
                raise SetupError("the camera needs ssh: sudo apt install openssh-client") from None
        self._exits.callback(_await_end, server)
        return ours

    def _ask(self) -> _FrameHeader:
        with suppress(OSError):  # a server that has ended may still have said why
            self._socket.sendall(b"\n")
        while not self._is_greeted:  # a login script may print first
            self._is_greeted = self._read_line().endswith(camera_server.GREETING)
        try:
            answer = msgspec.json.decode(self._read_line(), type=dict)
            if "error" in answer:
                raise self._failure(str(answer["error"]))
            header = msgspec.convert(answer, _FrameHeader)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self._failure(f"its answer makes no sense ({error})") from None
        self._socket.settimeout(_FRAME_S)
        return header

    def _read_line(self) -> bytes:
        with suppress(OSError):
            if line := self._answers.readline(_LONGEST_LINE):
                return line
        raise self._silence()

    def _read(self, size: int) -> bytes:
        with suppress(OSError):
            if len(data := self._answers.read(size)) == size:
                return data
        raise self._silence()

    def _silence(self) -> SetupError:
        self._complaints.seek(0)
        last_words = self._complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        if self._is_greeted or self._name in (LOCAL_CAMERA, EMULATED_CAMERA):
            return self._failure(last_words or "it does not answer")
        return self._failure(
            f"{last_words or 'it does not answer.'} `ssh {self._name}` must work without a "
            f"password; set that up with: ssh-copy-id {self._name}"
        )

    def _failure(self, reason: str) -> SetupError:
        return SetupError(f"the camera ({self._name}): {reason}")


def _await_end(server: "subprocess.Popen[bytes]") -> None:
    with suppress(subprocess.TimeoutExpired):
        server.wait(_HANG_UP_S)
    server.kill()
    server.wait()
