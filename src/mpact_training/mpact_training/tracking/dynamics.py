"""A learned, differentiable model of one tick of the simulator."""

import torch
from torch import Tensor, nn

from mpact_core import g1
from mpact_core.motion import JOINTS, POSITION, QUAT
from mpact_training.runs.layers import LinearPlusMlp, start_at_zero
from mpact_training.skills.frames import JOINT_SPEEDS, QVEL, TURN_RATE, VELOCITY
from mpact_training.skills.observation import matrix_from_quat, quat_product
from mpact_training.tracking.policy import JOINT_COUNT
from mpact_training.tracking.robots import BUILD_SIZE, Robots
from mpact_training.tracking.task import TrackingTask

_INPUTS = 13 + 4 * JOINT_COUNT + 32 + BUILD_SIZE
# Four semi-implicit Euler steps of a steady force move by this share of the velocity they add.
_GAIN_SHARE = 0.625
# A typical size of each output: changes of velocity, then corrections to the movement.
_CHANGE_SCALE = (*[0.1] * 3, *[0.5] * 3, *[1.0] * 29, *[5e-4] * 3, *[3e-3] * 3, *[5e-3] * 29)
# An error that matters, along a state.
STATE_SCALE = (*[0.003] * 3, *[0.004] * 4, *[0.012] * 29, *[0.04] * 3, *[0.25] * 3, *[0.8] * 29)


def _into_pelvis(rotation: Tensor, vector: Tensor) -> Tensor:
    return (rotation * vector[..., None]).sum(-2)


def _into_world(rotation: Tensor, vector: Tensor) -> Tensor:
    return (rotation * vector[..., None, :]).sum(-1)


class Dynamics(nn.Module):
    """A `change` is what a tick does to a state, in the pelvis frame, in units of its own."""

    change_scale: Tensor
    state_scale: Tensor

    def __init__(self, task: TrackingTask, width: int) -> None:
        super().__init__()
        self._task = task
        self.network = LinearPlusMlp([_INPUTS, width, width, width, len(_CHANGE_SCALE)])
        start_at_zero(self.network.linear, self.network.mlp[-1])
        self.register_buffer("change_scale", torch.tensor(_CHANGE_SCALE))
        self.register_buffer("state_scale", torch.tensor(STATE_SCALE))

    def forward(
        self, state: Tensor, last_target_rad: Tensor, target_rad: Tensor, robots: Robots
    ) -> Tensor:
        """The predicted change."""
        rotation = matrix_from_quat(state[:, QUAT])
        up, joint_rad, joint_rad_s = rotation[:, 2], state[:, JOINTS], state[:, JOINT_SPEEDS]
        floor_up = _into_pelvis(rotation, robots.floor_normal)
        limit_nm = self._task.torque_limit_nm
        pull, old_pull = (
            (robots.pull_nm(target, joint_rad, joint_rad_s) / limit_nm).clamp(-1.5, 1.5)
            for target in (target_rad, last_target_rad)
        )
        inputs = [
            (state[:, 2:3] - 0.75) / 0.1,
            up / 0.3,
            (floor_up - up) / 0.05,
            _into_pelvis(rotation, state[:, VELOCITY]),
            state[:, TURN_RATE] / 1.5,
            joint_rad / 0.5,
            joint_rad_s / 3,
            pull * 5,
            (pull - old_pull) * robots.delay_share.clamp(max=1) * 10,
            self._contact_features(state, floor_up),
            robots.build,
        ]
        change: Tensor = self.network(torch.cat(inputs, -1).clamp(-10, 10))
        return change

    def _contact_features(self, state: Tensor, up: Tensor) -> Tensor:
        """How near the floor each corner of the soles is, now and after a tick of coasting.

        Contact turns on within millimetres, which a small network cannot tell from joint angles.
        """
        step = g1.TICK_S * state[:, QVEL]
        heights_m = self._task.skeleton.sole_heights_m(
            torch.cat([state[:, 2], state[:, 2] + step[:, 2]]),
            torch.cat([up, up + torch.linalg.cross(up, step[:, 3:6])]),
            torch.cat([state[:, 7:19], state[:, 7:19] + step[:, 6:18]]),
        )
        both_m = torch.cat(heights_m.chunk(2), -1)
        return 2 * torch.cat([torch.tanh(both_m / 0.012), torch.tanh(both_m / 0.06)], -1) - 1

    def apply_change(self, state: Tensor, change: Tensor) -> Tensor:
        """The state a tick later."""
        rotation = matrix_from_quat(state[:, QUAT])
        gain, correction = (change * self.change_scale).chunk(2, -1)
        extra = g1.TICK_S * _GAIN_SHARE * gain + correction
        gain, extra = (
            torch.cat([_into_world(rotation, part[:, :3]), part[:, 3:]], -1)
            for part in (gain, extra)
        )
        moved = g1.TICK_S * state[:, QVEL] + extra
        quat = quat_product(state[:, QUAT], nn.functional.pad(moved[:, 3:6] / 2, (1, 0), value=1.0))
        parts = [
            state[:, POSITION] + moved[:, :3],
            quat * quat.square().sum(-1, keepdim=True).rsqrt(),
            state[:, JOINTS] + moved[:, 6:],
            state[:, QVEL] + gain,
        ]
        return torch.cat(parts, -1)

    def change_between(self, state: Tensor, after: Tensor) -> Tensor:
        """The inverse of `apply_change`."""
        rotation, difference = matrix_from_quat(state[:, QUAT]), after - state
        inverse_wxyz = torch.cat([state[:, 3:4], -state[:, 4:7]], -1)
        turn = quat_product(inverse_wxyz, after[:, QUAT])
        moved = [difference[:, POSITION], 2 * turn[:, 1:] / turn[:, :1], difference[:, JOINTS]]
        gain, extra = (
            torch.cat([_into_pelvis(rotation, part[:, :3]), part[:, 3:]], -1)
            for part in (difference[:, QVEL], torch.cat(moved, -1) - g1.TICK_S * state[:, QVEL])
        )
        return torch.cat([gain, extra - g1.TICK_S * _GAIN_SHARE * gain], -1) / self.change_scale
