"""From one camera frame after another to a scene, and to the things that names mean."""

from collections.abc import Sequence
from dataclasses import replace

from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.camera import CameraFrame
from mpact_core.errors import InputError
from mpact_core.scene import Look, Scene, SeenObject
from mpact_perception.calibration_file import Calibration
from mpact_perception.camera_pose import PoseCorrector
from mpact_perception.clip import Clip
from mpact_perception.cloud import Cloud
from mpact_perception.containers import with_supports
from mpact_perception.household import Shape
from mpact_perception.memory import Memory, Viewpoint
from mpact_perception.naming import Namer
from mpact_perception.phrases import Phrase
from mpact_perception.surfaces import with_unseen_part
from mpact_perception.survey import survey

MAX_NAMES = 64
_APPEARANCE_KEPT_NS = 20 * 10**9
_NEW_CLOCK_NS = 10**9  # a frame this much older than the last is from a new run


class Perception:
    """The robot's sight. It remembers, so one instance follows one camera."""

    def __init__(self, clip: Clip, robot: RobotSettings | None = None) -> None:
        self._namer = Namer(clip)
        self._corrector = PoseCorrector(robot or RobotSettings())
        self._memory = Memory()
        self._stamp_ns = 0

    def load(self) -> None:
        """Download and load the models now, so that the first look does not wait for them."""
        self._namer.load()
        self._corrector.load()

    def forget(self) -> None:
        """Start afresh, as after the robot or the scene was reset."""
        self._memory = Memory()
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

        objects = with_supports([track.object for track in memory.tracks])
        if name_all or not all(phrase.means_table or phrase.means_floor for phrase in phrases):
            self._study_new_things(frame, cloud, objects)
        looks = {track.object.id: track.appearance for track in memory.tracks if track.appearance}
        objects = [replace(o, name=looks[o.id].name) if o.id in looks else o for o in objects]
        surfaces = [with_unseen_part(s, cloud, odom_from_camera) for s in memory.surfaces]
        scene = Scene(frame.stamp_ns, surfaces, objects, memory.obstacles_m)
        answers = [self._namer.answer(phrase, scene, looks, odom_from_camera) for phrase in phrases]
        return Look(scene, answers, odom_from_camera, self._corrector.is_aligned, frame)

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
