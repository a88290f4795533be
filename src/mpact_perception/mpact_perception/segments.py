"""Cutting what rises from a surface into things.

Depth is cut at its steps and its concave creases, which gives more parts than there are things.
Each part then joins one that it touches, unless its shape or colour makes it a thing of its own.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from mpact_core.arrays import Flags, Floats, Ints
from mpact_core.scene import Hollow
from mpact_perception.cloud import (
    Cloud,
    area_m2,
    colour_distance,
    one_in_each_cell,
    outline_of,
    overlap,
    pixels_by_label,
    sides_m,
)
from mpact_perception.containers import find_hollow

OTHER_COLOUR = 20.0
_CREASE_PX = 2
_MIN_CORE_PX = 6
_TOUCHING_M = 0.012
_GROUNDED_M = 0.025  # a ball's lowest visible point is well above the table


@dataclass(eq=False)
class Segment:
    """Some pixels of one cloud, above one surface."""

    pixels: Ints
    points_m: Floats
    labs: Floats  # the colour of each pixel
    base_m: float
    is_measured: bool = True

    @cached_property
    def lab(self) -> Floats:
        """Its mean colour."""
        lab: Floats = self.labs.mean(axis=0)
        return lab

    @cached_property
    def outline_m(self) -> Floats:
        """Its convex hull from above."""
        return outline_of(self.points_m[:: 1 + len(self.points_m) // 800])

    @cached_property
    def width_m(self) -> float:
        """Its narrow side from above."""
        return sides_m(self.outline_m)[0]

    @cached_property
    def heights_m(self) -> tuple[float, float]:
        """How far its bottom and its top are above the surface, but for stray points."""
        rises_m = np.sort(self.points_m[:, 2]) - self.base_m
        stray = len(rises_m) // 50
        return float(rises_m[stray]), float(rises_m[-1 - stray])

    @property
    def is_grounded(self) -> bool:
        """Whether it is seen to reach down to the surface."""
        bottom_m, top_m = self.heights_m
        return bottom_m < max(_GROUNDED_M, 0.3 * top_m)

    @cached_property
    def hollow(self) -> Hollow | None:
        """Its inside, if it is a container."""
        return find_hollow(self.points_m, self.base_m) if self.is_measured else None

    @property
    def is_mound(self) -> bool:
        """Whether its middle stands above its edge, unlike a container's floor or wall."""
        bottom_m, top_m = self.heights_m
        middle_m = (self.outline_m.min(axis=0) + self.outline_m.max(axis=0)) / 2
        is_central = np.linalg.norm(self.points_m[:, :2] - middle_m, axis=1) < 0.3 * self.width_m
        if top_m - bottom_m < 0.008 or is_central.mean() < 0.05:
            return False
        central_m = np.median(self.points_m[is_central, 2]) - self.base_m
        return bool(central_m > bottom_m + 0.6 * (top_m - bottom_m))

    def joined(self, other: "Segment") -> "Segment":
        """Both as one."""
        return Segment(
            np.concatenate([self.pixels, other.pixels]),
            np.concatenate([self.points_m, other.points_m]),
            np.concatenate([self.labs, other.labs]),
            self.base_m,
        )


def find_edges(cloud: Cloud) -> Flags:
    """The pixels in a concave crease, or on the far side of a step in depth."""
    depth_m, reach = cloud.depth_m, _CREASE_PX
    pixel_m = depth_m / cloud.intrinsics.fx
    edges: Flags = depth_m - cloud.nearest_around_m > 0.004 + 4 * pixel_m
    # Inverse depth is linear along a plane, so a crease lies behind its neighbours' mean.
    inverse = np.pad(1 / np.where(cloud.has_depth, depth_m, np.nan), reach, "edge")
    height, width = depth_m.shape
    for down, right in ((0, reach), (reach, 0), (reach, reach), (reach, -reach)):
        before = inverse[reach - down :, reach - right :][:height, :width]
        after = inverse[reach + down :, reach + right :][:height, :width]
        edges |= depth_m - 2 / (before + after) > 0.4 * float(np.hypot(down, right)) * pixel_m
    return edges


def find_segments(
    cloud: Cloud, points_m: Floats, raised: Flags, edges: Flags, base_m: float
) -> list[Segment]:
    """The things among the pixels that are raised above a surface at the height `base_m`."""
    parts = [
        Segment(pixels, points_m.reshape(-1, 3)[pixels], cloud.lab.reshape(-1, 3)[pixels], base_m)
        for pixels in pixels_by_label(_label_parts(cloud, raised, edges))
    ]
    if not parts:
        return []
    contacts = _count_contacts(parts)
    things = dict(enumerate(parts))
    for _ in range(2):  # a part may look like a thing until its neighbours are whole
        for index in sorted(things, key=lambda index: area_m2(things[index].outline_m)):
            part = things[index]
            owners = [
                other
                for other in np.flatnonzero(contacts[index]).tolist()
                if _belong_together(part, things[other])
            ]
            if owners:
                unlikeness = colour_distance(part.lab, np.array([things[o].lab for o in owners]))
                owner = owners[np.argmax(contacts[index, owners] / (10 + unlikeness) ** 2)]
                things[owner] = things[owner].joined(things.pop(index))
                contacts[owner] += contacts[index]
                contacts[:, owner] += contacts[:, index]
                contacts[index] = contacts[:, index] = contacts[owner, owner] = 0
    return list(things.values())


def _label_parts(cloud: Cloud, raised: Flags, edges: Flags) -> Ints:
    """Label the regions between the edges, and give each edge pixel to a neighbour in depth."""
    _, cores = cv2.connectedComponents((raised & ~edges).astype(np.uint8), connectivity=4)
    sizes = np.bincount(cores[raised], minlength=1)
    labels: Ints = np.pad(np.where(sizes[cores] >= _MIN_CORE_PX, cores, 0), 1)
    flat, depth_m = labels.ravel(), np.pad(cloud.depth_m, 1).ravel()
    steps = np.array([-1, 1, -labels.shape[1], labels.shape[1]])
    waiting = np.flatnonzero(np.pad(raised, 1) & (labels == 0))
    for _ in range(2 * _CREASE_PX + 1):
        neighbours = waiting[:, None] + steps
        gaps_m = np.abs(depth_m[neighbours] - depth_m[waiting, None])
        gaps_m[flat[neighbours] == 0] = np.inf
        is_near = gaps_m.min(axis=1) < 0.025 * depth_m[waiting]
        flat[waiting[is_near]] = flat[(waiting + steps[gaps_m.argmin(axis=1)])[is_near]]
        waiting = waiting[~is_near]
    return labels[1:-1, 1:-1]


def _count_contacts(parts: list[Segment]) -> Ints:
    """For each two parts, how many pairs of their points touch."""
    points_m = np.concatenate([part.points_m for part in parts])
    owners = np.repeat(np.arange(len(parts)), [len(part.pixels) for part in parts])
    apart_m = points_m + owners[:, None] * (0, 0, 1.0)  # so that no cell holds two parts
    kept, _ = one_in_each_cell(apart_m, 0.6 * _TOUCHING_M)
    tree = KDTree(points_m[kept], balanced_tree=False)
    first, second = owners[kept][tree.query_pairs(_TOUCHING_M, output_type="ndarray")].T
    contacts = np.bincount(first * len(parts) + second, minlength=len(parts) ** 2)
    counts: Ints = contacts.reshape(len(parts), -1) + contacts.reshape(len(parts), -1).T
    np.fill_diagonal(counts, 0)
    return counts


def _belong_together(first: Segment, second: Segment) -> bool:
    small, large = sorted((first, second), key=lambda part: area_m2(part.outline_m))
    if len(small.pixels) < 25 or small.width_m < 0.01:
        return small is first
    is_alike = colour_distance(small.lab, large.lab) < OTHER_COLOUR
    if overlap(small.outline_m, large.outline_m) < 0.5:  # side by side
        if is_alike:
            is_whole = all(part.is_mound or part.hollow for part in (small, large))
            return not (is_whole and small.width_m > 0.028)
        return small is first and not small.is_grounded and not small.is_mound
    bottom_m, top_m = small.heights_m
    if not (small.is_mound or (small.hollow and bottom_m < top_m - 0.02)):
        return not (large.is_mound and small.is_grounded and not is_alike)
    if large.hollow:
        return bool(is_alike and small.width_m < 0.025)
    is_cap = large.heights_m[1] > 1.4 * large.width_m and bottom_m > 0.7 * large.heights_m[1]
    return bool(is_alike or is_cap)
