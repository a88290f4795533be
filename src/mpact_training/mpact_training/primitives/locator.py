"""Finding, among CLIP's patch tokens, the place where the hand will next act.

The head camera's geometry says which patch shows a place, so a few demonstrations teach where to
look. Left to learn that too, the network learns the training images by heart.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.embodiment import Embodiment
from mpact_core.hand import HandState
from mpact_core.kinematics import Kinematics
from mpact_data.episodes import Episode
from mpact_perception.clip import PATCH_GRID, PATCH_WIDTH
from mpact_training.primitives.layers import tensor
from mpact_training.runs.layers import Mlp

SIGHT_WIDTH = 8
PATCH_SPAN = 2 / PATCH_GRID  # image points run from -1 to 1, right and down
_STOCK_HALF_VIEW = np.tan(np.radians(21)) * np.array([400 / 224, 1])  # tangents: across, and down
_COMPONENTS, _TOKEN_WIDTH = 192, 64
_SHARPNESS = 2.0  # the likeliest patches vote; the faint ones would pull towards the middle


class PatchProjection(nn.Module):
    """Onto the training patches' principal components: a quarter of the memory and of the work."""

    mean: Tensor
    axes: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(PATCH_WIDTH))
        self.register_buffer("axes", torch.zeros(PATCH_WIDTH, _COMPONENTS))

    def fit(self, images: Tensor) -> None:
        """Find the components of some images' patches."""
        patches = images.flatten(0, 1)
        spread, self.mean = torch.std_mean(patches, 0)
        variances, axes = torch.linalg.eigh(((patches - self.mean) / spread).T.cov())
        # Half whitened: small objects lie in weak components, and so does noise.
        gains = variances[-_COMPONENTS:].clamp(min=1e-3) ** -0.25
        self.axes = axes[:, -_COMPONENTS:] * gains / spread[:, None]

    def forward(self, images: Tensor) -> Tensor:
        """Each patch in those components."""
        return (images - self.mean) @ self.axes


class CameraView(NamedTuple):
    """A camera as a pinhole, in the torso's frame, whatever the size of its images."""

    origin_m: Floats
    rays: Floats  # a row each for an image point's two coordinates, and for the image's middle

    @classmethod
    def of(cls, episode: Episode) -> "CameraView":
        """The episode's camera; or, if it names none, the stock one."""
        if episode.camera is None:
            pose = Kinematics("none").torso_from(g1.CAMERA_OPTICAL_FRAME)
            return cls(pose.translation.copy(), np.diag([*_STOCK_HALF_VIEW, 1]) @ pose.rotation.T)
        height, width, _ = episode.image(episode.image_frames[0]).shape
        lens, torso_from_camera = episode.camera.intrinsics, episode.camera.torso_from_camera
        middle = ((width - 1) / 2 - lens.cx) / lens.fx, ((height - 1) / 2 - lens.cy) / lens.fy, 1
        rays = np.array([(width / 2 / lens.fx, 0, 0), (0, height / 2 / lens.fy, 0), middle])
        return cls(torso_from_camera[:3, 3], rays @ torso_from_camera[:3, :3].T)

    def is_like(self, other: "CameraView") -> bool:
        """Whether the two are within about 2 cm and 3 degrees of each other."""
        is_near = np.allclose(self.origin_m, other.origin_m, rtol=0, atol=0.02)
        return is_near and np.allclose(self.rays, other.rays, rtol=0, atol=0.05)


class PinholeCamera(nn.Module):
    """Maps between image points and places in the shared convention."""

    origin_m: Tensor
    rays: Tensor

    def __init__(self, view: CameraView, embodiment: Embodiment, side: g1.Side) -> None:
        super().__init__()
        origin_m, ends_m = (
            embodiment.shared_state(HandState(point_m, np.eye(3), point_m), side).position_m
            for point_m in (view.origin_m, view.origin_m + view.rays)
        )
        self.register_buffer("origin_m", tensor(origin_m))
        self.register_buffer("rays", tensor(ends_m - origin_m))

    def point_of(self, place_m: Tensor) -> Tensor:
        """The image points that show some places."""
        along = (place_m - self.origin_m) @ self.rays.inverse()
        point: Tensor = along[:, :2] / along[:, 2:].clamp(min=1e-3)
        return point

    def place_at(self, point: Tensor, height_m: Tensor) -> Tensor:
        """The camera looks so far down that every ray meets a level plane."""
        ray = point @ self.rays[:2] + self.rays[2]
        return self.origin_m + ray * (height_m - self.origin_m[2]) / ray[:, 2:].clamp(max=-0.1)


class Sighting(NamedTuple):
    """What each patch of an image says of where the goal is."""

    logits: Tensor  # (rows, patches)
    votes: Tensor  # (rows, patches, 2): an image point from each patch
    signs: Tensor  # (rows, SIGHT_WIDTH): how strongly each of some signs shows in any patch

    def point(self) -> Tensor:
        """The image point that the patches agree on."""
        return ((_SHARPNESS * self.logits).softmax(1)[..., None] * self.votes).sum(1)


class Locator(nn.Module):
    """The query picks patches, and each patch votes for an image point."""

    centres: Tensor

    def __init__(self, query_width: int) -> None:
        super().__init__()
        self.embed = nn.Linear(_COMPONENTS, _TOKEN_WIDTH)
        self.modulation = nn.Linear(query_width, 2 * _TOKEN_WIDTH)
        self.neighbours = nn.Conv2d(_TOKEN_WIDTH, _TOKEN_WIDTH, 3, padding=1, groups=_TOKEN_WIDTH)
        self.vote = Mlp([_TOKEN_WIDTH, _TOKEN_WIDTH, 3 + SIGHT_WIDTH])
        axis = (torch.arange(PATCH_GRID) + 0.5) * PATCH_SPAN - 1
        self.register_buffer("centres", torch.cartesian_prod(axis, axis).flip(1))

    def forward(self, patches: Tensor, query: Tensor) -> Sighting:
        """What the patches say of the goal that a query asks for."""
        gain, shift = self.modulation(query)[:, None].chunk(2, dim=2)
        if self.training:
            patches = patches * nn.functional.dropout(torch.ones_like(patches[:, :1]), 0.1)
        tokens = nn.functional.silu(self.embed(patches) * (1 + gain) + shift)
        grid = tokens.transpose(1, 2).reshape(-1, _TOKEN_WIDTH, PATCH_GRID, PATCH_GRID)
        tokens = tokens + self.neighbours(grid).flatten(2).transpose(1, 2)
        logits, offsets, signs = self.vote(tokens).split([1, 2, SIGHT_WIDTH], 2)
        return Sighting(logits[..., 0], self.centres + offsets * PATCH_SPAN / 2, signs.amax(1))

    def loss(self, sighting: Sighting, point: Tensor) -> Tensor:
        """For each row: the patches round `point` should be picked, and should vote for it."""
        distances = (point[:, None] - self.centres).square().sum(2) / PATCH_SPAN**2
        nearby = (-2 * distances).softmax(1)
        misses = (sighting.votes - point[:, None]).abs().sum(2) / PATCH_SPAN
        each = (nearby * (1.5 * misses - sighting.logits.log_softmax(1))).sum(1)
        return each + 2 * (sighting.point() - point).abs().sum(1) / PATCH_SPAN
