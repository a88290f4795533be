"""Finding, among CLIP's patch tokens, the place where the hand will next act."""

import torch
from torch import Tensor, nn

from mpact_planner.clip import PATCH_GRID, PATCH_WIDTH
from mpact_training.runs.layers import Mlp

SIGHT_WIDTH = 16
_COMPONENTS, _TOKEN_WIDTH = 192, 64


class PatchProjection(nn.Module):
    """Onto the training patches' principal components: a quarter of the memory and of the work."""

    mean: Tensor
    axes: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(PATCH_WIDTH))
        self.register_buffer("axes", torch.zeros(PATCH_WIDTH, _COMPONENTS))

    def fit(self, images: Tensor) -> None:
        patches = images.flatten(0, 1)
        spread, self.mean = torch.std_mean(patches, 0)
        variances, axes = torch.linalg.eigh(((patches - self.mean) / spread).T.cov())
        # Half whitened: small objects lie in weak components, and so does noise.
        gains = variances[-_COMPONENTS:].clamp(min=1e-3) ** -0.25
        self.axes = axes[:, -_COMPONENTS:] * gains / spread[:, None]

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) @ self.axes


class Locator(nn.Module):
    """The query picks patches, and each patch votes for a position."""

    def __init__(self, query_width: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Dropout(0.1), nn.Linear(_COMPONENTS, _TOKEN_WIDTH))
        self.modulation = nn.Linear(query_width, 2 * _TOKEN_WIDTH)
        self.place = nn.Parameter(torch.zeros(PATCH_GRID**2, _TOKEN_WIDTH))
        self.neighbours = nn.Conv2d(_TOKEN_WIDTH, _TOKEN_WIDTH, 3, padding=1, groups=2)
        self.vote = Mlp([_TOKEN_WIDTH, _TOKEN_WIDTH, 4 + SIGHT_WIDTH])
        axis = torch.linspace(-1, 1, PATCH_GRID)
        self.register_buffer("patch_centres", torch.cartesian_prod(axis, axis))
        self.ground = nn.Linear(2, 3)

    def forward(self, patches: Tensor, query: Tensor) -> tuple[Tensor, Tensor]:
        """The standardised position, and how strongly each of some signs shows in any patch."""
        gain, shift = self.modulation(query)[:, None].chunk(2, dim=2)
        tokens = nn.functional.silu(self.embed(patches) * (1 + gain) + shift)
        grid = tokens.transpose(1, 2).reshape(-1, _TOKEN_WIDTH, PATCH_GRID, PATCH_GRID)
        tokens = tokens + self.place + self.neighbours(grid).flatten(2).transpose(1, 2)
        weights, offsets, signs = self.vote(tokens).split([1, 3, SIGHT_WIDTH], 2)
        positions = self.ground(self.patch_centres) + 0.3 * offsets
        return (weights.softmax(1) * positions).sum(1), signs.amax(1)
