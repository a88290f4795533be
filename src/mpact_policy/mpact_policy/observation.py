"""What the skill encoder and the tracker see. A `qpos` is pelvis position, wxyz and 29 joints."""

from typing import Literal

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.rotations import first_two_columns, heading_quat, matrix_from_quat
from mpact_core.state import RobotState

WINDOW_FRAMES = 10
FRAME_SIZE, SKILL_SIZE = 38, 64
HISTORY_ROWS = 5
MAX_ANCHOR_OFFSET_M = 0.35  # the encoder has seen no larger tracking error

# "odometry" returns the robot to the reference's path. "heading" needs only the IMU and lets the
# position drift. "open_loop" makes the skill independent of the robot, so it can be stored.
AnchorMode = Literal["odometry", "heading", "open_loop"]


def anchor(mode: AnchorMode, state: RobotState, reference_qpos: Floats) -> tuple[Floats, Floats]:
    """The position on the floor and the heading quaternion from which the window is seen."""
    position_m = reference_qpos[:3] * (1.0, 1.0, 0.0)
    if mode == "odometry":
        offset_m = state.pelvis_position_m[:2] - position_m[:2]
        position_m[:2] += offset_m / max(1.0, np.hypot(*offset_m) / MAX_ANCHOR_OFFSET_M)
    facing_wxyz = reference_qpos[3:7] if mode == "open_loop" else state.pelvis_quat_wxyz
    return position_m, heading_quat(facing_wxyz)


def anchored_frames(qpos: Floats, anchor_position_m: Floats, anchor_quat_wxyz: Floats) -> Floats:
    """(frames, 38): joints, then the pelvis position and rotation as seen from the anchor."""
    anchor_rotation = matrix_from_quat(anchor_quat_wxyz)
    position_m = (qpos[:, :3] - anchor_position_m) @ anchor_rotation
    rotation = anchor_rotation.T @ matrix_from_quat(qpos[:, 3:7])
    return np.concatenate([qpos[:, 7:], position_m, first_two_columns(rotation)], axis=1)


def history_row(state: RobotState, default_pose_rad: Floats) -> Floats:
    """(93,): gyro, gravity's direction, joints, joint speeds and the last target."""
    return np.concatenate(
        [
            state.gyro_rad_s,
            -matrix_from_quat(state.pelvis_quat_wxyz)[2],
            state.joint_rad[g1.BODY] - default_pose_rad,
            state.joint_rad_s[g1.BODY],
            state.last_target_rad[g1.BODY] - default_pose_rad,
        ]
    )


def open_loop_frames(qpos: Floats) -> Floats:
    """The window of rows 1 to 10, as seen from row 0 itself."""
    return anchored_frames(qpos[1:], qpos[0, :3] * (1.0, 1.0, 0.0), heading_quat(qpos[0, 3:7]))
