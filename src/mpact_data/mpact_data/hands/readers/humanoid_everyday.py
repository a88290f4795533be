"""Humanoid Everyday, raw and in its own dialect of LeRobot. Its H1 episodes are skipped."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_data.hands.images import image_files
from mpact_data.hands.readers.json_episodes import JsonEpisodes, entries
from mpact_data.hands.readers.lerobot import LeRobot, list_column
from mpact_data.hands.recording import HandRecording, RobotMotion
from mpact_data.hands.robot import robot_motion, unnamed_limbs
from mpact_data.text_files import number_rows, opening_text

_BOTH_SIDES = 14  # of arm joints, and of a G1's finger joints; an H1 has 12 of those
_ARMS, _HANDS = "observation.arm_joints", "observation.hand_joints"


class HumanoidEveryday(JsonEpisodes):
    format = "Humanoid Everyday"
    opens_with = "["

    def _read(self, index: int) -> HandRecording:
        folder, frames = self._content(index)
        if not isinstance(frames, list) or not frames:
            raise InputError("its data.json is not a list of frames")

        def numbers(*keys: str) -> Floats:
            return number_rows(".".join(keys), entries(frames, *keys))

        fingers = numbers("states", "hand_state")
        marks = [*entries(frames, "robot_type"), *entries(frames, "states", "robot_type")]
        _require_g1(next(filter(None, marks), "g1" if fingers.shape[1] == _BOTH_SIDES else "h1"))
        commanded = [numbers("actions", f"{side}_angles") for side in ("left", "right")]
        if commanded[0].shape != commanded[1].shape:
            raise InputError("actions.left_angles and right_angles differ in length")
        robot = robot_motion(
            unnamed_limbs(numbers("states", "arm_state"), fingers, self.options),
            unnamed_limbs(numbers("actions", "sol_q"), np.hstack(commanded), self.options),
            self.options,
        )
        times_s = np.array(entries(frames, "time"), dtype=np.float64).reshape(len(frames))
        task = folder.resolve().parent.name.replace("_", " ")
        images = image_files(folder, entries(frames, "image"))
        return HandRecording.of_robot(self.names[index], task, times_s, robot, images)


class HumanoidEverydayLeRobot(LeRobot):
    format = "Humanoid Everyday (LeRobot)"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return f'"{_ARMS}"' in opening_text(path / "meta/info.json")

    def _motion_columns(self) -> list[str]:
        return [_ARMS, _HANDS, "action"]

    def _motion(self, rows: pa.Table, episode: dict[str, Any]) -> RobotMotion:
        _require_g1(episode.get("robot_type") or self._info["robot_type"])
        arms_rad, fingers = (list_column(rows, name, _BOTH_SIDES) for name in (_ARMS, _HANDS))
        # Hands first, against its README. Rows are shorter until both have been commanded.
        finger_commands, arm_commands = np.hsplit(list_column(rows, "action", 2 * _BOTH_SIDES), 2)
        return robot_motion(
            unnamed_limbs(arms_rad, fingers, self.options),
            unnamed_limbs(arm_commands, finger_commands, self.options),
            self.options,
        )


def _require_g1(robot_type: object) -> None:
    if str(robot_type).lower() != "g1":
        raise InputError(f"it shows an {str(robot_type).upper()}, not a G1")
