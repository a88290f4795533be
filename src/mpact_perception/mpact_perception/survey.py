"""What one frame shows: surfaces, the things on them, and whatever else is in the way."""

from dataclasses import dataclass

import numpy as np

from mpact_core.arrays import Flags, Floats
from mpact_core.camera import transformed
from mpact_core.scene import Surface, depth_inside_m
from mpact_perception.camera_pose import CameraPose
from mpact_perception.cloud import Cloud, grown, opened, sides_m
from mpact_perception.segments import Segment, find_edges, find_segments
from mpact_perception.surfaces import MAX_OBJECT_HEIGHT_M, Support, find_supports

MAX_OBJECTS = 40
_MAX_OBJECT_LENGTH_M, _MAX_OBJECT_DISTANCE_M = 0.6, 2.0
_OVERHANG_M = 0.1  # things hide the edge of their table, so they may stand beyond what is seen
_HELD_WITHIN_M, _HELD_SIZE_M = 0.06, 0.12
_CRUMB_M = 0.008


@dataclass(frozen=True, eq=False)
class Survey:
    """One frame, without the robot's arms and what they carry."""

    surfaces: list[Surface]
    segments: list[Segment]
    obstacles_m: Floats
    arm_depth_m: Floats  # for each pixel, from where on an arm or its load hides things


def survey(cloud: Cloud, pose: CameraPose) -> Survey:
    """Sort a cloud's pixels into surfaces, things and obstacles."""
    points_m = transformed(pose.odom_from_camera, cloud.points_m)
    usable = cloud.has_depth & ~pose.arms.is_arm
    supports = find_supports(cloud, points_m, usable)
    segments, unexplained = _segments_on(supports, cloud, points_m, usable)

    arm_depth_m = pose.arms.near_m.copy()
    beside_arm = grown(pose.arms.is_arm, 2).ravel()
    for load in [s for s in segments if _is_carried(s, segments, beside_arm, pose.pinches_m)]:
        segments.remove(load)
        arm_depth_m.ravel()[load.pixels] = cloud.depth_m.ravel()[load.pixels]
    obstacles_m = points_m[opened(unexplained & ~grown(pose.arms.is_arm, 6), 2)]
    obstacles_m = _without_crumbs(obstacles_m, segments)
    for pinch_m in pose.pinches_m:  # what a hand carries where no table is below
        obstacles_m = obstacles_m[((obstacles_m - pinch_m) ** 2).sum(axis=1) > _HELD_SIZE_M**2]
    return Survey([support.surface for support in supports], segments, obstacles_m, arm_depth_m)


def _segments_on(
    supports: list[Support], cloud: Cloud, points_m: Floats, usable: Flags
) -> tuple[list[Segment], Flags]:
    """The things on all surfaces, and the pixels that are neither thing nor surface."""
    unexplained, edges = usable.copy(), find_edges(cloud)
    for support in supports:
        is_level = unexplained & (np.abs(support.rise_m) <= support.noise_m)
        if not support.surface.is_floor:
            is_level[is_level] = _is_over(support, points_m[is_level])
        unexplained &= ~is_level
    segments: list[Segment] = []
    for support in reversed(supports):
        raised = unexplained & (support.rise_m > 0) & (support.rise_m < MAX_OBJECT_HEIGHT_M + 0.05)
        raised &= cloud.depth_m < _MAX_OBJECT_DISTANCE_M
        raised[raised] = _is_over(support, points_m[raised])
        for segment in find_segments(cloud, points_m, raised, edges, support.surface.height_m):
            # Under a table, what shows only in part is its legs, or a chair's.
            is_below = (
                support.surface.height_m < supports[-1].surface.height_m - MAX_OBJECT_HEIGHT_M
            )
            if _is_thing(segment, support) and not (
                is_below and cloud.hidden_edge_share(segment.pixels) > 0.05
            ):
                segments.append(segment)
    segments = sorted(segments, key=lambda segment: -len(segment.pixels))[:MAX_OBJECTS]
    for segment in segments:
        unexplained.ravel()[segment.pixels] = False
    return segments, unexplained


def _without_crumbs(points_m: Floats, segments: list[Segment]) -> Floats:
    """What is left over on a thing, or right beside it, is its ragged edge and no obstacle."""
    is_crumb = np.zeros(len(points_m), bool)
    for segment in segments:
        rises_m = points_m[:, 2] - segment.base_m
        is_level = (rises_m > -_CRUMB_M) & (rises_m < segment.heights_m[1] + _CRUMB_M)
        is_crumb[is_level] |= depth_inside_m(segment.outline_m, points_m[is_level]) > -_CRUMB_M
    return points_m[~is_crumb]


def _is_over(support: Support, points_m: Floats) -> Flags:
    outline_m = support.surface.outline_m
    return depth_inside_m(outline_m[:: 1 + len(outline_m) // 24], points_m) > -_OVERHANG_M


def _is_thing(segment: Segment, support: Support) -> bool:
    """Whether a segment is neither noise, nor a wall or a piece of furniture."""
    width_m, length_m = sides_m(segment.outline_m)
    _, top_m = segment.heights_m
    noise_m = support.noise_m.ravel()[segment.pixels].mean()
    inset_m = depth_inside_m(support.surface.outline_m, segment.outline_m).max()
    return bool(
        len(segment.pixels) >= 25
        and (width_m > 0.006 or top_m > 0.04)
        and length_m < _MAX_OBJECT_LENGTH_M
        and 1.6 * noise_m < top_m < MAX_OBJECT_HEIGHT_M
        and inset_m > -0.03
    )


def _is_carried(
    segment: Segment, segments: list[Segment], beside_arm: Flags, pinches_m: Floats
) -> bool:
    """Whether a segment hangs in the air at an arm: what a hand holds, or a bit of the arm."""
    bottom_m, _ = segment.heights_m
    if segment.may_rest:
        return False
    reach_m = np.linalg.norm(segment.points_m[::5, None] - pinches_m, axis=2)
    if not (beside_arm[segment.pixels].any() or (reach_m < _HELD_WITHIN_M).any()):
        return False
    middle_m = segment.points_m.mean(axis=0)
    return not any(
        other is not segment
        and bottom_m < other.heights_m[1] + 0.01
        and depth_inside_m(other.outline_m, middle_m) > 0
        for other in segments
    )
