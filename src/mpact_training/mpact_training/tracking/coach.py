"""The learned model and the critic that a tracker's bundle keeps for its next training."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mpact_core.bundle import Bundle


@dataclass(frozen=True)
class Coach:
    """Weights by name. A model takes an hour to become good, and the actor learns from it."""

    model: Mapping[str, Tensor]
    critic: Mapping[str, Tensor]

    @property
    def model_width(self) -> int:
        """Of the model's hidden layers."""
        return len(self.model["network.mlp.0.bias"])

    @classmethod
    def load(cls, bundle: Bundle) -> "Coach | None":
        """None for a bundle that has none: skills alone, or a tracker from PPO."""
        if not bundle.properties.get("coach_model_width"):
            return None
        parts: dict[str, dict[str, Tensor]] = {"model": {}, "critic": {}}
        for name, array in bundle.arrays().items():
            part, key = name.split("/")
            parts[part][key] = torch.from_numpy(array).float()
        return cls(**parts)

    def arrays(self) -> dict[str, NDArray[np.float16]]:
        """For a bundle."""
        return {
            f"{part}/{key}": weight.half().cpu().numpy()
            for part, weights in vars(self).items()
            for key, weight in weights.items()
        }
