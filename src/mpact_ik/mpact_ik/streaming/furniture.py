"""What a stream supposes of tables, whose legs and near corners the camera does not see."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.spatial import ConvexHull

from mpact_core.arrays import Floats
from mpact_core.scene import Scene, Surface, depth_inside_m
from mpact_ik.shapes import Solid, surface_solid

_SAME_TOP_M = 0.05
# A top is taken for a rectangle if so much of its outline lies so near that rectangle's sides.
_STRAIGHT_SHARE, _STRAIGHT_M = 0.5, 0.02
_SPACING_M = 0.03


def furniture_solid(surface: Surface, scene: Scene) -> Solid:
    """A table counts as solid down to the floor. A shelf does not."""
    is_shelf = any(
        depth_inside_m(lower.outline_m, np.vstack([surface.outline_m, surface.centre_m[:2]])).max()
        > 0
        for lower in scene.surfaces
        if not lower.is_floor and lower.height_m < surface.height_m - _SAME_TOP_M
    )
    return surface_solid(_with_corners(surface), to_floor=not is_shelf)


def edges_m(scene: Scene) -> Floats:
    """(points, 3): all round the top of each table."""
    points_m = [np.zeros((0, 3))]
    for surface in scene.surfaces:
        if not surface.is_floor:
            corners_m = _rectangle_m(surface)
            outline_m = surface.outline_m if corners_m is None else corners_m
            points_m.append(np.insert(_points_round_m(outline_m), 2, surface.height_m, axis=1))
    return np.concatenate(points_m)


def _points_round_m(outline_m: Floats) -> Floats:
    closed_m = np.vstack([outline_m, outline_m[:1]])
    along_m = np.append(0, np.linalg.norm(np.diff(closed_m, axis=0), axis=1).cumsum())
    even_m = np.arange(0, along_m[-1] + _SPACING_M, _SPACING_M)
    return np.column_stack([np.interp(even_m, along_m, axis_m) for axis_m in closed_m.T])


@lru_cache(maxsize=32)
def _with_corners(surface: Surface) -> Surface:
    if (corners_m := _rectangle_m(surface)) is None:
        return surface
    kept_m = surface.outline_m if surface.keep_out_m is None else surface.keep_out_m
    points_m = np.concatenate([kept_m, corners_m])
    return replace(surface, keep_out_m=points_m[ConvexHull(points_m).vertices])


def _rectangle_m(surface: Surface) -> Floats | None:
    """The corners of the smallest rectangle round a top, if it seems to be one."""
    if surface.is_floor:
        return None
    outline_m = surface.outline_m
    sides_m = np.roll(outline_m, -1, axis=0) - outline_m
    angles_rad = np.arctan2(sides_m[:, 1], sides_m[:, 0])
    cos, sin = np.cos(angles_rad), np.sin(angles_rad)
    all_axes = np.transpose([[cos, -sin], [sin, cos]], (2, 0, 1))  # along and across each edge
    areas_m2 = np.ptp(outline_m @ all_axes, axis=1).prod(axis=1)
    axes = all_axes[areas_m2.argmin()]
    (x0, y0), (x1, y1) = (outline_m @ axes).min(axis=0), (outline_m @ axes).max(axis=0)
    corners_m: Floats = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]) @ axes.T
    is_straight = depth_inside_m(corners_m, _points_round_m(outline_m)) < _STRAIGHT_M
    return corners_m if is_straight.mean() > _STRAIGHT_SHARE else None
