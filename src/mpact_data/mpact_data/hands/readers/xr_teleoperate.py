"""Episodes of Unitree's xr_teleoperate, and of avp_teleoperate before it."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_data.hands.images import chosen_camera, image_files
from mpact_data.hands.readers.json_episodes import JsonEpisodes, Numbers, number_rows
from mpact_data.hands.recording import HandRecording
from mpact_data.hands.robot import Limbs, robot_motion, unnamed_limb
from mpact_data.text_files import warn_once

# What the recorder writes unless its user edits it.
_PLACEHOLDERS = (
    "Pick up the red cup on the table.",
    "e.g. pick the red cube on the table.",
    "pick up cube.",
)


class _Part(msgspec.Struct):
    qpos: Numbers = None


class _Parts(msgspec.Struct):
    left_arm: _Part | None = None
    right_arm: _Part | None = None
    left_ee: _Part | None = None
    right_ee: _Part | None = None
    left_hand: _Part | None = None
    right_hand: _Part | None = None


class _Frame(msgspec.Struct):
    idx: float | None = None
    colors: dict[str, str | None] | None = None
    states: _Parts | None = None
    actions: _Parts | None = None
    sim_state: Any = None


class _Camera(msgspec.Struct):
    fps: float | None = None


class _Info(msgspec.Struct):
    image: _Camera = msgspec.field(default_factory=_Camera)


class _Text(msgspec.Struct):
    goal: str | None = None


class _Episode(msgspec.Struct):
    data: list[_Frame] = []
    info: _Info = msgspec.field(default_factory=_Info)
    text: _Text | None = None


class XrTeleoperate(JsonEpisodes):
    """Its data.json is an object with the frames under `data`."""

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
        folder, content = self._content(index, _Episode)
        frames = content.data
        if not frames:
            raise InputError("it has no frames under 'data'")
        fps = self.options.fps or content.info.image.fps
        if fps is None or not fps > 0:
            raise InputError(f"its info.image.fps is {fps!r}, not a rate; give --fps")
        # The recorder leaves out a frame that it fails on, and only its number shows that.
        numbers = [frame.idx for frame in frames]
        times_s = np.array(range(len(frames)) if None in numbers else numbers, dtype=float) / fps
        robot = robot_motion(
            self._limbs("states", [frame.states for frame in frames]),
            self._limbs("actions", [frame.actions for frame in frames]),
            self.options,
            "simulation" if any(frame.sim_state for frame in frames) else "real",
        )
        colors = [frame.colors or {} for frame in frames]
        camera = chosen_camera(sorted(next(filter(None, colors), {})), self.options.camera) or ""
        images = image_files(folder, [files.get(camera) for files in colors])
        task = self._task((content.text and content.text.goal) or "")
        return HandRecording.of_robot(self.names[index], task, times_s, robot, images)

    def _limbs(self, what: str, frames: list[_Parts | None]) -> Limbs:
        def positions(name: str) -> Floats:
            parts = [getattr(frame, name, None) for frame in frames]
            return number_rows(
                f"{what}.{name}.qpos", [part.qpos if part else None for part in parts]
            )

        limbs = {}
        for side in g1.SIDES:
            arm_rad, fingers = positions(f"{side}_arm"), positions(f"{side}_ee")
            if arm_rad.size:
                fingers = fingers if fingers.size else positions(f"{side}_hand")  # its older name
                limbs[side] = unnamed_limb(side, arm_rad, fingers, self.options)
        return limbs

    def _task(self, goal: str) -> str:
        goal = goal.strip()
        if goal in _PLACEHOLDERS and self.options.task_text is None:
            warn_once(
                f"{self.path}: {goal!r} is the recorder's placeholder, so it is not taken as the "
                "task; give --task-text"
            )
            return ""
        return goal
