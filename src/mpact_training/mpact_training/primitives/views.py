"""What the predictor saw at each decision, and shifted copies of it.

A hundred demonstrations show a hundred places. Shifted images show the places between them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from mpact_core.arrays import RgbImage
from mpact_data.episodes import Episode
from mpact_perception.clip import EMBEDDING_WIDTH, Clip
from mpact_training.primitives.cc_epmt import ContextPredictor
from mpact_training.primitives.decisions import Decisions
from mpact_training.primitives.layers import tensor
from mpact_training.primitives.locator import PATCH_SPAN

_STATISTICS_IMAGES = 400
_COPIES, _MAX_COPIES = 5, 3000  # of a decision, and in all
_MAX_SHIFT = 0.6 * PATCH_SPAN
_MIN_WAY_M = 0.03  # nearer to its goal, the hand's own state says where that is
_MAX_SQUEEZE_M = 0.015


@dataclass(frozen=True)
class Views:
    """First the decisions' own, in their order."""

    row: Tensor  # of the decisions
    shift: Tensor  # of the picture, in image points
    seen: Tensor  # CLIP's features as the network takes them in, at half precision
    example: Tensor  # one image's features as CLIP gives them


def look(data: Decisions, network: ContextPredictor, clip: Clip) -> Views:
    """Also fits the network's statistics of images."""
    own, context = torch.arange(len(data.frame)), network.context
    way_m = (data.goal - data.felt[:, :-1])[:, :3].norm(dim=1)
    is_far = (way_m > _MIN_WAY_M) | data.declined
    is_empty = data.felt[:, -1] < _MAX_SQUEEZE_M
    copied = own[~data.held_out & is_far & is_empty].repeat(_COPIES * context.patches)
    row = torch.cat([own, _some(copied, _MAX_COPIES)])
    shift = _MAX_SHIFT * (2 * torch.rand(len(row), 2) - 1)
    shift[own] = 0
    if not context.image:
        return Views(row, shift, torch.zeros(len(row), 0), torch.zeros(1, EMBEDDING_WIDTH))

    @lru_cache(maxsize=1)
    def episode(number: int) -> Episode:
        source, index = data.origins[number]
        return source.read(index).episode()

    def features(views: Tensor, name: str) -> Iterator[Tensor]:
        for view in tqdm(views, name, unit="image", disable=None):
            image = episode(int(data.episode[row[view]])).image(int(data.frame[row[view]]))
            yield tensor(clip.image_features(_shifted(image, shift[view]), pooled=context.pooled))

    sampled = _some(own[~data.held_out], _STATISTICS_IMAGES)
    sample = torch.stack(list(features(sampled, "statistics")))
    network.images.fit(sample)
    taken_in = network.images(sample).half()
    seen = taken_in.new_empty(len(row), *taken_in.shape[1:])
    seen[sampled] = taken_in
    rest = row.argsort()  # so that each episode is read once
    rest = rest[~torch.isin(rest, sampled)]
    for view, image in zip(rest, features(rest, "images"), strict=True):
        seen[view] = network.images(image)
    return Views(row, shift, seen, sample[:1])


def _some(rows: Tensor, count: int) -> Tensor:
    return rows[torch.randperm(len(rows))[:count]].sort().values


def _shifted(image: RgbImage, shift: Tensor) -> RgbImage:
    """The edge is drawn out to fill the gap."""
    rows, columns = (
        (np.arange(size) - round(by * size / 2)).clip(0, size - 1)
        for size, by in zip(image.shape, shift.flip(0).tolist(), strict=False)
    )
    shifted: RgbImage = image[rows][:, columns]
    return shifted
