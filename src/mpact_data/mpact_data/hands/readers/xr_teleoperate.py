"""Episodes of Unitree's xr_teleoperate, and of avp_teleoperate before it."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_data.hands.images import chosen_camera, image_files
from mpact_data.hands.readers.json_episodes import JsonEpisodes, entries, entry
from mpact_data.hands.recording import HandRecording
from mpact_data.hands.robot import Limbs, robot_motion, unnamed_limb
from mpact_data.text_files import number_rows, warn_once

# What the recorder writes unless its user edits it.
_PLACEHOLDERS = (
    "Pick up the red cup on the table.",
    "e.g. pick the red cube on the table.",
    "pick up cube.",
)


class XrTeleoperate(JsonEpisodes):
    format = "xr_teleoperate"
    opens_with = "{"

    @cached_property
    def simulated(self) -> bool:
        """As the first sound episode says; damaged ones are named when they are read."""
        for index in range(len(self)):
            with suppress(InputError):
                robot = self.read(index).robot
                return robot is not None and robot.domain == "simulation"
        return False

    def _read(self, index: int) -> HandRecording:
        folder, content = self._content(index)
        frames = entry(content, "data")
        if not isinstance(frames, list) or not frames:
            raise InputError("it has no frames under 'data'")
        fps = self.options.fps or entry(content, "info", "image", "fps")
        if not isinstance(fps, int | float) or not fps > 0:
            raise InputError(f"its info.image.fps is {fps!r}, not a rate; give --fps")
        # The recorder leaves out a frame that it fails on, and only its number shows that.
        numbers = entries(frames, "idx")
        times_s = np.array(range(len(frames)) if None in numbers else numbers, dtype=float) / fps
        robot = robot_motion(
            self._limbs(frames, "states"),
            self._limbs(frames, "actions"),
            self.options,
            "simulation" if any(entries(frames, "sim_state")) else "real",
        )
        cameras = sorted(next(filter(None, entries(frames, "colors")), {}))
        camera = chosen_camera(cameras, self.options.camera) or ""
        images = image_files(folder, entries(frames, "colors", camera))
        return HandRecording.of_robot(
            self.names[index], self._task(content), times_s, robot, images
        )

    def _limbs(self, frames: list[Any], part: str) -> Limbs:
        limbs = {}
        for side in g1.SIDES:
            arm_rad, fingers, older_fingers = (
                number_rows(f"{part}.{name}.qpos", entries(frames, part, name, "qpos"))
                for name in (f"{side}_arm", f"{side}_ee", f"{side}_hand")
            )
            if arm_rad.size:
                fingers = fingers if fingers.size else older_fingers
                limbs[side] = unnamed_limb(side, arm_rad, fingers, self.options)
        return limbs

    def _task(self, content: Any) -> str:
        goal = str(entry(content, "text", "goal") or "").strip()
        if goal in _PLACEHOLDERS and self.options.task_text is None:
            warn_once(
                f"{self.path}: {goal!r} is the recorder's placeholder, so it is not taken as the "
                "task; give --task-text"
            )
            return ""
        return goal
