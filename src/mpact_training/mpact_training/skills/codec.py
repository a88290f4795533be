"""The skill encoder and decoder, and their place in a bundle."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from mpact_core.bundle import Bundle, Tensors
from mpact_policy.observation import FRAME_SIZE, SKILL_SIZE, WINDOW_FRAMES
from mpact_training.export import export_graph, load_weights
from mpact_training.runs.layers import LinearPlusMlp, Mlp

_WINDOW_SIZE = WINDOW_FRAMES * FRAME_SIZE
# A telling change of each part of a frame: legs and waist, arms, x and y, height, rotation.
_FRAME_SCALE = (*[0.3] * 15, *[0.4] * 14, 0.12, 0.12, 0.06, *[0.2] * 6)


class FrameScale(nn.Module):
    """Brings every part of a frame to about unit size."""

    mean: Tensor
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FRAME_SIZE))
        self.register_buffer("scale", torch.tensor(_FRAME_SCALE))

    def forward(self, frames: Tensor) -> Tensor:
        """Frames in standard units."""
        return (frames - self.mean) / self.scale

    def undo(self, scaled: Tensor) -> Tensor:
        """The inverse of `forward`."""
        return scaled * self.scale + self.mean


class SkillEncoder(nn.Module):
    """From a window of anchored frames to its skill."""

    def __init__(self, frame_scale: FrameScale, network: nn.Module) -> None:
        super().__init__()
        self.frame_scale = frame_scale
        self.network = network

    def forward(self, frames: Tensor) -> Tensor:
        """Each window's skill."""
        skill: Tensor = self.network(self.frame_scale(frames).flatten(1))
        return skill


class SkillDecoder(nn.Module):
    """From a skill back to its window."""

    def __init__(self, frame_scale: FrameScale, widths: Sequence[int]) -> None:
        super().__init__()
        self.frame_scale = frame_scale
        self.network = LinearPlusMlp([SKILL_SIZE, *widths, _WINDOW_SIZE])

    def scaled(self, skill: Tensor) -> Tensor:
        """The window, still in the units of `FrameScale`."""
        frames: Tensor = self.network(skill).reshape(-1, WINDOW_FRAMES, FRAME_SIZE)
        return frames

    def forward(self, skill: Tensor) -> Tensor:
        """The window that each skill stands for."""
        return self.frame_scale.undo(self.scaled(skill))


class SkillCodec(nn.Module):
    """With no decoder, as in the paper, the encoder has no linear path either."""

    def __init__(self, widths: Sequence[int], decodes: bool) -> None:
        super().__init__()
        self.shape = {"widths": list(widths), "decodes": decodes}
        self.frame_scale = FrameScale()
        network = (LinearPlusMlp if decodes else Mlp)([_WINDOW_SIZE, *widths, SKILL_SIZE])
        self.encoder = SkillEncoder(self.frame_scale, network)
        self.decoder = SkillDecoder(self.frame_scale, widths) if decodes else None


@dataclass(frozen=True)
class SkillSpace:
    """All that a skills bundle holds, and that a tracker bundle carries on."""

    codec: SkillCodec
    directions: list[list[float]]  # orthonormal rows, the strongest response first
    responses: list[float]  # the response Gram's eigenvalues

    @classmethod
    def load(cls, bundle: Bundle) -> "SkillSpace":
        """Rebuild the networks from a bundle's graphs."""
        codec = SkillCodec(**bundle["skill_networks"])
        load_weights(codec.encoder, bundle, "encoder")
        if codec.decoder:
            load_weights(codec.decoder, bundle, "decoder")
        return cls(codec, bundle["spectral_directions"], bundle["spectral_responses"])

    def properties(self) -> dict[str, Any]:
        """What the bundle's manifest holds of it."""
        return {
            "skill_networks": self.codec.shape,
            "spectral_directions": self.directions,
            "spectral_responses": self.responses,
        }

    def graphs(self) -> dict[str, tuple[bytes, Tensors]]:
        """The codec must be in float32, on the CPU."""
        codec = self.codec
        scaled = torch.randn(
            2, WINDOW_FRAMES, FRAME_SIZE, generator=torch.Generator().manual_seed(0)
        )
        frames = codec.frame_scale.undo(0.3 * scaled)
        graphs = {"encoder": export_graph(codec.encoder, {"frames": frames}, ["skill"])}
        if codec.decoder:
            skill = codec.encoder(frames).detach()
            graphs["decoder"] = export_graph(codec.decoder, {"skill": skill}, ["frames"])
        return graphs
