"""How far the Dex3 hands reach into the body, as a smooth function of the pose.

A learned model knows little of such contacts, so the reward keeps the hands clear.
"""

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


def hand_overlap_m(links: Links) -> Tensor:
    """(2, ...): the depth of each hand in the thigh and the flank on its side, and in the other."""
    mirror = links.position_m.new_tensor([1.0, -1.0]).view(2, *[1] * (links.position_m.ndim - 2))

    def on(pair: slice, x_m: float, y_m: float, z_m: float) -> Tensor:
        """(3, 2 sides, ...): a point of the left link, and its mirror image on the right one."""
        x_axis, y_axis, z_axis = links.rotation[:, :, pair]
        offset_m: Tensor = x_m * x_axis + y_m * mirror * y_axis + z_m * z_axis
        return links.position_m[:, pair] + offset_m

    thigh_m = on(HIPS, 0.03, 0.0, -0.085)
    capsules = (
        (on(HIPS, 0.005, 0.0, 0.015), thigh_m, 0.05),
        (thigh_m, links.position_m[:, KNEES], 0.048),
        (on(TORSO, 0.008, 0.03, 0.06), on(TORSO, 0.008, 0.035, 0.24), 0.073),
        (links.position_m[:, WRISTS].flip(1), on(WRISTS, 0.195, 0.0, 0.0).flip(1), 0.025),
    )
    balls_m = torch.stack([on(WRISTS, *ball[:3]) for ball in _HAND_BALLS_M], 1)
    radii_m = mirror.new_tensor([ball[3] for ball in _HAND_BALLS_M]).view(-1, *[1] * mirror.ndim)
    depths_m = [
        (radius_m + radii_m + _MARGIN_M - _distance_m(balls_m, start_m, end_m)).relu().amax(0)
        for start_m, end_m, radius_m in capsules
    ]
    return torch.stack(depths_m).sum(0)


def _distance_m(points_m: Tensor, start_m: Tensor, end_m: Tensor) -> Tensor:
    """From each of (3, points, ...) to a line segment."""
    along_m, offset_m = (end_m - start_m)[:, None], points_m - start_m[:, None]
    share = ((offset_m * along_m).sum(0) / along_m.square().sum(0)).clamp(0, 1)
    return ((offset_m - share * along_m).square().sum(0) + 1e-6).sqrt()
