"""Mending the segments by the detector's boxes, where things touch or depth fails.

Depth is trusted first. A box parts a segment, joins several or adds one only on clear evidence.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from mpact_core.arrays import Flags, Floats, Ints
from mpact_core.camera import transformed
from mpact_core.scene import Surface, depth_inside_m
from mpact_perception.camera_pose import CameraPose
from mpact_perception.cloud import Cloud, box_overlaps, colour_distance, overlap
from mpact_perception.segments import OTHER_COLOUR, Segment, is_handle

# Log odds that a box holds some household thing: to mend a segment, and to stand without depth.
_LIKELY, _SURE = -2.8, -2.0
_SAME_BOX = 0.55
_MAX_GAP_M = 0.03
_MAX_UNMEASURED_M, _MAX_DISTANCE_M = 0.4, 1.5
_METRES_OF_LAB = (0.0004, 0.001, 0.001)  # what a difference in colour is worth in distance


def mended(
    segments: list[Segment],
    surfaces: list[Surface],
    boxes_px: Floats,
    scores: Floats,
    cloud: Cloud,
    pose: CameraPose,
) -> list[Segment]:
    """The segments as the boxes have them. Those that differ from depth's own are marked."""
    boxes_px, scores = _distinct(boxes_px, scores)
    segments = [part for whole in segments for part in _parted(whole, boxes_px, scores, cloud)]
    for index, box_px in enumerate(boxes_px):
        # A lid or a label has a box too, but one that is less sure than the whole thing's.
        is_rival = (scores > scores[index] - 0.3) & (np.arange(len(scores)) != index)
        segments = _joined_within(box_px, segments, boxes_px, is_rival, cloud)
    segments = [
        _with_unmeasured_part(s, segments, boxes_px[scores > _SURE], cloud) for s in segments
    ]
    for box_px in boxes_px[scores > _SURE]:
        if added := _without_depth(box_px, segments, surfaces, cloud, pose):
            specks = [s for s in segments if _is_within(box_px, s.pixels, cloud).mean() > 0.9]
            segments = [*(s for s in segments if s not in specks), added]
    return segments


def _distinct(boxes_px: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The likely boxes, best first, without those that repeat a better one."""
    kept: list[int] = []
    for index in np.argsort(-scores)[: (scores > _LIKELY).sum()]:
        if (box_overlaps(boxes_px[kept], boxes_px[index]) < _SAME_BOX).all():
            kept.append(index)
    return boxes_px[kept], scores[kept]


def _is_within(box_px: Floats, pixels: Ints, cloud: Cloud) -> Flags:
    rows, columns = np.divmod(pixels, cloud.depth_m.shape[1])
    x0, y0, x1, y1 = box_px / cloud.stride + (-1.5, -1.5, 1.5, 1.5)
    is_within: Flags = (columns >= x0) & (columns <= x1) & (rows >= y0) & (rows <= y1)
    return is_within


def _parted(whole: Segment, boxes_px: Floats, scores: Floats, cloud: Cloud) -> list[Segment]:
    """Take from a segment, one by one, the things that have boxes of their own."""
    parts = []
    for box_px, score in zip(boxes_px, scores, strict=True):
        is_within = _is_within(box_px, whole.pixels, cloud)
        if not 0.03 < is_within.mean() < 0.9:
            continue
        if box_overlaps(box_px, np.array(cloud.box_of(whole.pixels[is_within]))) < 0.55:
            continue
        is_part = _nearer_to_middle(box_px, whole, is_within, cloud)
        if min(is_part.sum(), (~is_part).sum()) < 40:
            continue
        part, rest = whole.part(is_part), whole.part(~is_part)
        before, after = (
            box_overlaps(boxes_px, np.array(cloud.box_of(segment.pixels)))
            for segment in (whole, rest)
        )
        # Half of a thing may have a box too, but then a better box fits the whole of it.
        is_half = (before > 0.55) & (after < before - 0.1) & (scores > score - 0.3)
        has_box = after.max() > 0.55
        is_unlike = colour_distance(part.lab, rest.lab) > OTHER_COLOUR
        clues = int(has_box) + int(is_unlike) + int(score > _SURE)
        if is_half.any() or clues < 2 or not _stand_apart(part, rest):
            continue
        if not (is_handle(part, rest) or is_handle(rest, part)):
            parts.append(part)
            whole = rest
    return [*parts, whole]


def _nearer_to_middle(box_px: Floats, whole: Segment, is_within: Flags, cloud: Cloud) -> Flags:
    """The pixels that are more like a box's middle, in place and colour, than like its outside."""
    middle_px = box_px + 0.25 * (np.roll(box_px, 2) - box_px)
    is_part = _is_within(middle_px, whole.pixels, cloud)
    is_open = is_within & ~is_part
    seeds = np.flatnonzero(~is_open)[::3]
    features = np.hstack([whole.points_m, whole.labs * _METRES_OF_LAB])
    _, nearest = KDTree(features[seeds], balanced_tree=False).query(features[is_open], eps=1)
    is_part[is_open] = is_part[seeds[nearest]]
    return is_part


def _stand_apart(first: Segment, second: Segment) -> bool:
    """The detector also boxes handles, lids and labels, which do not stand on their own."""
    each_stands = all(part.width_m > 0.012 and part.is_grounded for part in (first, second))
    return each_stands and overlap(first.outline_m, second.outline_m) < 0.6


def _joined_within(
    box_px: Floats, segments: list[Segment], boxes_px: Floats, is_rival: Flags, cloud: Cloud
) -> list[Segment]:
    """Join to the largest segment in a box those near it that no box takes for things."""
    within = [s for s in segments if _is_within(box_px, s.pixels, cloud).mean() > 0.85]
    if len(within) < 2:
        return segments
    whole, *others = sorted(within, key=lambda segment: -len(segment.pixels))
    used = [whole]
    for other in others:
        overlaps = box_overlaps(boxes_px, np.array(cloud.box_of(other.pixels)))
        counts = (boxes_px != box_px).any(axis=1) if _stand_apart(whole, other) else is_rival
        has_own_box = (overlaps[counts] > 0.45).any()
        is_content = whole.hollow and other.is_mound and other.width_m > 0.025
        gap_m = KDTree(whole.points_m[::4]).query(other.points_m[::4])[0].min()
        if not has_own_box and not is_content and gap_m < _MAX_GAP_M:
            whole = whole.joined(other)
            used.append(other)
    if len(used) < 2 or box_overlaps(box_px, np.array(cloud.box_of(whole.pixels))) < 0.65:
        return segments
    return [*(s for s in segments if s not in used), replace(whole, is_mended=True)]


def _with_unmeasured_part(
    segment: Segment, segments: list[Segment], boxes_px: Floats, cloud: Cloud
) -> Segment:
    """Give the detector's box to a thing of which depth shows only a part, as on black or glass."""
    overlaps = box_overlaps(boxes_px, np.array(cloud.box_of(segment.pixels)))
    if (overlaps > _SAME_BOX).any():
        return segment
    for box_px in boxes_px[overlaps > 0.25]:
        others_px = sum(
            _is_within(box_px, s.pixels, cloud).sum() for s in segments if s is not segment
        )
        is_within = _is_within(box_px, segment.pixels, cloud).mean() > 0.9
        if is_within and others_px < 0.2 * len(segment.pixels):
            x0, y0, x1, y1 = map(round, box_px.tolist())
            return replace(segment, detected_box_px=(x0, y0, x1, y1))
    return segment


def _without_depth(
    box_px: Floats, segments: list[Segment], surfaces: list[Surface], cloud: Cloud, pose: CameraPose
) -> Segment | None:
    """A flat or a clear thing, for a box over a surface in which depth shows nothing else."""
    height, width = cloud.depth_m.shape
    x0, y0, x1, y1 = np.rint(box_px / cloud.stride).astype(int)
    pixels = np.arange(height * width).reshape(height, width)[y0:y1, x0:x1].ravel()
    if len(pixels) < 25 or np.isfinite(pose.arms.near_m.ravel()[pixels]).mean() > 0.1:
        return None
    measured = np.concatenate([pixels[:0], *(segment.pixels for segment in segments)])
    measured = measured[_is_within(box_px, measured, cloud)]
    if len(measured) > 0.08 * len(pixels):
        spanned = box_overlaps(box_px, np.array(cloud.box_of(measured)))
        if spanned > 0.6 or len(measured) > 0.3 * len(pixels):
            return None
    camera_m = pose.odom_from_camera[:3, 3]
    rays = cloud.rays.reshape(-1, 3)[pixels] @ pose.odom_from_camera[:3, :3].T
    has_depth = cloud.has_depth.ravel()[pixels]
    seen_m = transformed(pose.odom_from_camera, cloud.points_m.reshape(-1, 3)[pixels[has_depth]])
    if (rays[:, 2] > -0.05).any():
        return None
    for surface in reversed(surfaces):
        points_m = camera_m + rays * (surface.height_m - camera_m[2]) / rays[:, 2:]
        foot_m = points_m[-(x1 - x0) :].mean(axis=0)
        is_solid = (seen_m[:, 2] > surface.height_m + 0.03).sum() > 0.4 * len(pixels)
        is_far = np.linalg.norm(foot_m - camera_m) > _MAX_DISTANCE_M
        if is_solid or is_far or depth_inside_m(surface.outline_m, foot_m) < 0:
            continue
        if has_depth.mean() < 0.85:  # glass: suppose that it stands upright on its lowest pixels
            ranges = np.linalg.norm(foot_m[:2] - camera_m[:2]) / np.linalg.norm(rays[:, :2], axis=1)
            points_m = camera_m + rays * ranges[:, None]
        if np.ptp(points_m, axis=0).max() < _MAX_UNMEASURED_M:
            labs = cloud.lab.reshape(-1, 3)[pixels]
            return Segment(pixels, points_m, labs, surface.height_m, False, is_mended=True)
    return None
