"""From one camera frame after another to a scene, and to the things that names mean."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mpact_core.arrays import Flags, Floats
from mpact_core.bodies import RobotSettings
from mpact_core.camera import CameraFrame, transformed
from mpact_core.errors import InputError
from mpact_core.scene import Look, Scene, SeenObject, depth_inside_m
from mpact_perception.arms import ArmMask, ArmModel, PosedArms, fit_arms, mask_arms, turn_between
from mpact_perception.clip import Clip
from mpact_perception.cloud import Cloud, grown, opened, sides_m
from mpact_perception.containers import with_supports
from mpact_perception.household import Shape
from mpact_perception.memory import Memory, Viewpoint
from mpact_perception.naming import Namer
from mpact_perception.phrases import Phrase
from mpact_perception.segments import Segment, find_edges, find_segments
from mpact_perception.surfaces import (
    MAX_OBJECT_HEIGHT_M,
    Plane,
    Support,
    dominant_plane,
    find_supports,
    with_unseen_part,
)

MAX_NAMES = 64
_MAX_OBJECTS = 40
_MAX_OBJECT_LENGTH_M, _MAX_OBJECT_DISTANCE_M = 0.6, 2.0
_OVERHANG_M = 0.1  # things hide the edge of their table, so they may stand beyond what is seen
_ALIGNED_MARGIN_M, _UNALIGNED_MARGIN_M = 0.01, 0.035
_HELD_WITHIN_M = 0.06
_APPEARANCE_KEPT_NS = 20 * 10**9
_NOMINAL_TABLE_M = 0.75  # where the table of a frame without a pose is put


class Perception:
    """The robot's sight. It remembers, so one instance follows one camera."""

    def __init__(self, clip: Clip, robot: RobotSettings | None = None) -> None:
        self._namer = Namer(clip)
        self._robot = robot or RobotSettings()
        self._arm_model: ArmModel | None = None
        self.forget()

    def load(self) -> None:
        """Download and load the models now, so that the first look does not wait for them."""
        self._namer.load()
        self._arm_model = self._arm_model or ArmModel(self._robot)

    def forget(self) -> None:
        """Start afresh, as after the robot or the scene was reset."""
        self._memory = Memory()
        self._stamp_ns = 0
        self._shift_m: Floats = np.zeros(3)  # what the hand showed, in the camera's axes
        self._levelling: Floats = np.eye(4)  # what the table showed
        self._is_aligned = False

    def look(
        self,
        frame: CameraFrame,
        joint_rad: Floats | None = None,
        names: Sequence[str] = (),
        *,
        name_all: bool = False,
    ) -> Look:
        """Update the scene from a frame, and say which thing each name means.

        `joint_rad` is the robot's pose at the frame's time, by which its arms are left out. With
        no names no model runs, unless `name_all` asks for each object's likeliest name. A frame
        without a pose is looked at alone, in a frame whose z is the largest surface's normal.
        """
        if len(names) > MAX_NAMES:
            raise InputError(f"one look answers at most {MAX_NAMES} names")
        phrases = [Phrase.parse(name) for name in names]
        cloud = _cloud_of(frame)
        if frame.odom_from_camera is None or frame.stamp_ns < self._stamp_ns:
            self.forget()
        self._stamp_ns = frame.stamp_ns
        odom_from_camera = self._update_memory(frame, cloud, joint_rad)
        tracks = self._memory.tracks
        objects = with_supports([track.object for track in tracks])
        if name_all or any(phrase.noun for phrase in phrases):
            self._study_new_things(frame, cloud, objects)
        looks = {t.object.id: t.appearance for t in tracks if t.appearance}
        objects = [replace(o, name=looks[o.id].name) if o.id in looks else o for o in objects]
        surfaces = [with_unseen_part(s, cloud, odom_from_camera) for s in self._memory.surfaces]
        scene = Scene(frame.stamp_ns, surfaces, objects, self._memory.obstacles_m)
        answers = [self._namer.answer(phrase, scene, looks, odom_from_camera) for phrase in phrases]
        return Look(scene, answers, odom_from_camera, self._is_aligned)

    def _update_memory(self, frame: CameraFrame, cloud: Cloud, joint_rad: Floats | None) -> Floats:
        """Returns the camera's corrected pose."""
        if frame.odom_from_camera is None:
            odom_from_described, plane = _pose_over_largest_plane(cloud), None
        else:
            odom_from_described = frame.odom_from_camera
            if plane := dominant_plane(cloud, odom_from_described[2, :3]):
                self._levelling = turn_between(plane.up, odom_from_described[2, :3])
        mask = ArmMask(np.zeros_like(cloud.has_depth), np.full_like(cloud.depth_m, np.inf))
        pinches_m: Floats = np.zeros((0, 3))
        if joint_rad is not None:
            self._arm_model = self._arm_model or ArmModel(self._robot)
            arms = self._arm_model.posed(joint_rad)
            old_shift_m = self._shift_m
            mask = self._align_and_mask(cloud, arms, plane)
            self._memory.shift(odom_from_described[:3, :3] @ (self._shift_m - old_shift_m))
            pinches_m = transformed(odom_from_described, arms.pinches_m)
        odom_from_camera = odom_from_described @ self._described_from_real()

        points_m = transformed(odom_from_camera, cloud.points_m)
        usable = cloud.has_depth & ~mask.is_arm
        supports = find_supports(cloud, points_m, usable)
        segments, unexplained = _segments_on(supports, cloud, points_m, usable)
        arm_depth_m = mask.near_m.copy()
        beside_arm = grown(mask.is_arm, 2).ravel()
        for segment in [s for s in segments if _is_carried(s, segments, beside_arm, pinches_m)]:
            segments.remove(segment)
            arm_depth_m.ravel()[segment.pixels] = cloud.depth_m.ravel()[segment.pixels]
        obstacles_m = points_m[opened(unexplained & ~grown(mask.is_arm, 6), 2)]
        for pinch_m in pinches_m:  # what a hand carries beyond the table
            obstacles_m = obstacles_m[((obstacles_m - pinch_m) ** 2).sum(axis=1) > 0.12**2]

        view = Viewpoint(cloud, odom_from_camera, arm_depth_m, pinches_m, frame.stamp_ns)
        self._memory.update_surfaces([support.surface for support in supports], view)
        self._memory.update_objects(segments, view)
        self._memory.update_obstacles(obstacles_m, view)
        return odom_from_camera

    def _described_from_real(self) -> Floats:
        """From the real camera's frame to that of the camera in the robot's description."""
        correction = self._levelling.copy()
        correction[:3, 3] = self._shift_m
        return correction

    def _align_and_mask(self, cloud: Cloud, arms: PosedArms, plane: Plane | None) -> ArmMask:
        """Correct the camera by the arms if they show well, and find their pixels."""

        def mask_within(margin_m: float) -> ArmMask:
            real_from_described = np.linalg.inv(self._described_from_real())
            return mask_arms(cloud, transformed(real_from_described, arms.skin.points_m), margin_m)

        mask = mask_within(1.5 * _ALIGNED_MARGIN_M if self._is_aligned else _UNALIGNED_MARGIN_M)
        if not mask.is_arm.any():
            return mask
        candidates = mask.is_arm
        if plane:
            candidates = candidates & (cloud.points_m @ plane.up + plane.distance_m > 0.015)
        fit = fit_arms(cloud, arms.skin, candidates, self._described_from_real())
        if fit:
            self._shift_m, self._is_aligned = fit.described_from_real[:3, 3], True
        if self._robot.hands == "inspire":  # described as a Dex3, whose shape it has only roughly
            return mask_within(_UNALIGNED_MARGIN_M)
        return mask_within(_ALIGNED_MARGIN_M) if fit else mask

    def _study_new_things(
        self, frame: CameraFrame, cloud: Cloud, objects: list[SeenObject]
    ) -> None:
        """Show the model each thing that it has not seen, or not for a while."""
        bases_m = {thing.id: thing.base_m for thing in objects}
        shown = [(track, track.segment) for track in self._memory.tracks if track.segment]
        for track, segment in shown:
            known = track.appearance
            is_stale = known and frame.stamp_ns - known.stamp_ns > _APPEARANCE_KEPT_NS
            if not known or (is_stale and not track.object.is_hidden):
                others = [other.pixels for _, other in shown if other is not segment]
                is_whole = cloud.hidden_edge_share(segment.pixels) < 0.12
                shape = Shape.of(segment, bases_m[track.object.id], is_whole=is_whole)
                track.appearance = self._namer.study(frame, cloud, segment.pixels, others, shape)


def _cloud_of(frame: CameraFrame) -> Cloud:
    if frame.depth_m is None or frame.intrinsics is None:
        lacking = "depth" if frame.depth_m is None else "intrinsics"
        raise InputError(f"the frame has no {lacking}, without which nothing can be located")
    if frame.depth_m.shape != frame.colour.shape[:2]:
        raise InputError("the depth image has another size than the colour; align it to the colour")
    return Cloud.sample(frame.colour, frame.depth_m, frame.intrinsics)


def _pose_over_largest_plane(cloud: Cloud) -> Floats:
    """A pose for a camera that has none: z is up from the plane, and x is ahead."""
    plane = dominant_plane(cloud, None)
    if plane is None:
        raise InputError("the frame's depth shows no table or floor, so nothing can be located")
    right = np.eye(3)[np.argmin(np.add(np.abs(plane.up[:2]), (0, 0.5)))]
    ahead = np.cross(plane.up, right)
    ahead /= np.linalg.norm(ahead)
    pose = np.eye(4)
    pose[:3, :3] = ahead, np.cross(plane.up, ahead), plane.up
    pose[2, 3] = _NOMINAL_TABLE_M + plane.distance_m
    return pose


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
            if _is_thing(segment, support):
                segments.append(segment)
    segments = sorted(segments, key=lambda segment: -len(segment.pixels))[:_MAX_OBJECTS]
    for segment in segments:
        unexplained.ravel()[segment.pixels] = False
    return segments, unexplained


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
    if segment.is_grounded and bottom_m < 0.03:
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
