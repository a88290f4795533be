"""A clip of whole-body motion. A `qpos` is pelvis position, wxyz and the 29 body joints."""

import re
from dataclasses import dataclass, replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats, finite_array
from mpact_core.errors import InputError
from mpact_core.rotations import (
    heading_quat,
    matrix_from_quat,
    quat_from_matrix,
    rotvec_from_matrix,
)

RATE_HZ = round(1 / g1.TICK_S)
QPOS_SIZE = 7 + len(g1.BODY_JOINTS)
POSITION, QUAT, JOINTS = slice(0, 3), slice(3, 7), slice(7, QPOS_SIZE)

FOOT_LINKS = tuple(f"{side}_ankle_roll_link" for side in g1.SIDES)
# Where a foot touches the floor, in its link: the heel's two corners, then the toe's.
SOLE_CORNERS_M = np.array(
    [[-0.05, 0.025, -0.035], [-0.05, -0.025, -0.035], [0.12, 0.03, -0.035], [0.12, -0.03, -0.035]]
)

_OTHER_SIDE = {"left": "right", "right": "left"}
_MIRROR_ORDER = [
    g1.BODY_JOINTS.index(re.sub("left|right", lambda side: _OTHER_SIDE[side[0]], name))
    for name in g1.BODY_JOINTS
]
_MIRROR_SIGN = [-1 if "roll" in name or "yaw" in name else 1 for name in g1.BODY_JOINTS]


@dataclass(frozen=True, eq=False)
class MotionClip:
    """`take.0` and `take.1` name pieces of one take, and `take+change` a clip made from it."""

    name: str
    kind: str  # such as walk, run or dance
    qpos: Floats  # (frames, 36) at 50 Hz; the floor is z = 0

    def __post_init__(self) -> None:
        qpos = finite_array(f"the clip {self.name}", self.qpos, (len(self.qpos), QPOS_SIZE))
        if len(qpos) < 2:
            raise InputError(f"the clip {self.name} is shorter than two frames at {RATE_HZ} Hz")
        object.__setattr__(self, "qpos", qpos)

    def __len__(self) -> int:
        return len(self.qpos)

    @property
    def duration_s(self) -> float:
        """From the first frame to the last."""
        return (len(self) - 1) * g1.TICK_S

    @property
    def take(self) -> str:
        """The recording that this clip comes from."""
        return re.sub(r"(\.\d+)*(\+[a-z][\w.]*)*$", "", self.name)

    def qvel(self) -> Floats:
        """(frames, 35) as in MuJoCo: world velocity, turn rate in the pelvis frame, joints."""
        frames = np.arange(len(self))
        before, after = np.maximum(frames - 1, 0), np.minimum(frames + 1, len(self) - 1)
        rotation = matrix_from_quat(self.qpos[:, QUAT])
        turn_rad = rotvec_from_matrix(rotation[before].swapaxes(1, 2) @ rotation[after])
        change = self.qpos[after] - self.qpos[before]
        steps = np.concatenate([change[:, POSITION], turn_rad, change[:, JOINTS]], axis=1)
        qvel: Floats = steps / ((after - before) * g1.TICK_S)[:, None]
        return qvel

    def mirrored(self) -> "MotionClip":
        """Left for right, about the world's xz plane."""
        root = self.qpos[:, :7] * (1, -1, 1, 1, -1, 1, -1)
        joint_rad = self.qpos[:, JOINTS][:, _MIRROR_ORDER] * _MIRROR_SIGN
        return self.changed("mirrored", np.concatenate([root, joint_rad], axis=1))

    def at_speed(self, factor: float) -> "MotionClip":
        """The same motion, `factor` times as fast."""
        return self.changed(f"speed{factor:g}", resampled(self.qpos, RATE_HZ * factor))

    def changed(self, change: str, qpos: Floats) -> "MotionClip":
        """Other motion made from this clip, which stays on its side of a split by take."""
        return replace(self, name=f"{self.name}+{change}", qpos=qpos)


def placed(qpos: Floats, start: Floats, onto: Floats) -> Floats:
    """Slide and turn frames by what takes the frame `start` to the place and heading of `onto`."""
    wanted, present = (matrix_from_quat(heading_quat(frame[QUAT])) for frame in (onto, start))
    turn, floor = wanted @ present.T, np.array([1.0, 1.0, 0.0])
    position_m = (qpos[:, POSITION] - start[POSITION] * floor) @ turn.T + onto[POSITION] * floor
    quat_wxyz = quat_from_matrix(turn @ matrix_from_quat(qpos[:, QUAT]))
    return np.hstack([position_m, quat_wxyz, qpos[:, JOINTS]])


def resampled(qpos: Floats, fps: float) -> Floats:
    """Frames at `fps` as frames at 50 Hz, with unit quaternions that never flip their sign."""
    qpos = qpos.astype(np.float64)
    flips = np.einsum("ti,ti->t", qpos[1:, QUAT], qpos[:-1, QUAT]) < 0
    qpos[1:, QUAT] *= np.where(flips.cumsum() % 2, -1, 1)[:, None]
    last = len(qpos) - 1
    at = np.arange(int(last * RATE_HZ / fps + 1e-6) + 1) * (fps / RATE_HZ)
    before = at.astype(int)
    step = qpos[np.minimum(before + 1, last)] - qpos[before]
    result: Floats = qpos[before] + (at - before)[:, None] * step
    result[:, QUAT] /= np.linalg.norm(result[:, QUAT], axis=1, keepdims=True)
    return result
