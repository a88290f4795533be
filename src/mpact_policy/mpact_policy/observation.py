"""What the skill encoder and the tracker see. A `qpos` is pelvis position, wxyz and 29 joints."""

import math
from typing import Literal

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.rotations import first_two_columns, heading_quat, matrix_from_quat, upward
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
    x_m, y_m = reference_qpos[:2].tolist()
    if mode == "odometry":
        robot_x_m, robot_y_m, _ = state.pelvis_position_m.tolist()
        excess = max(1.0, math.hypot(robot_x_m - x_m, robot_y_m - y_m) / MAX_ANCHOR_OFFSET_M)
        x_m, y_m = x_m + (robot_x_m - x_m) / excess, y_m + (robot_y_m - y_m) / excess
    facing_wxyz = reference_qpos[3:7] if mode == "open_loop" else state.pelvis_quat_wxyz
    return np.array([x_m, y_m, 0.0]), heading_quat(facing_wxyz)


def anchored_frames(qpos: Floats, anchor_position_m: Floats, anchor_quat_wxyz: Floats) -> Floats:
    """(frames, 38): joints, then the pelvis position and rotation as seen from the anchor."""
    rotations = matrix_from_quat(np.concatenate([anchor_quat_wxyz[None], qpos[:, 3:7]]))
    position_m = (qpos[:, :3] - anchor_position_m).dot(rotations[0])
    rotation = rotations[0].T @ rotations[1:]
    return np.concatenate([qpos[:, 7:], position_m, first_two_columns(rotation)], axis=1)


def history_row(state: RobotState, default_pose_rad: Floats) -> Floats:
    """(93,): gyro, gravity's direction, joints, joint speeds and the last target."""
    return np.concatenate(
        [
            state.gyro_rad_s,
            -upward(state.pelvis_quat_wxyz),
            state.joint_rad[g1.BODY] - default_pose_rad,
            state.joint_rad_s[g1.BODY],
            state.last_target_rad[g1.BODY] - default_pose_rad,
        ]
    )


def open_loop_frames(qpos: Floats) -> Floats:
    """The window of rows 1 to 10, as seen from row 0 itself."""
    return anchored_frames(qpos[1:], qpos[0, :3] * (1.0, 1.0, 0.0), heading_quat(qpos[0, 3:7]))
