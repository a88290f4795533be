"""The batched, differentiable twin of `mpact_policy.observation`. A test holds the two equal."""

import torch
from torch import Tensor

from mpact_core.motion import JOINTS, POSITION, QUAT
from mpact_policy.observation import MAX_ANCHOR_OFFSET_M

HISTORY_ROW_SIZE = 93
HISTORY_JOINTS = slice(6, 35)


def matrix_from_quat(quat_wxyz: Tensor) -> Tensor:
    """For unit quaternions."""
    w, x, y, z = quat_wxyz.unbind(-1)
    halves = [
        *(0.5 - y * y - z * z, x * y - w * z, x * z + w * y),
        *(x * y + w * z, 0.5 - x * x - z * z, y * z - w * x),
        *(x * z - w * y, y * z + w * x, 0.5 - x * x - y * y),
    ]
    return 2 * torch.stack(halves, -1).view(*w.shape, 3, 3)


def quat_product(quat_wxyz: Tensor, by_wxyz: Tensor) -> Tensor:
    """The first rotation, turned about its own axes by the second."""
    (w, x, y, z), (a, b, c, d) = quat_wxyz.unbind(-1), by_wxyz.unbind(-1)
    return torch.stack(
        [
            w * a - x * b - y * c - z * d,
            w * b + x * a + y * d - z * c,
            w * c - x * d + y * a + z * b,
            w * d + x * c - y * b + z * a,
        ],
        -1,
    )


def heading(quat_wxyz: Tensor) -> Tensor:
    """The cosine and sine of the twist about z."""
    w, z = quat_wxyz[..., 0], quat_wxyz[..., 3]
    squared_norm = (w * w + z * z).clamp(min=1e-6)
    return torch.stack([w * w - z * z, 2 * w * z], -1) / squared_norm[..., None]


def seen_from(facing: Tensor, vector: Tensor) -> Tensor:
    """A world vector in the axes of a `heading`."""
    (cos, sin), (x, y, z) = facing.unbind(-1), vector.unbind(-1)
    return torch.stack([cos * x + sin * y, cos * y - sin * x, z], -1)


def anchor(
    qpos: Tensor, reference_qpos: Tensor, has_odometry: Tensor, has_heading: Tensor
) -> tuple[Tensor, Tensor]:
    """The anchor's x and y, and its `heading`. The two flags are (batch, 1); neither: open loop."""
    offset_m = qpos[:, :2] - reference_qpos[:, :2]
    excess = offset_m.square().sum(-1, keepdim=True) / MAX_ANCHOR_OFFSET_M**2
    position_m = reference_qpos[:, :2] + has_odometry * offset_m * excess.clamp(min=1).rsqrt()
    return position_m, heading(torch.where(has_heading, qpos[:, QUAT], reference_qpos[:, QUAT]))


def anchored_frames(qpos: Tensor, anchor_xy_m: Tensor, facing: Tensor) -> Tensor:
    """(batch, frames, 36) to (batch, frames, 38)."""
    position_m = qpos[..., POSITION] - torch.nn.functional.pad(anchor_xy_m, (0, 1))[:, None]
    rotation = matrix_from_quat(qpos[..., QUAT])
    vectors = torch.stack([position_m, rotation[..., 0], rotation[..., 1]], -2)
    return torch.cat([qpos[..., JOINTS], seen_from(facing[:, None, None], vectors).flatten(-2)], -1)


def history_row(
    qpos: Tensor, qvel: Tensor, last_target_rad: Tensor, default_pose_rad: Tensor
) -> Tensor:
    """`qvel` is MuJoCo's, whose turn rate is what the gyro reads."""
    gravity = -matrix_from_quat(qpos[:, QUAT])[:, 2]
    joint_rad, last_rad = qpos[:, JOINTS] - default_pose_rad, last_target_rad - default_pose_rad
    return torch.cat([qvel[:, 3:6], gravity, joint_rad, qvel[:, 6:], last_rad], -1)
