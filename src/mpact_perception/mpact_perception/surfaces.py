"""Which way is up, and the level surfaces that things stand on."""

from dataclasses import dataclass, replace

import numpy as np

from mpact_core.arrays import Flags, Floats, Ints
from mpact_core.camera import transformed
from mpact_core.scene import Surface
from mpact_perception.cloud import (
    Cloud,
    area_m2,
    opened,
    outline_of,
    overlap,
    regions_of,
    sides_m,
)

MAX_OBJECT_HEIGHT_M = 0.4
_MAX_TILT_RAD = np.radians(8.0)  # a plane that leans more against the given vertical is not level
_SAMPLES, _TRIALS = 1200, 120
_MIN_SHARE = 0.03  # of the image, for a plane to level the frame by
_MIN_AREA_M2, _MIN_WIDTH_M = 0.02, 0.08
_MAX_LEVELS, _MAX_SLOPE = 5, 0.08
_MIN_RISE_M = 0.005
_UNSEEN_M = 0.3
_NEAREST_EDGE_M = 0.12  # ahead of the camera: a nearer table would touch the robot


@dataclass(frozen=True, eq=False)
class Plane:
    """A plane in the camera's frame."""

    up: Floats  # the unit normal on the camera's side
    distance_m: float  # of the camera above it


@dataclass(frozen=True, eq=False)
class Support:
    """A surface in one frame, with how far each pixel is above it."""

    surface: Surface
    pixels: Ints
    rise_m: Floats  # (height, width)
    noise_m: Floats  # (height, width): a smaller rise may be the surface itself


def _tolerance_m(depth_m: Floats) -> Floats:
    """Stereo depth errs with the square of the distance."""
    return 0.003 + 0.005 * depth_m**2


def dominant_plane(cloud: Cloud, expected_up: Floats | None) -> Plane | None:
    """The largest plane that may be level, by RANSAC; None if there is none."""
    pixels = np.flatnonzero(cloud.has_depth)
    if len(pixels) < max(_MIN_SHARE * cloud.depth_m.size, 100):
        return None
    rng = np.random.default_rng(0)  # the same frame gives the same scene
    points_m = cloud.points_m.reshape(-1, 3)[np.sort(rng.choice(pixels, _SAMPLES))]
    # Samples are in the image's order, so those of a trial are near, and often on one plane.
    reach = _SAMPLES // 6
    picks = rng.integers(_SAMPLES - reach, size=_TRIALS) + rng.integers(reach, size=(3, _TRIALS))
    first, second, third = points_m[picks]
    normals = np.cross(second - first, third - first)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
    normals *= -np.sign((normals * first).sum(1, keepdims=True))
    tolerance_m = _tolerance_m(points_m[:, 2])
    inliers = np.abs(normals @ points_m.T - (normals * first).sum(1, keepdims=True)) < tolerance_m
    if expected_up is None:
        # In an upright picture a table faces up, and a wall does not.
        plausibility = np.interp(normals[:, 1], (-0.4, -0.1, 0.3), (1.0, 0.4, 0.1))
        plausibility *= normals.any(axis=1)
    else:
        plausibility = normals @ expected_up > np.cos(_MAX_TILT_RAD)
    # Near planes are measured better, and are what the hands work on.
    scores = inliers @ (1 / points_m[:, 2].clip(0.5)) * plausibility
    chosen = inliers[scores.argmax()]
    if not scores.any() or chosen.mean() * len(pixels) < _MIN_SHARE * cloud.depth_m.size:
        return None
    for _ in range(3):
        centre_m = points_m[chosen].mean(axis=0)
        up = np.linalg.svd(points_m[chosen] - centre_m, full_matrices=False)[2][2].astype(float)
        chosen = np.abs((points_m - centre_m) @ up) < tolerance_m
    up *= -np.sign(up @ centre_m)
    if expected_up is not None and up @ expected_up < np.cos(_MAX_TILT_RAD):
        return None
    return Plane(up, float(-up @ centre_m))


def find_supports(cloud: Cloud, points_m: Floats, usable: Flags) -> list[Support]:
    """The level surfaces among the usable pixels, lowest first. `points_m` has z up."""
    height_m = np.ascontiguousarray(points_m[..., 2])
    tolerance_m = _tolerance_m(cloud.depth_m)
    unclaimed = usable.copy()
    supports: list[Support] = []
    for _ in range(_MAX_LEVELS):
        heights_m = height_m[::3, ::3][unclaimed[::3, ::3]]
        if len(heights_m) < 0.01 * height_m.size / 9:
            break
        steps = ((heights_m - heights_m.min()) / 0.005).astype(int)
        commonest = np.convolve(np.bincount(steps + 1), (1, 2, 1))[1:].argmax() - 1
        off_level_m = np.abs(height_m - np.median(heights_m[np.abs(steps - commonest) <= 1]))
        # A level cuts walls and the sides of things in thin lines, which opening removes.
        regions = regions_of(opened(unclaimed & (off_level_m < tolerance_m), 5), 80)
        for pixels in _joined(regions, points_m.reshape(-1, 3)):
            if support := _fitted(cloud, points_m, pixels, unclaimed, tolerance_m):
                supports.append(support)
                unclaimed.ravel()[support.pixels] = False
        unclaimed &= off_level_m > 2 * tolerance_m
    supports.sort(key=lambda support: support.surface.height_m)
    return [
        support
        for support in supports
        if not any(_is_part_of(support, other) for other in supports if other is not support)
    ]


def _joined(regions: list[Ints], points_m: Floats) -> list[Ints]:
    """Join the regions of one level that an arm or a thing parts, but not two tables."""
    groups: list[Ints] = []
    for region in sorted(regions, key=len, reverse=True):
        corners_m = outline_of(points_m[region[::5]])
        for index, group in enumerate(groups):
            others_m = points_m[group[:: 1 + len(group) // 400], :2]
            if np.linalg.norm(corners_m[:, None] - others_m, axis=2).min() < 0.25:
                groups[index] = np.concatenate([group, region])
                break
        else:
            groups.append(region)
    return groups


def _fitted(
    cloud: Cloud, points_m: Floats, pixels: Ints, unclaimed: Flags, tolerance_m: Floats
) -> Support | None:
    """Grow a level patch over the whole of its surface, which depth shows tilted and warped."""
    flat_m = points_m.reshape(-1, 3)
    patch_m = outline_of(flat_m[pixels[:: 1 + len(pixels) // 2000]])
    if area_m2(patch_m) < _MIN_AREA_M2 or sides_m(patch_m)[0] < _MIN_WIDTH_M:
        return None
    is_level = unclaimed & (np.abs(_rise_above(pixels, points_m)) < tolerance_m)
    is_patch = np.zeros(is_level.size, bool)
    is_patch[pixels] = True
    regions = [region for region in regions_of(opened(is_level, 5)) if is_patch[region].any()]
    if not regions:
        return None
    pixels = np.concatenate(regions)
    rise_m, squared_m2 = _rise_above(pixels, points_m), cloud.depth_m**2
    sample = pixels[:: 1 + len(pixels) // 1000]
    spread = 1.5 * np.median(np.abs(rise_m.ravel()[sample]) / squared_m2.ravel()[sample])
    noise_m = np.maximum(3.5 * spread * squared_m2, _MIN_RISE_M)
    own_m = flat_m[pixels[:: 1 + len(pixels) // 6000]]
    # The near part is measured best, and is where the hands work.
    height_m = np.average(flat_m[sample, 2], weights=squared_m2.ravel()[sample] ** -2)
    surface = Surface(float(height_m), outline_of(own_m), cloud.box_of(pixels))
    return Support(surface, pixels, rise_m, noise_m)


def _rise_above(pixels: Ints, points_m: Floats) -> Floats:
    """How far every point is above the plane that fits some pixels."""
    own_m = points_m.reshape(-1, 3)[pixels[:: 1 + len(pixels) // 1000]]
    centre_m = own_m.mean(axis=0)
    slope = np.linalg.lstsq(own_m[:, :2] - centre_m[:2], own_m[:, 2] - centre_m[2])[0]
    normal = np.append(-slope.clip(-_MAX_SLOPE, _MAX_SLOPE), 1).astype(np.float32)
    rise_m: Floats = (points_m.reshape(-1, 3) @ normal - centre_m @ normal).reshape(
        points_m.shape[:2]
    )
    return rise_m


def with_unseen_part(surface: Surface, cloud: Cloud, odom_from_camera: Floats) -> Surface:
    """Suppose that a surface goes on beyond the image's border, though not into the robot."""
    outline_m = surface.outline_m
    corners_m = np.insert(outline_m, 2, surface.height_m, axis=1)
    steps_m = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]]) * 0.03
    beside_m = transformed(np.linalg.inv(odom_from_camera), corners_m[:, None] + steps_m)
    _, in_view = cloud.pixels_of(beside_m.reshape(-1, 3))
    cut_m = outline_m[~in_view.reshape(len(outline_m), -1).all(axis=1)]
    left = -odom_from_camera[:2, 0] / np.linalg.norm(odom_from_camera[:2, 0]).clip(1e-9)
    ahead = np.array([left[1], -left[0]])
    distances_m = (cut_m - odom_from_camera[:2, 3]) @ ahead
    nearest_m = ((outline_m - odom_from_camera[:2, 3]) @ ahead).min()
    # The near edge is unseen only if the ground just before it is.
    before_m = np.append(odom_from_camera[:2, 3] + (nearest_m - 0.025) * ahead, surface.height_m)
    _, is_edge_seen = cloud.pixels_of(transformed(np.linalg.inv(odom_from_camera), before_m[None]))
    edge_m = nearest_m if is_edge_seen[0] else max(nearest_m - _UNSEEN_M, _NEAREST_EDGE_M)
    back_m = np.where(distances_m < nearest_m + 0.1, (distances_m - edge_m).clip(0), 0)
    sideways_m = _UNSEEN_M * np.sign((cut_m - odom_from_camera[:2, 3]) @ left)
    unseen_m = cut_m - back_m[:, None] * ahead + sideways_m[:, None] * left
    return replace(surface, keep_out_m=outline_of(np.concatenate([outline_m, unseen_m])))


def _is_part_of(support: Support, other: Support) -> bool:
    """Whether a level patch is only the top of a thing on another surface, or a warp of it."""
    rise_m = support.surface.height_m - other.surface.height_m
    if abs(rise_m) < 0.03:
        is_lesser = len(support.pixels) < len(other.pixels)
    else:
        is_lesser = 0 < rise_m < MAX_OBJECT_HEIGHT_M and area_m2(support.surface.outline_m) < 0.15
    return is_lesser and overlap(support.surface.outline_m, other.surface.outline_m) > 0.3
