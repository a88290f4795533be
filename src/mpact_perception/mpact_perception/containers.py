"""The insides of containers, and what is in or on what."""

from dataclasses import replace

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.scene import Hollow, SeenObject, depth_inside_m
from mpact_perception.cloud import area_m2, outline_of, sides_m

_MIN_OPENING_M, _MIN_DEPTH_M = 0.035, 0.007
_WALL_M = 0.005
_SECTORS = 12


def find_hollow(points_m: Floats, base_m: float) -> Hollow | None:
    """The inside of a thing whose rim runs round a lower middle, or None."""
    points_m = points_m[:: 1 + len(points_m) // 1500]
    heights_m = np.sort(points_m[:, 2])
    for share in (0.97, 0.8):  # a handle may rise above the rim
        rim_m = float(heights_m[int(share * len(heights_m))])
        if rim_m - base_m > _MIN_DEPTH_M and (hollow := _hollow_under(rim_m, points_m, base_m)):
            return hollow
    return None


def _hollow_under(rim_m: float, points_m: Floats, base_m: float) -> Hollow | None:
    band_m = np.clip(0.25 * (rim_m - base_m), 0.005, 0.015)
    is_rim = np.abs(points_m[:, 2] - rim_m) < band_m
    outline_m = outline_of(points_m[is_rim])
    width_m, _ = sides_m(outline_m)
    if width_m < _MIN_OPENING_M:
        return None
    inset_m = depth_inside_m(outline_m, points_m)
    is_central = inset_m > 0.25 * width_m
    is_low = points_m[:, 2] < rim_m - band_m
    centre_m = (outline_m.min(axis=0) + outline_m.max(axis=0)) / 2
    across, along = (points_m[is_rim, :2] - centre_m).T
    sectors = np.unique(np.floor(np.arctan2(across, along) / (2 * np.pi) * _SECTORS))
    if len(sectors) < 0.7 * _SECTORS or (is_central & ~is_low).sum() > 0.04 * (~is_low).sum():
        return None
    inside_m = points_m[is_low & (inset_m > 0.1 * width_m), 2]
    # A deep container hides its floor, and a plate's may be too thin to tell from the table.
    is_floor_seen = (is_central & is_low).sum() > 0.1 * len(points_m)
    floor_m = float(np.quantile(inside_m, 0.1)) if is_floor_seen else base_m
    opening_m = centre_m + (outline_m - centre_m) * (1 - 2 * _WALL_M / width_m)
    return Hollow(opening_m, max(floor_m, base_m), rim_m)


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
