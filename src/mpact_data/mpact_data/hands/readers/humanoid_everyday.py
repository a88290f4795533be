"""Humanoid Everyday, raw and in its own dialect of LeRobot. Its H1 episodes are skipped."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from typing_extensions import override

from mpact_core.errors import InputError
from mpact_data.hands.images import image_files
from mpact_data.hands.readers.json_episodes import JsonEpisodes, Numbers, number_rows
from mpact_data.hands.readers.lerobot import LeRobot, list_column
from mpact_data.hands.recording import HandRecording, RobotMotion
from mpact_data.hands.robot import robot_motion, unnamed_limbs
from mpact_data.text_files import opening_text

_BOTH_SIDES = 14  # of arm joints, and of a G1's finger joints; an H1 has 12 of those
_ARMS, _HANDS = "observation.arm_joints", "observation.hand_joints"


class _States(msgspec.Struct):
    arm_state: Numbers = None
    hand_state: Numbers = None
    robot_type: str | None = None


class _Actions(msgspec.Struct):
    sol_q: Numbers = None
    left_angles: Numbers = None
    right_angles: Numbers = None


class _Frame(msgspec.Struct):
    time: float | None = None
    robot_type: str | None = None
    image: str | None = None
    states: _States | None = None
    actions: _Actions | None = None


class HumanoidEveryday(JsonEpisodes):
    """Its data.json is a list of frames."""

    format = "Humanoid Everyday"
    opens_with = "["

    def _read(self, index: int) -> HandRecording:
        folder, frames = self._content(index, list[_Frame])
        if not frames:
            raise InputError("its data.json holds no frames")
        states = [frame.states or _States() for frame in frames]
        actions = [frame.actions or _Actions() for frame in frames]
        arms_rad = number_rows("states.arm_state", [state.arm_state for state in states])
        fingers = number_rows("states.hand_state", [state.hand_state for state in states])
        marks = [frame.robot_type for frame in frames] + [state.robot_type for state in states]
        _require_g1(next(filter(None, marks), "g1" if fingers.shape[1] == _BOTH_SIDES else "h1"))
        arm_commands = number_rows("actions.sol_q", [action.sol_q for action in actions])
        left = number_rows("actions.left_angles", [action.left_angles for action in actions])
        right = number_rows("actions.right_angles", [action.right_angles for action in actions])
        if left.shape != right.shape:
            raise InputError("actions.left_angles and right_angles differ in length")
        robot = robot_motion(
            unnamed_limbs(arms_rad, fingers, self.options),
            unnamed_limbs(arm_commands, np.hstack([left, right]), self.options),
            self.options,
        )
        times_s = np.array([frame.time for frame in frames], dtype=np.float64)
        task = folder.resolve().parent.name.replace("_", " ")
        images = image_files(folder, [frame.image for frame in frames])
        return HandRecording.of_robot(self.names[index], task, times_s, robot, images)


class HumanoidEverydayLeRobot(LeRobot):
    """It has columns of its own for the arms and the hands, and no names."""

    format = "Humanoid Everyday (LeRobot)"

    @classmethod
    @override
    def recognises(cls, path: Path) -> bool:
        return f'"{_ARMS}"' in opening_text(path / "meta/info.json")

    def _motion_columns(self) -> list[str]:
        return [_ARMS, _HANDS, "action"]

    def _motion(self, rows: pa.Table, episode: dict[str, Any]) -> RobotMotion:
        _require_g1(episode.get("robot_type") or self._info.robot_type)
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
