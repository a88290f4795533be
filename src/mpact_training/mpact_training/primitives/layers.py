"""The pieces that M-PACT's networks share, and the loop that fits them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from tqdm import trange

from mpact_core.errors import MpactError
from mpact_training.runs.ranks import Ranks

ALONE = Ranks(torch.device("cpu"))


def tensor(values: ArrayLike) -> Tensor:
    """The values in float32."""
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
        """Take the mean and the spread of some samples."""
        self.mean = samples.nanmean(0).nan_to_num()
        self.spread = (
            (samples - self.mean).square().nanmean(0).nan_to_num().sqrt().clamp(min_spread)
        )

    def forward(self, values: Tensor) -> Tensor:
        """The values in units of their spread, from their mean."""
        standard = (values - self.mean) / self.spread
        return standard.masked_fill(standard.isnan(), 0.0)

    def undo(self, standard: Tensor) -> Tensor:
        """The inverse of `forward`."""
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
        """The code of the entry that is nearest to each latent."""
        return (self.entries.square().sum(1) - 2 * latents @ self.entries.T).argmin(-1)

    def forward(self, latents: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
        """Straight-through entries and the commitment loss. Only `known` rows move the codebook."""
        codes = self.nearest(latents.detach())
        quantized = self.entries[codes]
        commitment = ((latents - quantized).square().mean(-1) * known).mean()
        if known.any():
            self._update(latents[known].detach(), codes[known])
        return latents + (quantized - latents).detach(), commitment

    def _update(self, latents: Tensor, codes: Tensor) -> None:
        members = nn.functional.one_hot(codes, len(self.entries)).float()
        weight = (1 - self._DECAY) / len(latents)
        totals = self._DECAY * self.entries * self.usage[:, None] + weight * members.T @ latents
        self.usage = self._DECAY * self.usage + weight * members.sum(0)
        self.entries = totals / self.usage[:, None].clamp(min=1e-9)
        unused = self.usage < 0.02 / len(self.entries)
        self.entries[unused] = latents[torch.randint(len(latents), (int(unused.sum()),))]
        self.usage[unused] = 0.1 / len(self.entries)


class Descent:
    """AdamW on a one-cycle schedule. Ranks share their gradients and their codebooks."""

    def __init__(
        self,
        name: str,
        model: nn.Module,
        steps: int,
        learning_rate: float = 3e-3,
        weight_decay: float = 0.01,
        ranks: Ranks = ALONE,
    ) -> None:
        self._name, self._model, self._ranks = name, model, ranks
        ranks.copy_from_leader(model.state_dict().values())
        self._weights = [weight for weight in model.parameters() if weight.requires_grad]
        self._codebooks = [part for part in model.modules() if isinstance(part, Codebook)]
        self._optimizer = torch.optim.AdamW(self._weights, weight_decay=weight_decay, fused=True)
        self._schedule = torch.optim.lr_scheduler.OneCycleLR(
            self._optimizer, learning_rate, steps + 10, pct_start=0.15
        )

    def step(self, loss: Tensor) -> None:
        """Take one step down a loss."""
        self._optimizer.zero_grad()
        torch.autograd.backward(loss)
        gradients = [weight.grad for weight in self._weights if weight.grad is not None]
        self._ranks.average([*gradients, *(t for c in self._codebooks for t in c.buffers())])
        if not nn.utils.clip_grad_norm_(self._weights, 1.0, foreach=True).isfinite():
            raise MpactError(
                f"training {self._name} met a non-finite gradient at step "
                f"{self._schedule.last_epoch}; check the data"
            )
        self._optimizer.step()
        self._schedule.step()

    def state_dict(self) -> dict[str, Any]:
        """All that a resumed run needs."""
        return {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state_dict`."""
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"model": self._model, "optimizer": self._optimizer, "schedule": self._schedule}


def fit(
    name: str,
    model: nn.Module,
    loss: Callable[[], Tensor],
    steps: int,
    learning_rate: float = 3e-3,
    weight_decay: float = 0.01,
) -> None:
    """Minimise `loss`, which draws its own batch, in one process and with no checkpoint."""
    descent = Descent(name, model, steps, learning_rate, weight_decay)
    model.train()
    for _ in trange(steps, desc=name, disable=None):
        descent.step(loss())
    model.eval()
