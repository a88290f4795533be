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
from mpact_core.scene import Hollow, PixelBox, depth_inside_m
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
_GROUNDED_M = 0.025
_LOWEST_PAN_M = 0.03


@dataclass(eq=False)
class Segment:
    """Some pixels of one cloud, above one surface."""

    pixels: Ints
    points_m: Floats
    labs: Floats  # the colour of each pixel
    base_m: float
    is_measured: bool = True
    is_mended: bool = False  # by the detector: depth alone would cut it otherwise
    detected_box_px: PixelBox | None = None  # if the thing is larger than its pixels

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
        """Whether it reaches down to the surface, or nearly."""
        bottom_m, top_m = self.heights_m
        return self.may_rest or bottom_m < 0.3 * top_m

    @property
    def may_rest(self) -> bool:
        """Whether the gap under it is no more than the side of a ball hides from above."""
        bottom_m, top_m = self.heights_m
        return bottom_m < max(_GROUNDED_M, 0.55 * min(sides_m(self.outline_m)[1], top_m, 0.09))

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

    @property
    def flatness(self) -> float:
        """The share of its outline that its top covers: near 1 for a box, and 0.3 for a ball."""
        is_top = self.points_m[:, 2] > self.base_m + self.heights_m[1] - 0.005
        return area_m2(outline_of(self.points_m[is_top])) / max(area_m2(self.outline_m), 1e-6)

    def box_in(self, cloud: Cloud) -> PixelBox:
        """Where the whole thing is in the full frame."""
        return self.detected_box_px or cloud.box_of(self.pixels)

    def part(self, chosen: Flags) -> "Segment":
        """Some of its pixels, as the detector has parted them."""
        pixels, points_m, labs = self.pixels[chosen], self.points_m[chosen], self.labs[chosen]
        return Segment(pixels, points_m, labs, self.base_m, is_mended=True)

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
    return _with_pieces_joined(list(things.values()))


def _with_pieces_joined(segments: list[Segment]) -> list[Segment]:
    """Join the pieces of a container's wall that a shadow or a thing in front has parted."""
    whole: list[Segment] = []
    for piece in sorted(segments, key=lambda segment: -area_m2(segment.outline_m)):
        for index, other in enumerate(whole):
            is_rim = _is_on_rim(piece, other) or _is_on_rim(other, piece)
            if is_rim or _is_piece_of(piece, other) or _is_attached_handle(piece, other):
                whole[index] = other.joined(piece)
                break
        else:
            whole.append(piece)
    return whole


def _is_piece_of(piece: Segment, other: Segment) -> bool:
    inset_m = depth_inside_m(other.outline_m, piece.outline_m)
    if inset_m.max() < -0.035 or colour_distance(piece.lab, other.lab) > OTHER_COLOUR:
        return False
    is_wall = not (piece.is_mound and piece.width_m > 0.02) and not piece.hollow
    is_as_high = abs(piece.heights_m[1] - other.heights_m[1]) < 0.01
    is_container = other.width_m > 0.05 and not other.is_mound
    return is_wall and is_container and (is_as_high or inset_m.min() > -0.01)


def is_handle(part: Segment, pan: Segment) -> bool:
    """Whether a part is long, and keeps to the height of a container's rim."""
    width_m, length_m = sides_m(part.outline_m)
    is_high = pan.hollow and np.median(part.points_m[:, 2]) > pan.hollow.rim_m - 0.015
    return bool(is_high and not part.hollow and length_m > 1.6 * width_m)


def _is_attached_handle(piece: Segment, pan: Segment) -> bool:
    """A thing that merely lies beside a pan is lower than its rim, taller, or of another colour."""
    if not is_handle(piece, pan) or colour_distance(piece.lab, pan.lab) > 1.5 * OTHER_COLOUR:
        return False
    touches = depth_inside_m(pan.outline_m, piece.outline_m).max() > -_TOUCHING_M
    return bool(touches and pan.heights_m[1] > max(piece.heights_m[1] - 0.02, _LOWEST_PAN_M))


def _is_on_rim(piece: Segment, container: Segment) -> bool:
    """Whether much of a piece goes on round a container's rim, as the part with a handle may."""
    hollow = container.hollow
    if not hollow or colour_distance(piece.lab, container.lab) > OTHER_COLOUR:
        return False
    is_on_circle = np.abs(depth_inside_m(hollow.outline_m, piece.points_m)) < _TOUCHING_M
    is_under_rim = piece.points_m[:, 2] < hollow.rim_m + _TOUCHING_M / 2
    return bool((is_on_circle & is_under_rim).mean() > 0.35)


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
    """Whether the first of two parts that touch should join the second."""
    small, large = sorted((first, second), key=lambda part: area_m2(part.outline_m))
    bottom_m, top_m = small.heights_m
    if len(small.pixels) < 25 or (small.width_m < 0.012 and len(small.pixels) < 300):
        return small is first
    is_alike = bool(colour_distance(small.lab, large.lab) < OTHER_COLOUR)
    if overlap(small.outline_m, large.outline_m) < 0.5:  # side by side
        if is_alike:
            is_whole = all(part.is_mound or part.hollow for part in (small, large))
            return not (is_whole and small.is_grounded and small.width_m > 0.028)
        is_handle = not small.is_grounded and (not small.is_mound or small.width_m < 0.035)
        return small is first and is_handle
    is_raised_inside = top_m - bottom_m > 0.012 and area_m2(small.outline_m) < 0.6 * area_m2(
        large.outline_m
    )
    if large.hollow and is_raised_inside and not is_alike:
        return bool(depth_inside_m(large.hollow.outline_m, small.points_m.mean(axis=0)) < 0.005)
    if not (small.is_mound or (small.hollow and bottom_m < top_m - 0.02)):
        return not (large.is_mound and small.is_grounded and not is_alike)
    if large.hollow:
        return is_alike and small.width_m < 0.025
    if is_alike:
        return True
    if small.is_grounded and small.width_m > 0.025:  # in a container whose rim it hides
        return False
    # A thing may stand on a flat top. What sits on a tall or a round thing is its cap or stem.
    is_squat = large.heights_m[1] < 1.4 * large.width_m
    return not (is_squat and (large.flatness > 0.65 or small.width_m > 0.75 * large.width_m))
