"""Robots on slopes, simulated on a level floor under gravity that leans.

Outside the simulator a state keeps the world's axes, and its z is the height above the floor. It
can then be compared with a reference that was recorded on the level, as the running tracker does.
"""

import torch
from torch import Tensor

from mpact_core.motion import QUAT
from mpact_training.skills.frames import VELOCITY
from mpact_training.skills.observation import matrix_from_quat, quat_product


def onto_level_floor(state: Tensor, floor_normal: Tensor) -> Tensor:
    """The state as the simulator holds it, in the floor's own axes."""
    x, y, z = floor_normal.unbind(-1)
    return _turned(state, torch.stack([1 + z, y, -x, torch.zeros_like(z)], -1))


def onto_slope(state: Tensor, floor_normal: Tensor) -> Tensor:
    """The inverse of `onto_level_floor`."""
    return onto_level_floor(state, floor_normal * floor_normal.new_tensor([-1, -1, 1]))


def _turned(state: Tensor, by_wxyz: Tensor) -> Tensor:
    by_wxyz = torch.nn.functional.normalize(by_wxyz)
    result = state.clone()
    result[:, QUAT] = quat_product(by_wxyz, state[:, QUAT])
    result[:, VELOCITY] = (matrix_from_quat(by_wxyz) * state[:, None, VELOCITY]).sum(-1)
    return result
