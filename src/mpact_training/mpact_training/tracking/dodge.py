"""A reflex that bends a wrist outwards where a skill would sweep the hand through the thigh.

Most recordings were made for a G1 without hands, and a Dex3's thumb then hooks behind the hip.
Gradients cannot find the way out of that, since they only pull the thumb back the way it came.
So the bend is searched for on the poses alone, and a small network learns it from the skill.
It leaves hands near the trunk or each other alone, since those may be at work.
"""

import torch
from torch import Tensor, nn
from tqdm import trange

from mpact_core import g1
from mpact_core.motion import QUAT
from mpact_policy.observation import SKILL_SIZE, WINDOW_FRAMES
from mpact_training.runs.layers import Mlp
from mpact_training.runs.run import cosine_decay
from mpact_training.skills.codec import SkillEncoder
from mpact_training.skills.frames import QPOS, ClipFrames
from mpact_training.skills.observation import anchored_frames, heading
from mpact_training.tracking.clearance import thigh_overlap_m
from mpact_training.tracking.skeleton import Skeleton

_WRIST_YAWS = [7 + g1.BODY_JOINTS.index(f"{side}_wrist_yaw_joint") for side in g1.SIDES]  # in qpos
_OUTWARDS = (1.0, -1.0)
_MAX_BEND_RAD, _BENDS_TRIED = 1.2, 5
_OVERLAP_M_PER_RAD = 0.008  # a bend must win this much to be worth it
_WIDTH = 160
_EXAMPLES_PER_STEP, _BATCH = 40, 512
_CHUNK = 4096
_LEARNING_RATE = 3e-3
_DEAD_ZONE_RAD = 0.15  # so that most skills pass exactly as they are
# Frames that are looked at, from the one that is due. The bend begins early and ends late.
_LOOKED_AT = (-4, 2, 6, 10)
_ARM_JITTER_RAD = 0.12
_ANCHOR_JITTER_M, _ANCHOR_JITTER = 0.1, 0.15


class WristDodge(nn.Module):
    """From a skill to the same skill with the wrists bent as far as they need."""

    directions: Tensor  # for each wrist, the change of a skill that bends it by a radian

    def __init__(self) -> None:
        super().__init__()
        self.network = Mlp([SKILL_SIZE, _WIDTH, _WIDTH, _WIDTH, len(g1.SIDES)])
        self.register_buffer("directions", torch.zeros(len(g1.SIDES), SKILL_SIZE))

    def forward(self, skill: Tensor) -> Tensor:
        """The skill, with each wrist bent as far as it needs to be."""
        bend_rad: Tensor = self.network(skill).clamp(0, _MAX_BEND_RAD)
        return skill + bend_rad @ self.directions


def needed_bend_rad(skeleton: Skeleton, qpos: Tensor) -> Tensor:
    """(..., 2): the least outward bend of each wrist that keeps its hand clearest of the thigh."""
    bends_rad = torch.linspace(0, _MAX_BEND_RAD, _BENDS_TRIED).to(qpos)
    costs_m = [
        thigh_overlap_m(skeleton.links(_bent(qpos, bend_rad))) + _OVERLAP_M_PER_RAD * bend_rad
        for bend_rad in bends_rad
    ]
    return bends_rad[torch.stack(costs_m).argmin(0)].movedim(0, -1)


def fit_dodge(
    encoder: SkillEncoder, skeleton: Skeleton, frames: ClipFrames, steps: int
) -> WristDodge:
    """Learn the reflex from the clips, with their arms moved about."""
    dodge = WristDodge().to(frames.states.device)
    with torch.no_grad():
        chunks = -(-steps * _EXAMPLES_PER_STEP // _CHUNK)
        examples = [_examples(encoder, skeleton, frames) for _ in range(chunks)]
        skills, bends_rad = map(torch.cat, zip(*examples, strict=True))
        window = _windows(frames, 0)
        for side, one_wrist in enumerate(torch.eye(len(g1.SIDES)).to(window)):
            change = _skill(encoder, _bent(window, one_wrist)) - _skill(encoder, window)
            dodge.directions[side] = change.mean(0)
    optimiser = torch.optim.AdamW(dodge.parameters(), weight_decay=0.05, fused=True)
    for step in trange(steps, desc="dodge", disable=None, leave=False):
        batch = torch.randint(len(skills), (_BATCH,), device=skills.device)
        guess_rad, bend_rad = dodge.network(skills[batch]), bends_rad[batch]
        error_rad = torch.where(
            bend_rad > 0, guess_rad - bend_rad, (guess_rad + _DEAD_ZONE_RAD).relu()
        )
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * cosine_decay(step / steps)
        optimiser.zero_grad()
        error_rad.square().mean().backward()
        optimiser.step()
    return dodge.requires_grad_(False)


def _examples(encoder: SkillEncoder, skeleton: Skeleton, frames: ClipFrames) -> tuple[Tensor, ...]:
    before = -min(_LOOKED_AT)
    qpos = _windows(frames, before)
    arms_rad = qpos[..., 7:][..., g1.ARMS]
    arms_rad += _ARM_JITTER_RAD * torch.randn_like(arms_rad[:, :1])
    looked_at = qpos[:, [before + frame for frame in _LOOKED_AT]]
    bend_rad = needed_bend_rad(skeleton, looked_at).amax(1)
    return _skill(encoder, qpos[:, before:], jitter=1.0), bend_rad


def _windows(frames: ClipFrames, before: int) -> Tensor:
    due = torch.randint(len(frames), (_CHUNK,), device=frames.states.device)
    return frames.around(due, -before, WINDOW_FRAMES + 1)[..., QPOS]


def _skill(encoder: SkillEncoder, window: Tensor, jitter: float = 0.0) -> Tensor:
    """`jitter` puts the anchor off the reference, as a robot that lags does."""
    xy_m, quat_wxyz = window[:, 0, :2], window[:, 0, QUAT]
    size = jitter * torch.rand_like(xy_m[:, :1]) * 2
    xy_m = xy_m + size * _ANCHOR_JITTER_M * torch.randn_like(xy_m)
    facing = heading(quat_wxyz) + size * _ANCHOR_JITTER * torch.randn_like(xy_m)
    skill: Tensor = encoder(anchored_frames(window[:, 1:], xy_m, nn.functional.normalize(facing)))
    return skill


def _bent(qpos: Tensor, bend_rad: Tensor) -> Tensor:
    bent = qpos.clone()
    bent[..., _WRIST_YAWS] += bend_rad * qpos.new_tensor(_OUTWARDS)
    return bent
