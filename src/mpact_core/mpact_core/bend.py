"""Crouching and leaning on the spot, which brings low and far things within reach."""

from dataclasses import dataclass, replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.rotations import matrix_from_quat, matrix_from_rotvec, quat_from_matrix
from mpact_core.state import RobotState

MAX_KNEE_RAD, MAX_WAIST_RAD, MAX_HIP_RAD = 1.1, 0.3, 0.5

_LEG_M = 0.66  # the pelvis sinks as if each leg were two equal links of this length together
_PELVIS_PITCH = 0.36  # for each radian at the knees; it keeps the weight over the feet
_LEGS_BACK = 0.2  # for each radian at the hips, the legs lean back to balance the trunk
_HIP_OVER_ANKLE_M = 0.55
_KNEE_COLUMN = 7 + g1.JOINTS.index("left_knee_joint")


def _joint_changes(**by_joint: float) -> Floats:
    names = (name.removeprefix("left_").removeprefix("right_") for name in g1.JOINTS)
    return np.array([by_joint.get(name.removesuffix("_joint"), 0.0) for name in names])


_PER_KNEE_RAD = _joint_changes(hip_pitch=-0.55 - _PELVIS_PITCH, knee=1.0, ankle_pitch=-0.45)
_PER_WAIST_RAD = _joint_changes(waist_pitch=1.0)
_PER_HIP_RAD = _joint_changes(hip_pitch=-1 - _LEGS_BACK, ankle_pitch=_LEGS_BACK)


@dataclass(frozen=True)
class Bend:
    """How much further than in the stand the knees bend, and the waist and the hips lean."""

    knee_rad: float = 0.0
    waist_rad: float = 0.0
    hip_rad: float = 0.0

    def __post_init__(self) -> None:
        limits_rad = (MAX_KNEE_RAD, MAX_WAIST_RAD, MAX_HIP_RAD)
        if not ((self.angles_rad >= 0) & (self.angles_rad <= limits_rad)).all():
            raise InputError(
                f"a bend is from 0 to {MAX_KNEE_RAD} rad at the knees, to {MAX_WAIST_RAD} at the "
                f"waist, and to {MAX_HIP_RAD} at the hips"
            )

    @property
    def angles_rad(self) -> Floats:
        """The three angles, as `bent` takes them."""
        return np.array([self.knee_rad, self.waist_rad, self.hip_rad])


UPRIGHT = Bend()


def bent(pose: Floats, angles_rad: Floats) -> Floats:
    """A row for each row of a `Bend`'s angles: the pose, with its feet where they are.

    A pose is the pelvis's position, its quaternion, and all of g1.JOINTS.
    """
    knee_rad, _, hip_rad = angles_rad.T
    poses, rotation = np.tile(pose, (len(angles_rad), 1)), matrix_from_quat(pose[3:7])
    poses[:, 7:] += angles_rad @ np.array([_PER_KNEE_RAD, _PER_WAIST_RAD, _PER_HIP_RAD])
    forward = np.cross(rotation[:, 1], [0, 0, 1])
    poses[:, :3] -= np.outer(_HIP_OVER_ANKLE_M * _LEGS_BACK * hip_rad, forward)
    poses[:, 2] += _LEG_M * (np.cos(poses[:, _KNEE_COLUMN] / 2) - np.cos(pose[_KNEE_COLUMN] / 2))
    pitch = matrix_from_rotvec(np.outer(_PELVIS_PITCH * knee_rad + hip_rad, [0, 1, 0]))
    turned_wxyz = quat_from_matrix(rotation @ pitch)
    poses[:, 3:7] = turned_wxyz * np.sign(turned_wxyz @ pose[3:7])[:, None]
    return poses


def pose_of(state: RobotState) -> Floats:
    """A state's pose, as `bent` takes it."""
    return np.concatenate([state.pelvis_position_m, state.pelvis_quat_wxyz, state.joint_rad])


def bent_state(state: RobotState, further_rad: Floats) -> RobotState:
    """A state as it would be with a `Bend`'s angles so much greater."""
    position_m, quat_wxyz, joint_rad = np.split(bent(pose_of(state), further_rad[None])[0], [3, 7])
    return replace(
        state, pelvis_position_m=position_m, pelvis_quat_wxyz=quat_wxyz, joint_rad=joint_rad
    )


def knee_rad_to_sink(pose: Floats, sink_m: float) -> float:
    """How much further the knees must bend for a pose's pelvis to sink so far, if they can."""
    cosine = np.clip(np.cos(pose[_KNEE_COLUMN] / 2) - sink_m / _LEG_M, -1, 1)
    return float(np.clip(2 * np.arccos(cosine) - pose[_KNEE_COLUMN], 0, MAX_KNEE_RAD))
