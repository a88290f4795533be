"""Crouching and leaning on the spot, which brings low and far things within reach."""

from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.rotations import matrix_from_quat, matrix_from_rotvec, quat_from_matrix

MAX_KNEE_RAD, MAX_WAIST_RAD = 1.1, 0.3

_LEG_M = 0.66  # the pelvis sinks as if each leg were two equal links of this length together
_PELVIS_PITCH = 0.36  # for each radian at the knees; it keeps the weight over the feet
_KNEE_COLUMN = 7 + g1.JOINTS.index("left_knee_joint")


def _joint_changes(**by_joint: float) -> Floats:
    names = (name.removeprefix("left_").removeprefix("right_") for name in g1.JOINTS)
    return np.array([by_joint.get(name.removesuffix("_joint"), 0.0) for name in names])


_PER_KNEE_RAD = _joint_changes(hip_pitch=-0.55 - _PELVIS_PITCH, knee=1.0, ankle_pitch=-0.45)
_PER_WAIST_RAD = _joint_changes(waist_pitch=1.0)


@dataclass(frozen=True)
class Bend:
    """How much further than in the stand the knees are bent, and the waist leans forward."""

    knee_rad: float = 0.0
    waist_rad: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.knee_rad <= MAX_KNEE_RAD and 0 <= self.waist_rad <= MAX_WAIST_RAD):
            raise InputError(
                f"a bend is from 0 to {MAX_KNEE_RAD} rad at the knees, and from 0 to "
                f"{MAX_WAIST_RAD} at the waist"
            )


UPRIGHT = Bend()


def bent(pose: Floats, knee_rad: Floats, waist_rad: Floats) -> Floats:
    """A row for each pair of further angles: the pose, with its feet where they are.

    A pose is the pelvis's position, its quaternion, and all of g1.JOINTS.
    """
    poses = np.tile(pose, (len(knee_rad), 1))
    poses[:, 7:] += np.outer(knee_rad, _PER_KNEE_RAD) + np.outer(waist_rad, _PER_WAIST_RAD)
    poses[:, 2] += _LEG_M * (np.cos(poses[:, _KNEE_COLUMN] / 2) - np.cos(pose[_KNEE_COLUMN] / 2))
    pitch = matrix_from_rotvec(np.outer(knee_rad, [0, _PELVIS_PITCH, 0]))
    turned_wxyz = quat_from_matrix(matrix_from_quat(pose[3:7]) @ pitch)
    poses[:, 3:7] = turned_wxyz * np.sign(turned_wxyz @ pose[3:7])[:, None]
    return poses


def knee_rad_to_sink(pose: Floats, sink_m: float) -> float:
    """How much further the knees must bend for a pose's pelvis to sink so far, if they can."""
    cosine = np.clip(np.cos(pose[_KNEE_COLUMN] / 2) - sink_m / _LEG_M, -1, 1)
    return float(np.clip(2 * np.arccos(cosine) - pose[_KNEE_COLUMN], 0, MAX_KNEE_RAD))
