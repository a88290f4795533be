"""The doctor's checks of the head camera: its frames, their age, and its calibration."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_core.bodies import STOCK_CAMERA_MOUNT, RobotSettings
from mpact_core.camera import CameraFrame
from mpact_core.errors import SetupError
from mpact_core.kinematics import Kinematics
from mpact_core.state import RobotState
from mpact_g1_bridge.camera_link import CameraLink
from mpact_g1_bridge.doctor import Advice, run_check
from mpact_g1_bridge.settings import NO_CAMERA, CameraLinkSettings
from mpact_perception.calibration_file import read_calibration
from mpact_perception.cloud import Cloud
from mpact_perception.surfaces import dominant_plane

_FRAMES = 15  # a second's worth, in which the exposure settles
_LEAST_DEPTH_SHARE, _DARKEST = 0.3, 15
_OLDEST_S = 0.3
_MOST_TILT_RAD, _WALL_RAD = np.radians(3), np.radians(45)


class CameraDoctor:
    """`parameters` are those that the robot's graph would have, and `state` is the robot's."""

    def __init__(self, parameters: Mapping[str, Any], state: RobotState) -> None:
        self._parameters, self._state = parameters, state
        self._frame: CameraFrame | None = None
        self._ages_s: list[float] = []

    def examine(self) -> Iterator[dict[str, str]]:
        """Without frames, only the stored calibration is checked."""
        yield run_check(self.camera)
        if self._frame:
            yield run_check(self.camera_age)
        yield run_check(self.calibration)

    def camera(self) -> str:
        """Colour and depth arrive, and show something."""
        settings = CameraLinkSettings.parse_own(self._parameters)
        if settings.camera == NO_CAMERA:
            raise Advice(
                "none is named; for the robot's own, add --camera unitree@192.168.123.164. "
                "Check one that is on ROS already with: mpact look"
            )
        with closing(CameraLink(settings)) as link:
            for _ in range(_FRAMES):
                frame = link.read_frame()
                self._ages_s.append((time.time_ns() - frame.stamp_ns) / 1e9)
        assert frame.depth_m is not None and frame.intrinsics
        height, width = frame.depth_m.shape
        frame.intrinsics.check(height, width)
        self._frame, depth_share = frame, np.mean(frame.depth_m > 0)
        if frame.colour.mean() < _DARKEST or depth_share < _LEAST_DEPTH_SHARE:
            raise SetupError(
                f"the picture is dark, or lacks depth ({depth_share:.0%} has it); switch the light "
                "on, and take any film or cover off the camera"
            )
        return f"{width} x {height}, with depth at {depth_share:.0%} of the pixels"

    def camera_age(self) -> str:
        """Frames are fresh when they arrive."""
        age_s = float(np.median(self._ages_s))
        if age_s > _OLDEST_S:
            raise Advice(
                f"frames arrive {age_s * 1000:.0f} ms old, against {_OLDEST_S * 1000:.0f}; use a "
                "gigabit cable, and close other programs on both computers"
            )
        return f"frames arrive {age_s * 1000:.0f} ms old"

    def calibration(self) -> str:
        """The mount has been measured, and by it the floor or a table still looks level."""
        robot = RobotSettings.parse_own(self._parameters)
        tilt_rad = self._surface_tilt_rad(robot)
        seen = ""
        if tilt_rad is not None:
            seen = f"; the largest surface looks {np.degrees(tilt_rad):.1f} degrees off level"
        is_stored = read_calibration(Path(self._parameters["calibration"])) is not None
        if not is_stored and robot.camera_mount == STOCK_CAMERA_MOUNT:
            raise Advice(f"the camera's mount is not measured{seen}. Run: mpact calibrate")
        if tilt_rad is not None and tilt_rad > _MOST_TILT_RAD:
            raise SetupError(f"the camera or the head has moved{seen}. Run: mpact calibrate")
        return f"the camera's mount is measured{seen}"

    def _surface_tilt_rad(self, robot: RobotSettings) -> float | None:
        if self._frame is None:
            return None
        kinematics = Kinematics(robot.hands, robot.body, robot.camera_mount)
        odom_from_torso = kinematics.torso_from_odom(self._state).inverse()
        up = (odom_from_torso * kinematics.torso_from(g1.CAMERA_OPTICAL_FRAME)).rotation[2]
        plane = dominant_plane(Cloud.sample(self._frame), expected_up=None)
        if plane is None:
            return None
        tilt_rad = float(np.arccos(np.clip(plane.up @ up, -1, 1)))
        return tilt_rad if tilt_rad < _WALL_RAD else None
