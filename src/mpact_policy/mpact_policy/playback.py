"""Fitting a motion clip between two stands."""

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.description import joint_limits
from mpact_core.errors import MotionError
from mpact_core.motion import JOINTS, POSITION, QUAT, RATE_HZ, MotionClip
from mpact_core.paths import minimum_jerk
from mpact_core.rotations import heading_quat, matrix_from_quat, quat_from_matrix

MAX_MOTION_S = 600.0
BLEND_S = 1.0

_MAX_SPEED_M_S = 3.0
_RANGE_SLACK_RAD = 0.1


def from_stand_to_stand(clip: MotionClip, standing_qpos: Floats) -> Floats:
    """The clip moved and turned onto the robot, eased in from its stand and out into another."""
    _check(clip)
    qpos = _placed(clip.qpos, standing_qpos)
    final_stand = _placed(standing_qpos[None], qpos[-1])[0]
    frames = np.concatenate([_blend(standing_qpos, qpos[0]), qpos, _blend(qpos[-1], final_stand)])
    frames[:, QUAT] /= np.linalg.norm(frames[:, QUAT], axis=1, keepdims=True)
    return frames


def _check(clip: MotionClip) -> None:
    if clip.duration_s > MAX_MOTION_S:
        raise MotionError(f"a motion lasts at most {MAX_MOTION_S:g} s")
    if np.abs(np.linalg.norm(clip.qpos[:, QUAT], axis=1) - 1).max() > 0.01:
        raise MotionError("the motion's orientations are not unit quaternions")
    limits, joint_rad, qvel = joint_limits(), clip.qpos[:, JOINTS], clip.qvel()
    body = slice(joint_rad.shape[1])
    inside_rad = joint_rad.clip(limits.lower_rad[body], limits.upper_rad[body])
    if np.abs(inside_rad - joint_rad).max() > _RANGE_SLACK_RAD:
        raise MotionError("the motion leaves a joint's range")
    too_fast = np.linalg.norm(qvel[:, POSITION], axis=1).max() > _MAX_SPEED_M_S
    if too_fast or (np.abs(qvel[:, 6:]) > limits.speed_rad_s[body]).any():
        raise MotionError(f"the motion exceeds {_MAX_SPEED_M_S:g} m/s or a joint's speed limit")


def _placed(qpos: Floats, onto: Floats) -> Floats:
    """Slide and turn frames until the first has the place and heading of `onto`."""
    wanted, present = (matrix_from_quat(heading_quat(frame[QUAT])) for frame in (onto, qpos[0]))
    turn, floor = wanted @ present.T, np.array([1.0, 1.0, 0.0])
    position_m = (qpos[:, POSITION] - qpos[0, POSITION] * floor) @ turn.T + onto[POSITION] * floor
    quat_wxyz = quat_from_matrix(turn @ matrix_from_quat(qpos[:, QUAT]))
    return np.hstack([position_m, quat_wxyz, qpos[:, JOINTS]])


def _blend(start: Floats, end: Floats) -> Floats:
    end = end.copy()
    end[QUAT] *= np.copysign(1.0, start[QUAT] @ end[QUAT])
    return start + minimum_jerk(round(BLEND_S * RATE_HZ))[:, None] * (end - start)
