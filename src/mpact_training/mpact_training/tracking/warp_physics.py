"""Many robots in MuJoCo Warp, which shares torch's GPU memory. It also runs, slowly, on a CPU."""

from collections.abc import Mapping
from operator import attrgetter

import mujoco
import mujoco_warp
import torch
import warp
from torch import Tensor

from mpact_core.arrays import Floats
from mpact_training.skills.frames import QPOS, QVEL

_CONTACTS_PER_ROBOT = 48
_CONSTRAINTS_PER_ROBOT = 256


class WarpPhysics:
    """On a GPU, a step is captured once and then replayed."""

    def __init__(
        self, model: mujoco.MjModel, fields: Mapping[str, Floats], robots: int, device: torch.device
    ) -> None:
        warp.init()  # type: ignore[no-untyped-call]
        self._device = warp.device_from_torch(device)
        self._graph = None
        with warp.ScopedDevice(self._device):
            arrays = [name for name in fields if name != "opt.gravity"]
            self._model = mujoco_warp.put_model(model, dict.fromkeys(arrays, robots))
            self._model.opt.gravity = warp.zeros(robots, warp.vec3)
            self._data = mujoco_warp.make_data(
                model, robots, nconmax=_CONTACTS_PER_ROBOT, njmax=_CONSTRAINTS_PER_ROBOT
            )
            for name, values in fields.items():
                warp.to_torch(attrgetter(name)(self._model)).copy_(torch.from_numpy(values))
            if self._device.is_cuda:
                torch.cuda.synchronize(device)
                mujoco_warp.step(self._model, self._data)  # kernels cannot load during a capture
                with warp.ScopedCapture() as capture:
                    mujoco_warp.step(self._model, self._data)
                self._graph = capture.graph
                warp.synchronize_device()
        self._qpos, self._qvel, self._control, self._warm_start = (
            warp.to_torch(getattr(self._data, name))
            for name in ("qpos", "qvel", "ctrl", "qacc_warmstart")
        )

    def advance(self, state: Tensor, control_nm: Tensor) -> Tensor:
        """See `Physics.advance`."""
        self._qpos.copy_(state[:, QPOS])
        self._qvel.copy_(state[:, QVEL])
        # A robot that blew up has been started again, and its solver must forget that too.
        self._warm_start.masked_fill_(~self._warm_start.isfinite(), 0.0)
        for control in control_nm.unbind(1):
            self._control.copy_(control)
            self._step()
        return torch.cat([self._qpos, self._qvel], 1)

    def _step(self) -> None:
        if self._graph:
            # Warp's own stream is a blocking one, so it keeps order with torch's default stream.
            warp.capture_launch(self._graph)
        else:
            with warp.ScopedDevice(self._device):
                mujoco_warp.step(self._model, self._data)
