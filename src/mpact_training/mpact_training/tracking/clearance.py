"""How far the Dex3 hands reach into the body, as a smooth function of the pose.

A learned model knows little of such contacts, so the reward keeps the hands clear.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from mpact_training.tracking.skeleton import HIPS, KNEES, TORSO, WRISTS, Links

# Balls along the left hand, in its wrist's frame: x, y, z and the radius. The right is mirrored.
_HAND_BALLS_M = (
    (0.0, 0.0, 0.0, 0.03),
    (0.1, 0.0, 0.0, 0.032),
    (0.195, 0.005, 0.0, 0.028),
    (0.065, -0.06, 0.0, 0.015),
    (0.065, -0.104, 0.0, 0.012),
)
_MARGIN_M = 0.012


def thigh_overlap_m(links: Links) -> Tensor:
    """(2, ...): the depth of each hand in the hip and the thigh on its side."""
    hip_m, thigh_m = _on(links, HIPS, 0.005, 0.0, 0.015), _on(links, HIPS, 0.03, 0.0, -0.085)
    knee_m = links.position_m[:, KNEES]
    return _depth_m(links, [(hip_m, thigh_m, 0.05), (thigh_m, knee_m, 0.048)])


def hand_overlap_m(links: Links) -> Tensor:
    """(2, ...): the same, plus each hand's depth in its flank and in the other hand."""
    flank = _on(links, TORSO, 0.008, 0.03, 0.06), _on(links, TORSO, 0.008, 0.035, 0.24), 0.073
    wrist_m, tip_m = (_on(links, WRISTS, x_m, 0.0, 0.0).flip(1) for x_m in (0.0, 0.195))
    return thigh_overlap_m(links) + _depth_m(links, [flank, (wrist_m, tip_m, 0.025)])


def _on(links: Links, pair: slice, x_m: float, y_m: float, z_m: float) -> Tensor:
    """(3, 2 sides, ...): a point of the left link, and its mirror image on the right one."""
    x_axis, y_axis, z_axis = links.rotation[:, :, pair]
    sideways_m = y_axis.new_tensor([y_m, -y_m]).view(2, *[1] * (y_axis.ndim - 2))
    offset_m: Tensor = x_m * x_axis + sideways_m * y_axis + z_m * z_axis
    return links.position_m[:, pair] + offset_m


def _depth_m(links: Links, capsules: Sequence[tuple[Tensor, Tensor, float]]) -> Tensor:
    """The sum, over capsules given by their ends and radius, of the deepest ball of each hand."""
    balls_m = torch.stack([_on(links, WRISTS, *ball[:3]) for ball in _HAND_BALLS_M], 1)
    radii_m = balls_m.new_tensor([ball[3] for ball in _HAND_BALLS_M])
    reach_m = (radii_m + _MARGIN_M).view(-1, *[1] * (balls_m.ndim - 2))
    depths_m = [
        (radius_m + reach_m - _distance_m(balls_m, start_m, end_m)).relu().amax(0)
        for start_m, end_m, radius_m in capsules
    ]
    return torch.stack(depths_m).sum(0)


def _distance_m(points_m: Tensor, start_m: Tensor, end_m: Tensor) -> Tensor:
    """From each of (3, points, ...) to a line segment."""
    along_m, offset_m = (end_m - start_m)[:, None], points_m - start_m[:, None]
    share = ((offset_m * along_m).sum(0) / along_m.square().sum(0)).clamp(0, 1)
    return ((offset_m - share * along_m).square().sum(0) + 1e-6).sqrt()
