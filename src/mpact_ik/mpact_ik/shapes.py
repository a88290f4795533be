"""Convex solids that stand for what the camera saw. All are in the odom frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import coal
import numpy as np
from scipy.spatial import ConvexHull

from mpact_core.arrays import Floats
from mpact_core.scene import Hollow, SeenObject, Surface

_SIDES = 16
_ANGLES_RAD = np.arange(_SIDES) * 2 * np.pi / _SIDES
_NORMALS = np.column_stack([np.cos(_ANGLES_RAD), np.sin(_ANGLES_RAD)])
_STRAY_PERCENT = 1.0  # of an object's points, on each side, are put down to the depth's noise
_THINNEST_M = 0.002
_SURFACE_THICKNESS_M = 0.10  # the camera sees neither a table's underside nor its apron
_SURFACE_EDGE_M = 0.015  # an edge is located less well than a height
_WALL_PIECES = 12
_ABOVE_FLOOR_M = 0.008  # a container's points that are any higher belong to its wall
_COLUMN_M = 0.06
_TALL_M, _TOPPLING_GAP_M = 0.12, 0.007  # a brush knocks a tall thing over, so it gets more room
_CUBE = np.array(list(product((-0.5, 0.5), repeat=3)))


@dataclass(frozen=True, eq=False)
class Solid:
    """A convex shape, and what to call it when an arm would hit it."""

    name: str
    hull: coal.ConvexBase
    centre_m: Floats
    radius_m: float

    @classmethod
    def around(cls, name: str, points_m: Floats) -> "Solid":
        """The convex hull of points that do not all lie in one plane."""
        corners_m = points_m[ConvexHull(points_m).vertices]
        corners = coal.StdVec_Vec3s()
        corners.extend(corners_m.astype(np.float64))
        hull = coal.Convex.convexHull(corners, False, "Qt")
        hull.computeLocalAABB()
        centre_m = corners_m.mean(axis=0)
        return cls(name, hull, centre_m, float(np.linalg.norm(corners_m - centre_m, axis=1).max()))


def footprint_m(points_m: Floats) -> Floats:
    """(corners, 2): a polygon round points as seen from above, without the stray ones."""
    reach_m = np.percentile(points_m[:, :2] @ _NORMALS.T, 100 - _STRAY_PERCENT, axis=0)
    sides = np.stack([_NORMALS, np.roll(_NORMALS, -1, axis=0)], axis=1)
    reaches_m = np.column_stack([reach_m, np.roll(reach_m, -1)]) + _THINNEST_M / 2
    return np.linalg.solve(sides, reaches_m[..., None])[..., 0]


def object_corners_m(seen: SeenObject) -> Floats:
    """The corners of an upright prism round an object, whose far side the camera cannot see."""
    return _prism_m(footprint_m(seen.points_m), seen.base_m, seen.top_m)


def box_solid(name: str, low_m: Floats, high_m: Floats) -> Solid:
    """An upright box between two corners."""
    return Solid.around(name, (low_m + high_m) / 2 + _CUBE * (high_m - low_m))


@lru_cache(maxsize=32)
def surface_solid(surface: Surface, *, is_snug: bool = False, to_floor: bool = False) -> Solid:
    """A slab under a level surface. A snug one is no larger than a table's top is likely to be."""
    outline_m = surface.outline_m if surface.keep_out_m is None else surface.keep_out_m
    if not is_snug:
        outline_m = (outline_m[:, None] + _SURFACE_EDGE_M * _NORMALS[::4]).reshape(-1, 2)
    height_m, thickness_m = surface.height_m, _SURFACE_THICKNESS_M / (2 if is_snug else 1)
    if to_floor:
        thickness_m = max(thickness_m, height_m)
    return Solid.around("table", _prism_m(outline_m, height_m - thickness_m, height_m))


@lru_cache(maxsize=128)
def object_solids(seen: SeenObject) -> tuple[Solid, ...]:
    """One solid for an object; for a container, its floor and the pieces of its wall."""
    name = seen.name or "object"
    if seen.hollow is None:
        corners_m = object_corners_m(seen)
        if seen.top_m - seen.base_m > _TALL_M:
            around_m = _TOPPLING_GAP_M * np.pad(_NORMALS[::2], ((0, 0), (0, 1)))
            corners_m = (corners_m[:, None] + around_m).reshape(-1, 3)
        return (Solid.around(name, corners_m),)
    return tuple(Solid.around(name, piece_m) for piece_m in _container_pieces_m(seen, seen.hollow))


def obstacle_solids(points_m: Floats) -> Iterator[Solid]:
    """A box round each upright run of occupied points, on a grid of columns."""
    if not len(points_m):
        return
    columns = np.floor(points_m[:, :2] / _COLUMN_M)
    order = np.lexsort((points_m[:, 2], *columns.T))
    points_m, columns = points_m[order], columns[order]
    breaks = np.diff(columns, axis=0).any(axis=1) | (np.diff(points_m[:, 2]) > _COLUMN_M)
    for run_m in np.split(points_m, np.flatnonzero(breaks) + 1):
        low_m, high_m = run_m.min(axis=0) - _THINNEST_M, run_m.max(axis=0) + _THINNEST_M
        yield box_solid("obstacle", low_m, high_m)


def _container_pieces_m(seen: SeenObject, hollow: Hollow) -> Iterator[Floats]:
    yield _prism_m(hollow.outline_m, seen.base_m, hollow.floor_m)
    wall_m = seen.points_m[seen.points_m[:, 2] > hollow.floor_m + _ABOVE_FLOOR_M]
    # The rim is known all round, also where the image cuts the container off.
    rim_m = np.linspace(hollow.outline_m, np.roll(hollow.outline_m, 1, axis=0), 5).reshape(-1, 2)
    wall_m = np.concatenate([wall_m, np.insert(rim_m, 2, hollow.rim_m, axis=1)])
    forward_m, left_m = (wall_m[:, :2] - hollow.outline_m.mean(axis=0)).T
    piece_numbers = np.floor(np.arctan2(left_m, forward_m) / (2 * np.pi) * _WALL_PIECES)
    for number in np.unique(piece_numbers):
        piece_m = wall_m[piece_numbers == number]
        under_m = _prism_m(footprint_m(piece_m), seen.base_m, seen.base_m)
        yield np.concatenate([piece_m, under_m])


def _prism_m(outline_m: Floats, low_m: float, high_m: float) -> Floats:
    heights_m = low_m, max(high_m, low_m + _THINNEST_M)
    return np.concatenate([np.insert(outline_m, 2, height_m, axis=1) for height_m in heights_m])
