"""Training SkillSeg: boundaries learned by reconstructing motion (M-PACT, section 3.3)."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from mpact_core.bundle import Tensors
from mpact_core.hand import HandState
from mpact_data.hands.recording import RATE_HZ
from mpact_data.hands.segmentation import FEATURE_SIZE, motion_features
from mpact_training.export import export_graph
from mpact_training.primitives.layers import Codebook, Descent, tensor
from mpact_training.runs.layers import Mlp
from mpact_training.runs.ranks import Ranks

NETWORKS = 7
SEGMENTS_PER_S = 1.75  # of movement

_KERNEL_RADIUS = 0.6  # the paper's rho
_VQ_WEIGHT, _RATE_WEIGHT, _ENTROPY_WEIGHT = 0.25, 5.0, 0.05
_WINDOW_FRAMES, _SLOTS, _BATCH, _WIDTH = 96, 10, 24, 32
_MAX_STEPS = 600


class _Increments(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Conv1d(_WIDTH, 1, 1)
        self.body = nn.Sequential(
            nn.Conv1d(FEATURE_SIZE, _WIDTH, 5, padding=2),
            nn.SiLU(),
            nn.Conv1d(_WIDTH, _WIDTH, 5, padding=6, dilation=3),
            nn.SiLU(),
        )
        self.even_logit = float(torch.tensor(SEGMENTS_PER_S / RATE_HZ).logit())

    def forward(self, features: Tensor) -> Tensor:
        return torch.sigmoid(self.head(self.body(features.transpose(1, 2)))[:, 0] + self.even_logit)


class _SkillSeg(nn.Module):
    """The increments, and the auxiliary encoder, codebook and decoder that exist to train them."""

    def __init__(self) -> None:
        super().__init__()
        self.increments = _Increments()
        self.frame_encoder = Mlp([FEATURE_SIZE, _WIDTH, 16])
        self.codebook = Codebook(32, 16)
        self.decoder = Mlp([16, 64, 3])

    def loss(self, features: Tensor, gate: Tensor) -> Tensor:
        increments = self.increments(features)
        score = (gate * increments).cumsum(1)
        slots = torch.arange(_SLOTS, device=gate.device)[:, None] + 0.5
        membership = (1 - (score[:, None] - slots).abs() / _KERNEL_RADIUS).relu() * gate[:, None]
        mass = membership.sum(2)
        active = mass > 1e-3
        pooled = membership @ self.frame_encoder(features) / (mass[..., None] + 1e-6)
        displacement = membership @ features[..., :3] * (SEGMENTS_PER_S / RATE_HZ) * 4
        quantized, commitment = self.codebook(pooled.flatten(0, 1), active.flatten())
        errors = (self.decoder(quantized).view_as(displacement) - displacement).square().mean(2)
        wanted = gate.sum(1) * SEGMENTS_PER_S / RATE_HZ
        rate = ((score[:, -1] - wanted).square() / wanted.square().clamp(min=1)).mean()
        entropy = (
            torch.special.entr(increments + 1e-6) + torch.special.entr(1.000001 - increments)
        ).mean()
        motion = (errors * active).sum() / active.sum().clamp(min=1)
        loss: Tensor = (
            motion + _VQ_WEIGHT * commitment + _RATE_WEIGHT * rate - _ENTROPY_WEIGHT * entropy
        )
        return loss


class _Ensemble(nn.Module):
    def __init__(self, members: Sequence[nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, features: Tensor) -> Tensor:
        return torch.stack([member(features) for member in self.members]).mean(0)


def segmenter_steps(epmt_steps: int) -> int:
    """How long SkillSeg trains, for a given length of the whole training."""
    return min(math.ceil(epmt_steps / 10), _MAX_STEPS)


class SegmenterLearner(Descent):
    """Seven networks, each with its own start and its own batches."""

    def __init__(self, sources: Iterable[Sequence[HandState]], steps: int, ranks: Ranks) -> None:
        self._networks = [_SkillSeg().to(ranks.device) for _ in range(NETWORKS)]
        self._windows = [_windows(tracks, ranks.device) for tracks in sources]
        super().__init__("SkillSeg", nn.ModuleList(self._networks), steps, ranks=ranks)

    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        """Train for one round, and return its losses."""
        each = math.ceil(_BATCH / len(self._windows))
        losses = []
        for network in self._networks:
            batch = torch.cat([rows[torch.randint(len(rows), (each,))] for rows in self._windows])
            losses.append(network.loss(batch[..., :-1], batch[..., -1]))
        self.step(loss := torch.stack(losses).mean())
        return {"SkillSeg loss": loss.item()}

    def export(self) -> tuple[bytes, Tensors]:
        """The networks' averaged increments, as a graph."""
        ensemble = _Ensemble([network.increments for network in self._networks]).cpu()
        example = {"features": self._windows[0][:1, :, :-1].contiguous().cpu()}
        return export_graph(ensemble, example, ["increments"], free_axes=2)


def _windows(tracks: Sequence[HandState], device: torch.device) -> Tensor:
    """Features and gate. Tracks lie end to end, a rest apart, so a window may start anywhere."""
    rows = np.concatenate(
        [np.pad(np.column_stack(motion_features(t)), ((0, 8), (0, 0))) for t in tracks]
    )
    padded = tensor(np.pad(rows, ((0, _WINDOW_FRAMES), (0, 0)))).to(device)
    return padded.unfold(0, _WINDOW_FRAMES, 1).mT
