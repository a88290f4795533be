"""Clips laid end to end on the training device, to be read at any frame."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from mpact_core.motion import QPOS_SIZE, MotionClip

# A state is qpos and then MuJoCo's qvel.
QPOS, QVEL = slice(0, QPOS_SIZE), slice(QPOS_SIZE, 2 * QPOS_SIZE - 1)
VELOCITY, TURN_RATE, JOINT_SPEEDS = slice(36, 39), slice(39, 42), slice(42, 71)


class ClipFrames:
    """The state in every frame, with its clip and the first and the last frame of that clip."""

    def __init__(self, clips: Sequence[MotionClip], device: torch.device) -> None:
        states = [np.hstack([clip.qpos, clip.qvel()], dtype=np.float32) for clip in clips]
        self.states = torch.from_numpy(np.concatenate(states)).to(device)
        lengths = torch.tensor([len(clip) for clip in clips], device=device)
        self.clip = torch.repeat_interleave(lengths)
        self.last = (lengths.cumsum(0) - 1)[self.clip]
        self.first = self.last + 1 - lengths[self.clip]

    def __len__(self) -> int:
        return len(self.states)

    def around(self, frame: Tensor, start: int, stop: int) -> Tensor:
        """(batch, stop - start, 71). Beyond its ends a clip repeats its first or last frame."""
        wanted = frame[:, None] + torch.arange(start, stop, device=frame.device)
        inside = wanted.clamp(self.first[frame, None], self.last[frame, None])
        return torch.nn.functional.embedding(inside, self.states)
