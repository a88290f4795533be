"""The pieces that M-PACT's networks share, and the loop that fits them."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from tqdm import trange

from mpact_core.errors import MpactError


def tensor(values: ArrayLike) -> Tensor:
    return torch.as_tensor(np.asarray(values), dtype=torch.float32)


class Standardizer(nn.Module):
    """Component-wise, by training statistics. An unknown value (NaN) becomes the mean."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def fit(self, samples: Tensor, min_spread: float = 1e-3) -> None:
        self.mean = samples.nanmean(0).nan_to_num()
        self.spread = (
            (samples - self.mean).square().nanmean(0).nan_to_num().sqrt().clamp(min_spread)
        )

    def forward(self, values: Tensor) -> Tensor:
        standard = (values - self.mean) / self.spread
        return standard.masked_fill(standard.isnan(), 0.0)

    def undo(self, standard: Tensor) -> Tensor:
        return standard * self.spread + self.mean


class Codebook(nn.Module):
    """Vector quantization with moving-average entries; unused entries restart on the data."""

    entries: Tensor
    usage: Tensor
    _DECAY = 0.98

    def __init__(self, codes: int, width: int) -> None:
        super().__init__()
        self.register_buffer("entries", torch.zeros(codes, width))
        self.register_buffer("usage", torch.zeros(codes))

    def nearest(self, latents: Tensor) -> Tensor:
        return (self.entries.square().sum(1) - 2 * latents @ self.entries.T).argmin(-1)

    def forward(self, latents: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
        """Straight-through entries and the commitment loss. Only `known` rows move the codebook."""
        quantized = self.entries[self.nearest(latents)]
        commitment = ((latents - quantized).square().mean(-1) * known).mean()
        if known.any():
            self._update(latents[known].detach())
        return latents + (quantized - latents).detach(), commitment

    def _update(self, latents: Tensor) -> None:
        members = nn.functional.one_hot(self.nearest(latents), len(self.entries)).float()
        weight = (1 - self._DECAY) / len(latents)
        totals = self._DECAY * self.entries * self.usage[:, None] + weight * members.T @ latents
        self.usage = self._DECAY * self.usage + weight * members.sum(0)
        self.entries = totals / self.usage[:, None].clamp(min=1e-9)
        unused = self.usage < 0.02 / len(self.entries)
        self.entries[unused] = latents[torch.randint(len(latents), (int(unused.sum()),))]
        self.usage[unused] = 0.1 / len(self.entries)


def fit(
    name: str,
    model: nn.Module,
    loss: Callable[[], Tensor],
    steps: int,
    learning_rate: float = 3e-3,
    weight_decay: float = 0.01,
) -> None:
    """Minimise `loss`, which draws its own batch, with AdamW on a one-cycle schedule."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, weight_decay=weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, learning_rate, steps + 10, pct_start=0.15
    )
    model.train()
    for step in trange(steps, desc=name, disable=None):
        optimizer.zero_grad()
        torch.autograd.backward(loss())
        if not nn.utils.clip_grad_norm_(parameters, 1.0).isfinite():
            raise MpactError(
                f"training {name} met a non-finite gradient at step {step}; check the data"
            )
        optimizer.step()
        schedule.step()
    model.eval()
