"""From one camera frame after another to a scene, and to the things that names mean."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.camera import CameraFrame
from mpact_core.errors import InputError
from mpact_core.scene import Look, Scene, SeenObject
from mpact_perception.answers import answer
from mpact_perception.calibration_file import Calibration
from mpact_perception.camera_pose import PoseCorrector
from mpact_perception.clip import Clip
from mpact_perception.cloud import Cloud
from mpact_perception.containers import with_supports
from mpact_perception.detector import Detections
from mpact_perception.household import MeasuredShape
from mpact_perception.memory import Memory, Viewpoint
from mpact_perception.naming import Namer
from mpact_perception.phrases import Phrase
from mpact_perception.proposals import mended
from mpact_perception.surfaces import with_unseen_part
from mpact_perception.survey import survey

MAX_NAMES = 500
_APPEARANCE_KEPT_NS = 20 * 10**9
_NEW_CLOCK_NS = 10**9  # a frame this much older than the last is from a new run


class Perception:
    """The robot's sight. It remembers, so one instance follows one camera."""

    def __init__(self, clip: Clip, robot: RobotSettings | None = None) -> None:
        self._namer = Namer(clip)
        self._corrector = PoseCorrector(robot or RobotSettings())
        self._memory = Memory()
        self.scene = Scene()  # as of the last look
        self._stamp_ns = 0
        self._studied_ns: int | None = None

    def load(self) -> None:
        """Download and load the models now, so that the first look does not wait for them."""
        self._corrector.load()  # first, since it needs no download that could fail
        self._namer.load()

    def forget(self) -> None:
        """Start afresh, as after the robot or the scene was reset."""
        self._memory, self._studied_ns = Memory(), None
        self.scene = Scene()
        self._corrector.forget()

    def calibrate(self) -> Calibration:
        """Find the camera's mount from the looks since `forget` in which a hand showed.

        The poses of later frames must be made with the new mount.
        """
        calibration = self._corrector.calibrate()
        self.forget()
        return calibration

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
        cloud = Cloud.sample(frame)
        if frame.odom_from_camera is None or frame.stamp_ns < self._stamp_ns - _NEW_CLOCK_NS:
            self.forget()
        self._stamp_ns, memory = frame.stamp_ns, self._memory

        pose = self._corrector.correct(frame, cloud, joint_rad)
        odom_from_camera, seen = pose.odom_from_camera, survey(cloud, pose)
        view = Viewpoint(cloud, odom_from_camera, seen.arm_depth_m, pose.pinches_m, frame.stamp_ns)
        memory.shift(pose.shift_m)
        memory.update_surfaces(seen.surfaces, view)
        memory.update_objects(seen.segments, view)
        memory.update_obstacles(seen.obstacles_m, view)

        asks_for_things = not all(phrase.means_table or phrase.means_floor for phrase in phrases)
        if (name_all or asks_for_things) and self._has_news():
            detections = self._namer.detector.detect(frame.colour)
            scores = self._namer.objectness(detections)
            segments = mended(
                seen.segments, seen.surfaces, detections.boxes_px, scores, cloud, pose
            )
            memory.update_objects(segments, view, are_mended=True)
            self._study(frame, cloud, detections)

        looks = {track.object.id: track.appearance for track in memory.tracks if track.appearance}
        objects = with_supports([track.object for track in memory.tracks])
        objects = [replace(o, name=looks[o.id].name) if o.id in looks else o for o in objects]
        surfaces = [with_unseen_part(s, cloud, odom_from_camera) for s in memory.surfaces]
        self.scene = scene = Scene(frame.stamp_ns, surfaces, objects, memory.obstacles_m)

        def fit(phrase: Phrase, thing: SeenObject) -> float:
            return self._namer.fit(phrase, looks[thing.id]) if thing.id in looks else -math.inf

        answers = [answer(phrase, scene, fit, odom_from_camera) for phrase in phrases]
        return Look(scene, answers, odom_from_camera, self._corrector.is_aligned, frame)

    def _has_news(self) -> bool:
        """Whether the models have not seen some thing, or have not looked lately."""
        is_new = any(track.segment and not track.appearance for track in self._memory.tracks)
        return is_new or self._is_stale(self._studied_ns)

    def _is_stale(self, stamp_ns: int | None) -> bool:
        return stamp_ns is None or self._stamp_ns - stamp_ns > _APPEARANCE_KEPT_NS

    def _study(self, frame: CameraFrame, cloud: Cloud, detections: Detections) -> None:
        """Show the models each thing that they have not seen, or not for a while."""
        self._studied_ns, tracks = frame.stamp_ns, self._memory.tracks
        objects = {thing.id: thing for thing in with_supports([track.object for track in tracks])}
        shown = [(track, track.segment) for track in tracks if track.segment]
        for track, segment in shown:
            known, thing = track.appearance, objects[track.object.id]
            # A container or an arm hides part of a thing, so the earlier sight was the better.
            is_clear = not thing.is_hidden and thing.support_id is None
            if not known or (is_clear and self._is_stale(known.stamp_ns)):
                is_whole = (
                    not segment.detected_box_px and cloud.hidden_edge_share(segment.pixels) < 0.12
                )
                shape = MeasuredShape.of(segment, thing.base_m, is_whole=is_whole)
                others = [other.pixels for _, other in shown if other is not segment]
                track.appearance = self._namer.study(
                    frame, cloud, segment, others, shape, detections
                )
