"""Differentiable forward kinematics for many poses at once.

The batch is the last axis throughout, which is what lets a CPU use its vector units. A rotation
is stored as (column, row, ...).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import mujoco
import numpy as np
import torch
from torch import Tensor, nn

from mpact_core import g1
from mpact_core.motion import JOINTS, QUAT
from mpact_core.rotations import matrix_from_quat as numpy_matrix_from_quat
from mpact_training.skills.observation import matrix_from_quat

# Where links stand among the 14 that are scored; of each pair the left comes first.
PELVIS, ANKLES, TORSO, WRISTS = slice(0, 1), slice(5, 7), slice(7, 8), slice(12, 14)
HIPS, KNEES = slice(1, 3), slice(3, 5)
_SCORED_IN_LEG = (1, 3, 5)  # hip roll, knee, ankle roll
_SCORED_IN_ARM = (1, 3, 6)  # shoulder roll, elbow, wrist yaw


class Links(NamedTuple):
    """The poses of some links."""

    position_m: Tensor  # (3, links, ...) from the pelvis, in the world's axes
    rotation: Tensor  # (3, 3, links, ...)


class _Chains(nn.Module):
    """Chains of hinges of one length, which are walked side by side."""

    offset_m: Tensor
    terms: Tensor

    def __init__(self, model: mujoco.MjModel, chains: Sequence[slice]) -> None:
        super().__init__()
        self._chains = chains
        joints = np.array([[model.joint(n).id for n in g1.BODY_JOINTS[c]] for c in chains]).T
        bodies, axis = model.jnt_bodyid[joints], model.jnt_axis[joints]
        # Rodrigues: a hinge's rotation is a constant, plus others times its cosine and its sine.
        along = axis[..., :, None] * axis[..., None, :]
        parts = np.stack([along, np.eye(3) - along, np.cross(np.eye(3), axis[..., None, :])])
        terms = torch.tensor(numpy_matrix_from_quat(model.body_quat[bodies]) @ parts).float()
        offset_m = torch.tensor(model.body_pos[bodies]).float()
        self.register_buffer("terms", terms.permute(1, 0, 3, 4, 2)[..., None, :, None].contiguous())
        self.register_buffer("offset_m", offset_m.mT[..., None, :, None].contiguous())

    def walk(self, base: Links, joint_rad: Tensor) -> Iterator[Links]:
        """`base` may hold only some of the rows, and then so does each link."""
        position_m, rotation = base
        angle_rad = torch.stack([joint_rad[chain] for chain in self._chains], 1)
        for depth, (cos, sin) in enumerate(zip(angle_rad.cos(), angle_rad.sin(), strict=True)):
            fixed, by_cos, by_sin = self.terms[depth]
            position_m = position_m + (rotation * self.offset_m[depth]).sum(0)
            rotation = (rotation[:, None] * (fixed + by_cos * cos + by_sin * sin)).sum(0)
            yield Links(position_m, rotation)


class Skeleton(nn.Module):
    """The G1's legs, waist and arms, with the lengths and axes of a MuJoCo model."""

    sole_corners_m: Tensor

    def __init__(self, model: mujoco.MjModel) -> None:
        super().__init__()
        self._legs = _Chains(model, [slice(0, 6), slice(6, 12)])
        self._waist = _Chains(model, [g1.WAIST])
        self._arms = _Chains(model, list(g1.ARM.values()))
        spheres = model.geom_bodyid == model.body("left_ankle_roll_link").id
        lowest_m = model.geom_pos[spheres] - model.geom_size[spheres, :1] * (0, 0, 1)
        self.register_buffer("sole_corners_m", torch.tensor(lowest_m.T).float()[..., None, None])

    def links(self, qpos: Tensor) -> Links:
        """The 14 links that are scored."""
        flat = qpos.flatten(0, -2)
        rotation = matrix_from_quat(flat[:, QUAT]).permute(2, 1, 0)[:, :, None].contiguous()
        pelvis = Links(torch.zeros_like(rotation[0]), rotation)
        joint_rad = flat[:, JOINTS].T.contiguous()
        legs = list(self._legs.walk(pelvis, joint_rad))
        torso = list(self._waist.walk(pelvis, joint_rad))[-1]
        arms = list(self._arms.walk(torso, joint_rad))
        scored = [pelvis, *(legs[i] for i in _SCORED_IN_LEG), torso]
        scored += [arms[i] for i in _SCORED_IN_ARM]
        parts = zip(*scored, strict=True)
        return Links(*(torch.cat(part, -2).unflatten(-1, qpos.shape[:-1]) for part in parts))

    def sole_heights_m(self, height_m: Tensor, up: Tensor, leg_rad: Tensor) -> Tensor:
        """(batch, 8), from the pelvis's height and the vertical in its frame."""
        pelvis = Links(height_m[None, None], up.T[:, None, None])
        ankle_m, ankle_up = list(self._legs.walk(pelvis, leg_rad.T))[-1]
        return (ankle_m + (ankle_up * self.sole_corners_m).sum(0)).flatten(0, 1).T
