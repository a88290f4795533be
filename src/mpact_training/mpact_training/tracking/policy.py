"""The policy as it is exported: history and skill in, joint targets out."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mpact_core import g1
from mpact_policy.observation import FRAME_SIZE, HISTORY_ROWS, SKILL_SIZE
from mpact_training.runs.layers import Mlp, start_at_zero
from mpact_training.skills.codec import SkillDecoder
from mpact_training.skills.observation import HISTORY_JOINTS, HISTORY_ROW_SIZE
from mpact_training.tracking.dodge import WristDodge

JOINT_COUNT = len(g1.BODY_JOINTS)
_MAX_DEVIATIONS = 10.0
_LOOK_AHEAD = (3, 9)  # decoded frames


class PolicyNetwork(nn.Module):
    """The actor's output is a residual on the decoded pose, or else on the default pose."""

    default_pose_rad: Tensor
    action_scale_rad: Tensor
    mean: Tensor
    deviation: Tensor

    def __init__(
        self, decoder: SkillDecoder | None, widths: Sequence[int], dodge: WristDodge | None = None
    ) -> None:
        super().__init__()
        self.widths = list(widths)
        self.decoder, self.dodge = decoder, dodge
        size = HISTORY_ROWS * HISTORY_ROW_SIZE + SKILL_SIZE
        if decoder:
            size += (1 + len(_LOOK_AHEAD)) * FRAME_SIZE + JOINT_COUNT
        self.actor = Mlp([size, *widths, JOINT_COUNT], nn.ELU)
        for matrix in self.actor.hidden_matrices():
            nn.init.kaiming_normal_(matrix, nonlinearity="linear")  # torch's default fades signals
        start_at_zero(self.actor[-1])
        self.register_buffer("default_pose_rad", torch.zeros(JOINT_COUNT))
        self.register_buffer("action_scale_rad", torch.ones(JOINT_COUNT))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))

    def features(self, history: Tensor, skill: Tensor) -> tuple[Tensor, Tensor]:
        """What the actor reads, before it is standardised, and the pose that it adds to."""
        if self.dodge:
            skill = self.dodge(skill)
        parts, pose_rad = [history.flatten(1), skill], self.default_pose_rad
        if self.decoder:
            frames = self.decoder.scaled(skill)
            next_frame = frames[:, 0]
            pose_rad = self.decoder.frame_scale.undo(next_frame)[:, :JOINT_COUNT]
            parts += [next_frame, *(frames[:, ahead] - next_frame for ahead in _LOOK_AHEAD)]
            parts.append(pose_rad - self.default_pose_rad - history[:, -1, HISTORY_JOINTS])
        return torch.cat(parts, -1), pose_rad

    def standardised(self, features: Tensor) -> Tensor:
        """The features as the actor takes them."""
        return ((features - self.mean) / self.deviation).clamp(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)

    def target_rad(self, pose_rad: Tensor, action: Tensor) -> Tensor:
        """The joint targets for an output of the actor."""
        return pose_rad + self.action_scale_rad * action

    def forward(self, history: Tensor, skill: Tensor) -> Tensor:
        """The joint targets that carry out a skill."""
        features, pose_rad = self.features(history, skill)
        return self.target_rad(pose_rad, self.actor(self.standardised(features)))
