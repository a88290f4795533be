"""The tracking task: what is rewarded, what ends an episode, and what a critic may know.

States and references are (..., 71), as in `skills.frames`.
"""

import math
from typing import NamedTuple

import mujoco
import torch
from torch import Tensor, nn

from mpact_core import g1
from mpact_core.description import joint_limits
from mpact_core.motion import JOINTS, POSITION, QUAT
from mpact_training.skills.frames import JOINT_SPEEDS, TURN_RATE, VELOCITY
from mpact_training.skills.observation import heading, matrix_from_quat, seen_from
from mpact_training.tracking.clearance import hand_overlap_m
from mpact_training.tracking.robots import BUILD_SIZE, Robots
from mpact_training.tracking.skeleton import ANKLES, PELVIS, TORSO, WRISTS, Links, Skeleton

DISCOUNT = 0.97
CRITIC_INPUTS = 10 + 15 + 2 * len(g1.BODY_JOINTS) + BUILD_SIZE + 2

# Each earns weight / (1 + error / scale). With less on the path, the velocity terms outweigh it
# and the robot never walks back.
_REWARDS = {
    "path_near_m": (3.0, 0.07),
    "path_far_m": (5.0, 0.5),
    "links_m": (5.0, 0.05),
    "pelvis_rad": (1.0, 0.25),
    "links_rad": (1.0, 0.3),
    "links_m_s": (0.8, 0.6),
    "pelvis_m_s": (0.8, 0.4),
    "pelvis_rad_s": (0.3, 1.0),
    "wrists_in_torso_m": (0.8, 0.04),
    "joints_rad": (0.5, 0.1),
    "foot_height_m": (0.6, 0.03),
    "planted_foot_m_s": (0.4, 0.2),
}
_COSTS = {
    "target_change": 0.45,
    "effort": 0.1,
    "standing_ankle_effort": 2.0,
    "beyond_limits_rad": 3.0,
    "feet_too_close_m": 3.0,
}
# Just enough to outweigh what the links and the wrists earn by passing through the body.
_OVERLAP_COST_PER_M = 40.0
_FULL_REWARD = sum(weight for weight, _ in _REWARDS.values())
_COST_KNEE = 1.5  # costs grow as a logarithm past this; one that saturates lets chatter grow
_RETURN_RATE_HZ = 1.0  # moving links aim back at the path by this much of the error
_MIN_FOOT_GAP_M = 0.12
_PLANTED_M_S = 0.15
_MAX_HEIGHT_ERROR_M, _MAX_TURN_ERROR_RAD, _MAX_PATH_ERROR_M = 0.25, 1.0, 1.0
_ANKLE_JOINTS = [index for index, name in enumerate(g1.BODY_JOINTS) if "ankle" in name]


class TrackingStatus(NamedTuple):
    """How each robot is doing at one moment."""

    failed: Tensor
    local_error_m: Tensor
    global_error_m: Tensor


def _length(vectors: Tensor, axis: int = 0, floor: float = 1e-3) -> Tensor:
    """Rounded off near zero, where a norm has no gradient."""
    return (vectors.square().sum(axis) + floor**2).sqrt()


def _eased(cost: Tensor) -> Tensor:
    return _COST_KNEE * torch.log1p(cost / _COST_KNEE)


def _turn_error_rad(links: Links, goals: Links) -> Tensor:
    """The chord between two rotations, which is their angle while that is small."""
    return _length((links.rotation - goals.rotation).flatten(0, 1), floor=0.01) / math.sqrt(2)


def _wrists_in_torso_m(links: Links) -> Tensor:
    reach_m = links.position_m[:, WRISTS] - links.position_m[:, TORSO]
    return (links.rotation[:, :, TORSO] * reach_m).sum(1)


def _pelvis_m(states: Tensor) -> Tensor:
    return states[..., POSITION].movedim(-1, 0)[:, None].contiguous()


class TrackingTask(nn.Module):
    """Judges states against their references, differentiably."""

    lower_rad: Tensor
    upper_rad: Tensor
    torque_limit_nm: Tensor

    def __init__(self, model: mujoco.MjModel, action_scale_rad: Tensor) -> None:
        super().__init__()
        self.skeleton = Skeleton(model)
        self._action_scale_rad = action_scale_rad
        limits = joint_limits()
        self.register_buffer("lower_rad", torch.tensor(limits.lower_rad[g1.BODY]).float())
        self.register_buffer("upper_rad", torch.tensor(limits.upper_rad[g1.BODY]).float())
        self.register_buffer("torque_limit_nm", torch.tensor(limits.torque_nm[g1.BODY]).float())

    def status(self, state: Tensor, reference: Tensor) -> TrackingStatus:
        """The paper's failure rule, and a limit on straying from the path.

        Wrists are left out, as a switch of clips would fail before they had time to move.
        """
        both = self.skeleton.links(torch.stack([state, reference]))
        links, goals = (Links(*(part[..., side, :] for part in both)) for side in (0, 1))
        local_m = links.position_m - goals.position_m
        global_m = local_m + _pelvis_m(state) - _pelvis_m(reference)
        height_m = torch.cat([global_m[2, part] for part in (PELVIS, ANKLES)]).abs().amax(0)
        fine = (
            (height_m < _MAX_HEIGHT_ERROR_M)
            & (_turn_error_rad(links, goals)[0] < 2 * math.sin(_MAX_TURN_ERROR_RAD / 2))
            & (_length(global_m[:, 0]) < _MAX_PATH_ERROR_M)
            & state.isfinite().all(-1)
        )
        return TrackingStatus(~fine, *(_length(e, floor=0).mean(0) for e in (local_m, global_m)))

    def rewards(
        self, states: Tensor, references: Tensor, targets_rad: Tensor, robots: Robots
    ) -> tuple[Tensor, Tensor]:
        """The reward of each step, at most 1, and a smooth chance of surviving it.

        Arguments are (steps + 1, robots, ...); each target is the one that led to its state.
        """
        links, goals = self.skeleton.links(states), self.skeleton.links(references)
        world_m = links.position_m + _pelvis_m(states)
        goal_m = goals.position_m + _pelvis_m(references)
        off_path_m = (world_m - goal_m)[:, PELVIS, 1:]
        velocity, goal_velocity = (path.diff(dim=2) / g1.TICK_S for path in (world_m, goal_m))
        moving = (_length(goal_velocity) / _PLANTED_M_S - 1).clamp(0, 1)
        planted = 1 - moving[ANKLES]
        back_m_s = _RETURN_RATE_HZ * off_path_m.detach().clamp(-0.35, 0.35)
        velocity_error = _length(velocity - goal_velocity + moving * back_m_s, floor=0.02)
        turn_error_rad = _turn_error_rad(links, goals)[:, 1:]
        height_error_m = (world_m - goal_m)[2, :, 1:]
        error = (states - references)[1:]
        wrist_error_m = _wrists_in_torso_m(links) - _wrists_in_torso_m(goals)
        errors = {
            "path_near_m": _length(off_path_m[:, 0], floor=0.01),
            "path_far_m": _length(off_path_m[:, 0], floor=0.01),
            "links_m": _length(links.position_m - goals.position_m, floor=0.003)[1:, 1:].mean(0),
            "pelvis_rad": turn_error_rad[0],
            "links_rad": turn_error_rad.mean(0),
            "links_m_s": velocity_error.mean(0),
            "pelvis_m_s": velocity_error[0],
            "pelvis_rad_s": _length(error[..., TURN_RATE], -1, 0.05),
            "wrists_in_torso_m": _length(wrist_error_m, floor=0.002)[:, 1:].mean(0),
            "joints_rad": _length(error[..., JOINTS], -1, 0.01) / math.sqrt(len(g1.BODY_JOINTS)),
            "foot_height_m": _length(height_error_m[None, ANKLES], floor=0.003).mean(0),
            "planted_foot_m_s": (planted * _length(velocity[:, ANKLES], floor=0.02)).mean(0),
        }
        earned = sum(w / (1 + errors[name] / scale) for name, (w, scale) in _REWARDS.items())
        stands = planted.amin(0) * (1 - moving[0])
        cost = self._cost(states, references, targets_rad, robots, links, stands)
        overlap_cost = _OVERLAP_COST_PER_M * hand_overlap_m(links).sum(0)[1:]
        reward = (earned - 1 - _eased(cost) - _eased(overlap_cost)) / _FULL_REWARD
        # A product of sigmoids: the logarithm of one that underflows would have a NaN gradient.
        pelvis, left, right = (
            torch.sigmoid((_MAX_HEIGHT_ERROR_M - error_m.abs()) / 0.018)
            for error_m in (*height_error_m[PELVIS], *height_error_m[ANKLES])
        )
        upright = torch.sigmoid((_MAX_TURN_ERROR_RAD - turn_error_rad[0]) / 0.1)
        return reward, pelvis * left * right * upright

    def _cost(
        self,
        states: Tensor,
        references: Tensor,
        targets_rad: Tensor,
        robots: Robots,
        links: Links,
        stands: Tensor,
    ) -> Tensor:
        joint_rad = states[1:, :, JOINTS]
        pull_nm = robots.pull_nm(targets_rad[1:], joint_rad, states[1:, :, JOINT_SPEEDS])
        effort = (pull_nm / self.torque_limit_nm).square()
        change = (targets_rad - references[..., JOINTS]).diff(dim=0) / self._action_scale_rad
        beyond_rad = joint_rad - joint_rad.clamp(self.lower_rad, self.upper_rad)
        left_m, right_m = links.position_m[:, ANKLES, 1:].unbind(1)
        costs = {
            "target_change": change.square().sum(-1),
            "effort": effort.sum(-1),
            "standing_ankle_effort": stands * effort[..., _ANKLE_JOINTS].sum(-1),
            "beyond_limits_rad": beyond_rad.abs().sum(-1),
            "feet_too_close_m": (_MIN_FOOT_GAP_M - _length(left_m - right_m)).relu(),
        }
        return torch.stack([weight * costs[name] for name, weight in _COSTS.items()]).sum(0)


def critic_inputs(state: Tensor, reference: Tensor, soon: Tensor, robots: Robots) -> Tensor:
    """The sizes of the robot's errors, the reference now and `soon`, and the robot's build.

    The actor follows the critic's slope. Given signed errors, a critic learns chance slopes along
    them that outweigh the reward's, and the actor then holds a wrist or a knee askew.
    """
    error = state - reference
    off_m, drift_m_s = error[..., :2], error[..., VELOCITY][..., :2]
    turn = matrix_from_quat(state[..., QUAT]) - matrix_from_quat(reference[..., QUAT])
    errors = [
        off_m / 0.03,
        off_m / 0.3,
        (off_m + 0.3 * drift_m_s) / 0.1,  # where the robot is about to be
        error[..., 2:3] / 0.03,
        error[..., VELOCITY] / 0.3,
        turn[..., 0] / 0.15,
        turn[..., 2] / 0.1,
        error[..., TURN_RATE] / 1.5,
        error[..., JOINTS][..., g1.LEGS] / 0.5,
        error[..., JOINTS][..., g1.LEGS.stop :] / 0.5,
    ]
    ahead = soon - reference
    travel = torch.stack(
        [reference[..., VELOCITY], soon[..., VELOCITY], ahead[..., POSITION] / 0.2]
    )
    robot = torch.cat([robots.build, robots.has_odometry, robots.has_heading], -1)
    parts = [
        2 * torch.stack([_length(part, -1, 0.1) for part in errors], -1).log1p() - 1,
        *seen_from(heading(reference[..., QUAT]), travel),
        reference[..., TURN_RATE] / 2,
        soon[..., TURN_RATE] / 2,
        reference[..., JOINTS] / 0.6,
        ahead[..., JOINTS] / 0.3,
        robot.expand(*state.shape[:-1], -1),
    ]
    return torch.cat(parts, -1)
