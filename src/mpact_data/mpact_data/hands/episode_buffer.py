"""A stretch of what a running stack has published, and the episode that it makes."""

import io
from bisect import bisect
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from PIL import Image

from mpact_core import g1
from mpact_core.arrays import Floats, RgbImage
from mpact_core.bodies import RobotSettings
from mpact_core.bundle import Domain
from mpact_core.camera import CameraFrame
from mpact_core.errors import InputError
from mpact_core.kinematics import Kinematics
from mpact_core.state import RobotState
from mpact_data.episodes import BaseMotion, DepthImage, Episode, MountedCamera, encode_depth
from mpact_data.hands import timing
from mpact_data.hands.recording import MIN_TRACK_S, HandRecording
from mpact_data.hands.robot import motion_of_joints

MAX_EPISODE_S = 300
_LEAD_IN_NS = 2 * 10**9  # news of a start arrives after the states that it concerns
_SAME_FRAME_NS = 25_000_000  # between the stamps of a colour image and of its depth


class EpisodeBuffer:
    """Each kind of message is kept under its own stamps, since they arrive in any order."""

    def __init__(self, robot: RobotSettings) -> None:
        self._robot, self._kinematics = robot, Kinematics(*robot.build)
        self.now_ns = 0
        self.start_ns: int | None = None  # None between episodes
        self._camera: MountedCamera | None = None  # known from the first whole frame on
        self._states: deque[tuple[int, RobotState]] = deque()
        self._references: deque[tuple[int, Floats]] = deque()
        self._images: deque[tuple[int, bytes]] = deque()
        self._depths: deque[tuple[int, Future[bytes]]] = deque()
        # Compressing depth takes most of a tick, during which the caller could stream no target.
        self._compressor = ThreadPoolExecutor(1)

    @property
    def seconds(self) -> float:
        """How long the episode under way has lasted; zero between episodes."""
        return 0.0 if self.start_ns is None else max(self.now_ns - self.start_ns, 0) / 1e9

    @property
    def has_reference(self) -> bool:
        """Whether the tracker's reference has begun to arrive."""
        return bool(self._references)

    def add_state(self, state: RobotState) -> None:
        """Keep a state that is newer than the last. Between episodes, old messages are dropped."""
        if self.start_ns is None and state.stamp_ns < self.now_ns - _LEAD_IN_NS:
            self.now_ns = 0  # the simulator was started again, and its clock with it
            for kept in (self._states, self._references, self._images, self._depths):
                kept.clear()
        if state.stamp_ns > self.now_ns:
            self.now_ns = state.stamp_ns
            self._states.append((state.stamp_ns, state))
        if self.start_ns is None:
            for kept in (self._states, self._references, self._images, self._depths):
                while len(kept) > 1 and abs(self.now_ns - kept[0][0]) > _LEAD_IN_NS:
                    kept.popleft()

    def add_reference(self, stamp_ns: int, joint_rad: Floats) -> None:
        """Keep the joints that the tracker was to follow at this time."""
        if np.isfinite(joint_rad).all():
            self._references.append((stamp_ns, joint_rad))

    def add_image(self, stamp_ns: int, image: RgbImage) -> None:
        """Keep a camera image, compressed."""
        if not self._images or stamp_ns != self._images[-1][0]:
            file = io.BytesIO()
            Image.fromarray(image).save(file, "JPEG", quality=95)  # PNG would not keep up
            self._images.append((stamp_ns, file.getvalue()))

    def add_depth(self, stamp_ns: int, depth_m: Floats) -> None:
        """Keep a depth image. It is used if a colour image has about the same stamp."""
        self._depths.append((stamp_ns, self._compressor.submit(encode_depth, depth_m)))

    def add_frame(self, frame: CameraFrame) -> None:
        """Keep a whole frame, which also tells how the camera is mounted."""
        if frame.intrinsics is None or frame.depth_m is None or frame.odom_from_camera is None:
            return
        self.add_image(frame.stamp_ns, frame.colour)
        self.add_depth(frame.stamp_ns, frame.depth_m)
        pose = frame.torso_from_camera
        if pose is None:
            pose = np.linalg.solve(self._odom_from_torso(frame.stamp_ns), frame.odom_from_camera)
        self._camera = MountedCamera(frame.intrinsics, pose)

    def finish(self, instruction: str, domain: Domain) -> Episode:
        """From `start_ns` to now, a frame a tick. Raises an InputError if states are missing."""
        start_ns, self.start_ns = self.start_ns or 0, None
        states = [state for stamp_ns, state in self._states if stamp_ns >= start_ns]
        times_s = np.array([state.stamp_ns - states[0].stamp_ns for state in states]) / 1e9
        if len(states) < 2 or times_s[-1] < MIN_TRACK_S:
            raise InputError(f"it is shorter than {MIN_TRACK_S} s")
        if (gap_s := np.diff(times_s).max()) > timing.MAX_GAP_S:
            raise InputError(f"no state arrived for {gap_s:.2f} s of it")
        wanted_s = timing.grid_s(times_s, 1 / g1.TICK_S)
        joints = np.stack([[state.joint_rad for state in states], self._commands(states)], axis=1)
        joint_rad = _resampled(times_s, joints, wanted_s)
        robot = motion_of_joints(joint_rad, domain)
        stamps_ns = self._image_stamps(states[0].stamp_ns, len(wanted_s))
        files = dict(self._images)
        images = {frame: files[stamp_ns] for frame, stamp_ns in stamps_ns.items()}
        episode = HandRecording.of_robot("", instruction, wanted_s, robot, images).episode()
        return replace(
            episode,
            joint_rad=joint_rad,
            camera=self._camera,
            base=_base_motion(states, times_s, wanted_s),
            depths=self._depths_by_frame(stamps_ns),
            hands=self._robot.hands,
            body=self._robot.body,
        )

    def _commands(self, states: list[RobotState]) -> list[Floats]:
        """The reference, since the tracker's own targets swing about it to keep the balance."""
        stamps_ns = np.array([stamp_ns for stamp_ns, _ in self._references], dtype=np.int64)
        references = [joint_rad for _, joint_rad in self._references]
        order = np.argsort(stamps_ns)
        after = np.searchsorted(stamps_ns[order], [state.stamp_ns for state in states], "right")
        # The first state may have come before any reference; the next one stands in.
        return [
            references[order[max(at - 1, 0)]] if state.following else state.last_target_rad
            for state, at in zip(states, after, strict=True)
        ]

    def _image_stamps(self, first_ns: int, frames: int) -> dict[int, int]:
        """The first frame gets the last image before it, as a decision made there would."""
        by_frame = {round((at_ns - first_ns) / g1.TICK_NS): at_ns for at_ns, _ in self._images}
        earliest = -timing.MAX_GAP_S / g1.TICK_S
        return {max(at, 0): by_frame[at] for at in sorted(by_frame) if earliest <= at < frames}

    def _depths_by_frame(self, image_stamps_ns: dict[int, int]) -> dict[int, DepthImage]:
        if not (self._camera and image_stamps_ns):
            return {}
        frames, stamps_ns = list(image_stamps_ns), np.array(list(image_stamps_ns.values()))
        depths = {}
        for stamp_ns, png in self._depths:
            apart_ns = np.abs(stamps_ns - stamp_ns)
            if apart_ns.min() < _SAME_FRAME_NS:
                pose = self._odom_from_torso(stamp_ns) @ self._camera.torso_from_camera
                depths[frames[apart_ns.argmin()]] = DepthImage(png.result(), pose)
        return dict(sorted(depths.items()))

    def _odom_from_torso(self, stamp_ns: int) -> Floats:
        after = bisect(self._states, stamp_ns - g1.TICK_NS // 2, key=lambda kept: kept[0])
        _, state = self._states[min(after, len(self._states) - 1)]
        pose: Floats = self._kinematics.torso_from_odom(state).inverse().homogeneous
        return pose


def _resampled(times_s: Floats, values: Floats, wanted_s: Floats) -> Floats:
    return np.apply_along_axis(lambda one: np.interp(wanted_s, times_s, one), 0, values)


def _base_motion(states: list[RobotState], times_s: Floats, wanted_s: Floats) -> BaseMotion:
    position_m = np.array([state.pelvis_position_m for state in states])
    quat_wxyz = np.array([state.pelvis_quat_wxyz for state in states])
    nearest = timing.nearest_frames(times_s, wanted_s)
    return BaseMotion(_resampled(times_s, position_m, wanted_s), quat_wxyz[nearest])
