"""Many robots in MuJoCo, on the CPU's threads."""

from collections.abc import Mapping
from typing import Protocol

import mujoco
import numpy as np
import torch
from mujoco.batch import Batch
from torch import Tensor

from mpact_core.arrays import Floats
from mpact_training.skills.frames import QPOS, QVEL


class Physics(Protocol):
    """A simulator of many robots, which is handed their states at every tick."""

    def advance(self, state: Tensor, control_nm: Tensor) -> Tensor:
        """From (robots, 71), one physics step for each of the controls (robots, steps, 29)."""


class ThreadedPhysics:
    """MuJoCo's batch, with as many threads as torch has."""

    def __init__(self, model: mujoco.MjModel, fields: Mapping[str, Floats], robots: int) -> None:
        # Bounding volumes hang on each link's centre of mass, which is moved for every robot.
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        self._batch = Batch(model, robots, torch.get_num_threads())
        for name, values in fields.items():
            self._batch.expand(name)[:] = values

    def advance(self, state: Tensor, control_nm: Tensor) -> Tensor:
        """See `Physics.advance`."""
        batch, before = self._batch, state.cpu().numpy()
        batch.qpos, batch.qvel = before[:, QPOS], before[:, QVEL]
        batch.rollout(control_nm.shape[1], control_nm.cpu().numpy(), record=())
        return torch.from_numpy(np.hstack([batch.qpos, batch.qvel])).to(state)
