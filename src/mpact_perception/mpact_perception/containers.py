"""The insides of containers, and what is in or on what."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from mpact_core.arrays import Flags, Floats
from mpact_core.scene import Hollow, SeenObject, depth_inside_m
from mpact_perception.cloud import area_m2, one_in_each_cell, outline_of, sides_m

_MIN_OPENING_M, _MIN_DEPTH_M = 0.035, 0.007
_WALL_M = 0.005
_SLOPING_WALL_M, _WIDEST_PAN_M = 0.025, 0.35
_SECTORS = 12
_SAME_WALL_M, _NEW_RISE_M = 0.02, 0.008  # how far a wall may seem to shift; what is no noise
_TRIPLES = np.random.default_rng(0).random((64, 3))  # which points each trial of a circle takes


def find_hollow(points_m: Floats, base_m: float, *, is_cut_off: bool = False) -> Hollow | None:
    """The inside of a thing whose rim runs round a lower middle, or None.

    Of one that the image's border cuts off, less of the rim has to show.
    """
    points_m = points_m[:: 1 + len(points_m) // 1000]
    heights_m = np.sort(points_m[:, 2])
    for share in (0.97, 0.8):  # a handle may rise above the rim
        rim_m = float(heights_m[int(share * len(heights_m))])
        if rim_m - base_m > _MIN_DEPTH_M and (
            hollow := _hollow_under(rim_m, points_m, base_m, is_cut_off)
        ):
            return hollow
    return None


def _hollow_under(rim_m: float, points_m: Floats, base_m: float, is_cut_off: bool) -> Hollow | None:
    band_m = np.clip(0.25 * (rim_m - base_m), 0.005, 0.015)
    is_low = points_m[:, 2] < rim_m - band_m
    edge_m = points_m[np.abs(points_m[:, 2] - rim_m) < band_m, :2]
    hull_m = outline_of(edge_m)
    if sides_m(hull_m)[0] < _MIN_OPENING_M:
        return None
    # A circle leaves out a handle, and completes a rim that is partly out of view.
    if (circle_m := _circle_through(edge_m, least_share=0.5)) is not None:
        return _hollow_within(circle_m, rim_m, points_m, is_low, base_m)
    is_ring = _share_of_directions(edge_m, hull_m) >= 0.7
    if is_ring and (hollow := _hollow_within(hull_m, rim_m, points_m, is_low, base_m)):
        return hollow
    # A third of a circle will do if a wall slopes far into it, which a banana's side does not.
    if is_cut_off and (circle_m := _circle_through(edge_m, least_share=0.3)) is not None:
        is_wall = is_low & (depth_inside_m(circle_m, points_m) > _SLOPING_WALL_M)
        if is_wall.mean() > 0.08 and sides_m(circle_m)[0] < _WIDEST_PAN_M:
            return _hollow_within(circle_m, rim_m, points_m, is_low, base_m)
    return None


def _hollow_within(
    outline_m: Floats, rim_m: float, points_m: Floats, is_low: Flags, base_m: float
) -> Hollow | None:
    """The inside of a rim, unless its middle is as high as the rim."""
    width_m, _ = sides_m(outline_m)
    inset_m = depth_inside_m(outline_m, points_m)
    is_central = inset_m > 0.25 * width_m
    if width_m < _MIN_OPENING_M or (is_central & ~is_low).sum() > 0.04 * (~is_low).sum():
        return None
    # A deep container hides its floor, and a plate's may be too thin to tell from the table.
    floor_m = base_m
    if (is_central & is_low).sum() > 0.1 * len(points_m):
        floor_m = max(float(np.quantile(points_m[is_central & is_low, 2], 0.2)), base_m)
    centre_m = (outline_m.min(axis=0) + outline_m.max(axis=0)) / 2
    return Hollow(centre_m + (outline_m - centre_m) * (1 - 2 * _WALL_M / width_m), floor_m, rim_m)


def _circle_through(points_m: Floats, least_share: float) -> Floats | None:
    """The circle, as a polygon, that has such a share of the points and of a turn; by RANSAC."""
    points_m = points_m[:: 1 + len(points_m) // 200].astype(float)
    terms, squares_m2 = np.insert(2 * points_m, 2, 1.0, axis=1), (points_m**2).sum(axis=1)
    picks = (_TRIPLES * len(points_m)).astype(int)
    circles = np.linalg.solve(terms[picks] + 1e-9 * np.eye(3), squares_m2[picks][..., None])[..., 0]
    radii_m = np.sqrt((circles[:, 2] + (circles[:, :2] ** 2).sum(axis=1)).clip(0))
    gaps_m = np.hypot(*(points_m.T[:, None] - circles.T[:2, :, None])) - radii_m[:, None]
    is_on = np.abs(gaps_m) < 0.003 + 0.04 * radii_m[:, None].clip(max=0.15)
    chosen = is_on[is_on.sum(axis=1).argmax()]
    if chosen.mean() < least_share:
        return None
    centre_m = np.linalg.lstsq(terms[chosen], squares_m2[chosen])[0][:2]
    distances_m = np.linalg.norm(points_m - centre_m, axis=1)
    angles_rad = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    radius_m = np.quantile(distances_m[chosen], 0.9)
    circle_m: Floats = centre_m + radius_m * np.stack([np.cos(angles_rad), np.sin(angles_rad)], 1)
    # A handle sticks out on one side, and the corners of a box on several.
    corners_m = points_m[distances_m > radius_m + 0.005]
    if _share_of_directions(corners_m, circle_m) > 0.25:
        return None
    return circle_m if _share_of_directions(points_m[chosen], circle_m) > least_share else None


def _share_of_directions(points_m: Floats, outline_m: Floats) -> float:
    """In how much of a full turn round the middle of an outline some point lies."""
    across_m, along_m = (points_m - (outline_m.min(axis=0) + outline_m.max(axis=0)) / 2).T
    sectors = np.floor(np.arctan2(across_m, along_m) / (2 * np.pi) * _SECTORS)
    return len(np.unique(sectors)) / _SECTORS


def rises_from(container: SeenObject, points_m: Floats) -> Flags:
    """Which points stand in a container, higher than it was near them when it was last seen."""
    assert container.hollow
    is_new = depth_inside_m(container.hollow.outline_m, points_m) > _WALL_M
    old_m = container.points_m[one_in_each_cell(container.points_m, _SAME_WALL_M / 3)[0]]
    is_near = cdist(points_m[is_new, :2], old_m[:, :2]) < _SAME_WALL_M
    highest_m = np.where(is_near, old_m[:, 2], container.hollow.floor_m).max(axis=1)
    is_new[is_new] = is_near.any(axis=1) & (points_m[is_new, 2] > highest_m + _NEW_RISE_M)
    return is_new


def with_supports(objects: list[SeenObject]) -> list[SeenObject]:
    """The same objects, each with the one that it is in or on, and its base on that."""
    outlines_m = {thing.id: outline_of(thing.points_m) for thing in objects}
    areas_m2 = {key: area_m2(outline_m) for key, outline_m in outlines_m.items()}
    placed = []
    for thing in objects:
        middle_m = thing.points_m.mean(axis=0)
        bases_m = {
            other.id: base_m
            for other in objects
            if other is not thing
            and areas_m2[other.id] > (1.0 if other.hollow else 0.3) * areas_m2[thing.id]
            and depth_inside_m(outlines_m[other.id], middle_m) > 0
            and (base_m := _base_on(thing, other)) is not None
        }
        if bases_m:
            support_id = max(bases_m, key=lambda key: (round(bases_m[key], 2), -areas_m2[key]))
            placed.append(replace(thing, support_id=support_id, base_m=bases_m[support_id]))
        else:
            placed.append(thing)
    return placed


def _base_on(thing: SeenObject, other: SeenObject) -> float | None:
    """The height at which `other` carries a thing that is over it, or None if it does not."""
    bottom_m = float(np.quantile(thing.points_m[:, 2], 0.03))
    if other.hollow:
        is_inside = depth_inside_m(other.hollow.outline_m, thing.points_m.mean(axis=0)) > 0
        return other.hollow.floor_m if is_inside and bottom_m > other.base_m - 0.01 else None
    top_m = other.top_m
    is_on_top = -0.012 < bottom_m - top_m < 0.04 and thing.top_m > top_m + 0.005
    return top_m if is_on_top else None
