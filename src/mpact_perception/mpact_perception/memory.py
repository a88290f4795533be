"""Keeping the scene from look to look: what is hidden stays, and what moved keeps its id."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from mpact_core.arrays import Flags, Floats
from mpact_core.camera import transformed
from mpact_core.scene import SeenObject, Surface, depth_inside_m
from mpact_perception.cloud import (
    Cloud,
    area_m2,
    colour_distance,
    one_in_each_cell,
    outline_of,
    overlap,
    sides_m,
)
from mpact_perception.containers import find_hollow, rises_from
from mpact_perception.naming import Appearance
from mpact_perception.segments import OTHER_COLOUR, Segment

OBSTACLE_CELL_M = 0.03
_IDS = count(1)  # never used twice, since a hand may carry a thing out of a forgotten scene
_POINT_CELL_M = 0.003
_OBJECTS_KEPT_NS = 120 * 10**9
_SURFACES_KEPT_NS = 600 * 10**9
_OBSTACLES_KEPT_NS = 30 * 10**9
_WITHIN_GRASP_M = 0.06
_MIN_CONTENT_PX = 60


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """One frame, as evidence for or against what is remembered."""

    cloud: Cloud
    odom_from_camera: Floats
    arm_depth_m: Floats  # for each pixel, from where on an arm hides things; infinite for none
    pinches_m: Floats  # (hands, 3) in odom
    stamp_ns: int

    def has_hand_at(self, thing: SeenObject) -> bool:
        """Whether a hand is where it could take the thing."""
        reach_m = np.linalg.norm(self.pinches_m - thing.points_m.mean(axis=0), axis=1)
        return bool((reach_m < _WITHIN_GRASP_M).any())

    def judge(self, points_m: Floats) -> tuple[Flags, Flags]:
        """Which points the camera sees through, and which an arm or the image's edge hides."""
        in_camera_m = transformed(np.linalg.inv(self.odom_from_camera), points_m)
        pixels, in_view = self.cloud.pixels_of(in_camera_m)
        depth_m = in_camera_m[:, 2]
        is_hidden = ~in_view | (depth_m > self.arm_depth_m.ravel()[pixels])
        beyond_m = self.cloud.nearest_around_m.ravel()[pixels] - depth_m
        is_empty = in_view & np.isfinite(beyond_m) & (beyond_m > 0.005 + 0.012 * depth_m**2)
        return is_empty, is_hidden & ~is_empty


@dataclass(eq=False)
class Track:
    """One thing over time."""

    object: SeenObject
    lab: Floats
    seen_ns: int
    segment: Segment | None  # its pixels, if the newest frame shows it
    appearance: Appearance | None = None
    is_gone: bool = False  # its place was seen empty; it may turn up elsewhere
    is_mended: bool = False  # depth alone would cut it otherwise, so it keeps its shape
    was_grasped: bool = False  # a hand was round it since it was last seen whole


class Memory:
    """The objects, surfaces and obstacles of all looks so far."""

    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._surfaces: dict[Surface, int] = {}  # with when each was last seen
        self.obstacles_m: Floats = np.zeros((0, 3))
        self._obstacles_ns = np.zeros(0, np.int64)

    @property
    def tracks(self) -> list[Track]:
        """The things that are thought to be there."""
        return [track for track in self._tracks if not track.is_gone]

    @property
    def surfaces(self) -> list[Surface]:
        """Lowest first."""
        return sorted(self._surfaces, key=lambda surface: surface.height_m)

    def shift(self, by_m: Floats) -> None:
        """Move all that is remembered, since the camera turns out to be elsewhere."""
        across_m, up_m = by_m[:2], float(by_m[2])
        for track in self._tracks:
            old = track.object
            hollow = old.hollow and replace(
                old.hollow,
                outline_m=old.hollow.outline_m + across_m,
                floor_m=old.hollow.floor_m + up_m,
                rim_m=old.hollow.rim_m + up_m,
            )
            track.object = replace(
                old, points_m=old.points_m + by_m, base_m=old.base_m + up_m, hollow=hollow
            )
        self._surfaces = {
            Surface(old.height_m + up_m, old.outline_m + across_m, old.box_px): seen_ns
            for old, seen_ns in self._surfaces.items()
        }
        self.obstacles_m = self.obstacles_m + by_m

    def update_objects(
        self, segments: list[Segment], view: Viewpoint, *, are_mended: bool = False
    ) -> None:
        """Match the segments of a frame, mended by the detector or not, with the known things."""
        self._tracks = [t for t in self._tracks if view.stamp_ns - t.seen_ns < _OBJECTS_KEPT_NS]
        kept = [] if are_mended else [t for t in self.tracks if t.is_mended and _stays(t, view)]
        for container in [t.object for t in self.tracks if t.object.hollow]:
            segments = [part for whole in segments for part in _without_contents(whole, container)]
        unclaimed = _unexplained(segments, kept)
        for track in sorted(self.tracks, key=lambda track: len(track.object.points_m)):
            if track in kept:
                continue
            for segment in _follow(track, unclaimed, view):
                unclaimed.remove(segment)
        missing = [t for t in self._tracks if t.is_gone or (t.was_grasped and not t.segment)]
        pairs = [(_unlikeness(t, segment), t, segment) for t in missing for segment in unclaimed]
        for unlikeness, track, segment in sorted(pairs, key=lambda pair: pair[0]):
            if unlikeness < 1.5 * OTHER_COLOUR and track in missing and segment in unclaimed:
                missing.remove(track)
                unclaimed.remove(segment)
                _renew(track, segment, view)
        for segment in unclaimed:
            thing = _as_object(next(_IDS), segment, view.cloud)
            self._tracks.append(
                Track(thing, segment.lab, view.stamp_ns, segment, is_mended=segment.is_mended)
            )

    def update_surfaces(self, fresh: list[Surface], view: Viewpoint) -> None:
        """Add what is seen, and cut back what is remembered where it is seen through."""
        fresh, unseen = list(fresh), {}
        for old, seen_ns in self._surfaces.items():
            rim_m = np.linspace(old.outline_m, np.roll(old.outline_m, 1, axis=0), 6).reshape(-1, 2)
            rim_m = np.concatenate([rim_m, (rim_m + old.centre_m[:2]) / 2])
            is_empty, is_hidden = view.judge(np.insert(rim_m, 2, old.height_m, axis=1))
            same = [new for new in fresh if _is_same_surface(old, new)]
            if view.stamp_ns - seen_ns > _SURFACES_KEPT_NS or not is_hidden.any():
                continue
            if same:
                both_m = _simplified(np.concatenate([same[0].outline_m, rim_m[is_hidden]]))
                fresh[fresh.index(same[0])] = replace(same[0], outline_m=both_m)
            elif is_empty.mean() < 0.25 and sides_m(outline_of(rim_m[~is_empty]))[0] > 0.05:
                unseen[replace(old, outline_m=_simplified(rim_m[~is_empty]))] = seen_ns
        self._surfaces = unseen | dict.fromkeys(fresh, view.stamp_ns)

    def update_obstacles(self, points_m: Floats, view: Viewpoint) -> None:
        """Replace the obstacles in view by these points."""
        indices, counts = one_in_each_cell(points_m, OBSTACLE_CELL_M)
        fresh_m = points_m[indices[counts >= 3]]  # fewer are a stereo camera's stray pixels
        _, is_hidden = view.judge(self.obstacles_m)
        is_kept = is_hidden & (view.stamp_ns - self._obstacles_ns < _OBSTACLES_KEPT_NS)
        both_m = np.concatenate([fresh_m, self.obstacles_m[is_kept]])
        both_ns = np.append(np.full(len(fresh_m), view.stamp_ns), self._obstacles_ns[is_kept])
        indices, _ = one_in_each_cell(both_m, OBSTACLE_CELL_M)
        self.obstacles_m, self._obstacles_ns = both_m[indices], both_ns[indices]


def _has_moved(thing: SeenObject, is_empty: Flags, is_hidden: Flags) -> bool:
    return thing.is_measured and bool(is_empty.mean() > max(0.12, 0.25 * (~is_hidden).mean()))


def _stays(track: Track, view: Viewpoint) -> bool:
    """Keep a thing as it was, unless its place is seen empty."""
    old = track.object
    is_empty, is_hidden = view.judge(old.points_m[:: 1 + len(old.points_m) // 300])
    if _has_moved(old, is_empty, is_hidden):
        return False
    track.object, track.segment = replace(old, is_hidden=bool(is_hidden.mean() > 0.12)), None
    track.was_grasped |= view.has_hand_at(old)
    if is_hidden.mean() < 0.9:
        track.seen_ns = view.stamp_ns
    return True


def _without_contents(segment: Segment, container: SeenObject) -> list[Segment]:
    """A thing of a container's own colour joins it. Part them by how the container was before."""
    container_outline_m = outline_of(container.points_m)
    is_container = (
        overlap(container_outline_m, segment.outline_m) > 0.8
        and 0.7 < area_m2(segment.outline_m) / area_m2(container_outline_m) < 1.4
    )
    if not is_container:
        return [segment]
    is_content = rises_from(container, segment.points_m)
    if not _MIN_CONTENT_PX <= is_content.sum() < 0.8 * len(is_content):
        return [segment]
    return [replace(segment.part(flags), is_mended=False) for flags in (~is_content, is_content)]


def _unexplained(segments: list[Segment], tracks: list[Track]) -> list[Segment]:
    """The segments that are not mostly where these things are."""
    if not tracks:
        return list(segments)
    tree = KDTree(np.concatenate([track.object.points_m[::2] for track in tracks]))
    samples_m = [segment.points_m[:: 1 + len(segment.points_m) // 60] for segment in segments]
    return [
        segment
        for segment, sample_m in zip(segments, samples_m, strict=True)
        if np.isfinite(tree.query(sample_m, distance_upper_bound=0.012)[0]).mean() < 0.75
    ]


def _follow(track: Track, segments: list[Segment], view: Viewpoint) -> list[Segment]:
    """Look for a thing at its place. Returns the segments that it accounts for."""
    old = track.object
    points_m = old.points_m[:: 1 + len(old.points_m) // 300]
    outline_m = outline_of(points_m)
    is_empty, is_hidden = view.judge(points_m)
    has_moved = _has_moved(old, is_empty, is_hidden)
    insets_m = {s: depth_inside_m(outline_m, s.points_m[::7]) for s in segments}
    here = [
        segment
        for segment in segments
        if insets_m[segment].clip(-0.02, 0).mean() > -0.006
        and colour_distance(track.lab, segment.lab) < 1.5 * OTHER_COLOUR
        and abs(segment.base_m - old.base_m) < 0.05
    ]
    track.was_grasped |= view.has_hand_at(old)
    track.segment = None
    # A thing that stands well clear of its surface, and is not seen through, has not vanished.
    is_tall = np.median(points_m[:, 2]) - old.base_m > 0.025 and old.is_measured
    is_overlooked = is_tall and all((inset_m < 0).mean() > 0.98 for inset_m in insets_m.values())
    if (is_hidden.mean() > 0.12 or is_overlooked) and not has_moved:
        # What still shows of it would give a worse shape than the one that is remembered.
        pieces = [piece for piece in here if not _is_content(piece, old)]
        track.object = replace(old, is_hidden=True)
        if pieces:
            track.seen_ns, track.segment = view.stamp_ns, max(pieces, key=lambda p: len(p.pixels))
        return pieces
    whole = [segment for segment in here if _unlikeness(track, segment) < 2 * OTHER_COLOUR]
    if not whole:
        track.is_gone = True
        return []
    segment = min(whole, key=lambda segment: _unlikeness(track, segment))
    _renew(track, segment, view)
    if not has_moved:
        # A bottle's neck may have left the view, and what was put in a bowl may hide its rim.
        new, (_, is_out_of_sight) = track.object, view.judge(old.points_m)
        both_m = np.concatenate([new.points_m, old.points_m[is_out_of_sight]])
        track.object = replace(new, points_m=both_m, hollow=new.hollow or old.hollow)
    return [segment]


def _is_content(segment: Segment, container: SeenObject) -> bool:
    if not container.hollow:
        return False
    is_inside = depth_inside_m(container.hollow.outline_m, segment.outline_m).min() > -0.005
    return bool(
        is_inside
        and (segment.is_mound or segment.heights_m[1] > container.top_m - segment.base_m + 0.01)
    )


def _renew(track: Track, segment: Segment, view: Viewpoint) -> None:
    track.object = _as_object(track.object.id, segment, view.cloud)
    track.lab, track.seen_ns, track.segment = segment.lab, view.stamp_ns, segment
    track.is_gone = track.was_grasped = False
    track.is_mended = segment.is_mended


def _as_object(object_id: int, segment: Segment, cloud: Cloud) -> SeenObject:
    kept, _ = one_in_each_cell(segment.points_m, _POINT_CELL_M)
    hollow = segment.hollow
    if not hollow and segment.is_measured and cloud.is_at_border(segment.pixels):
        hollow = find_hollow(segment.points_m, segment.base_m, is_cut_off=True)
    return SeenObject(
        object_id,
        segment.points_m[kept].astype(float),
        segment.base_m,
        segment.box_in(cloud),
        hollow=hollow,
        is_measured=segment.is_measured,
    )


def _unlikeness(track: Track, segment: Segment) -> float:
    """On the scale of `colour_distance`. A thing may look smaller than it did, but not larger."""
    old_m, new_m = (
        np.linalg.norm(np.ptp(points_m, axis=0))
        for points_m in (track.object.points_m, segment.points_m)
    )
    growth = np.log(new_m / old_m)
    return float(colour_distance(track.lab, segment.lab) + max(50 * growth, -20 * growth))


def _is_same_surface(old: Surface, new: Surface) -> bool:
    is_level_with = abs(old.height_m - new.height_m) < (0.1 if new.is_floor else 0.04)
    return is_level_with and (new.is_floor or overlap(old.outline_m, new.outline_m) > 0)


def _simplified(points_m: Floats) -> Floats:
    """A convex outline with at most 32 corners, so that it cannot grow finer look by look."""
    angles_rad = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    outermost = (points_m @ np.array([np.cos(angles_rad), np.sin(angles_rad)])).argmax(axis=0)
    return outline_of(points_m[outermost])
