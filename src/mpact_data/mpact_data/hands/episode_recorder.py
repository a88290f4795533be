"""A stretch of what a running stack has published, and the episode that it makes."""

import io
from collections import deque
from dataclasses import replace

import numpy as np
from PIL import Image

from mpact_core import g1
from mpact_core.arrays import Floats, RgbImage
from mpact_core.bundle import Domain
from mpact_core.errors import InputError
from mpact_core.state import RobotState
from mpact_data.episodes import Episode, MountedCamera
from mpact_data.hands import timing
from mpact_data.hands.options import DEFAULT_OPTIONS
from mpact_data.hands.recording import MIN_TRACK_S, HandRecording
from mpact_data.hands.robot import SideReadings, robot_motion

MAX_EPISODE_S = 300
_LEAD_IN_NS = 2 * 10**9  # news of a start arrives after the states that it concerns


class EpisodeRecorder:
    """Each kind of message is kept under its own stamps, since they arrive in any order."""

    def __init__(self) -> None:
        self.now_ns = 0
        self.start_ns: int | None = None  # None between episodes
        self.camera: MountedCamera | None = None  # noted in each episode, once it is known
        self._states: deque[tuple[int, RobotState]] = deque()
        self._references: deque[tuple[int, Floats]] = deque()
        self._images: deque[tuple[int, bytes]] = deque()

    @property
    def seconds(self) -> float:
        """How long the episode under way has lasted; zero between episodes."""
        return 0.0 if self.start_ns is None else (self.now_ns - self.start_ns) / 1e9

    @property
    def has_reference(self) -> bool:
        """Whether the tracker's reference has begun to arrive."""
        return bool(self._references)

    @property
    def has_image(self) -> bool:
        """Whether the camera's images have begun to arrive."""
        return bool(self._images)

    def add_state(self, state: RobotState) -> None:
        """Keep a state that is newer than the last. Between episodes, old messages are dropped."""
        if state.stamp_ns > self.now_ns:
            self.now_ns = state.stamp_ns
            self._states.append((state.stamp_ns, state))
        if self.start_ns is None:
            for kept in (self._states, self._references, self._images):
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
        joint_rad = np.apply_along_axis(lambda one: np.interp(wanted_s, times_s, one), 0, joints)
        measured, commanded = (
            {
                side: SideReadings(one[:, g1.ARM[side]], one[:, g1.HAND[side]], "dex3")
                for side in g1.SIDES
            }
            for one in joint_rad.swapaxes(0, 1)
        )
        robot = robot_motion(measured, commanded, DEFAULT_OPTIONS, domain)
        images = self._images_by_frame(states[0].stamp_ns, len(wanted_s))
        episode = HandRecording.of_robot("", instruction, wanted_s, robot, images).episode()
        return replace(episode, joint_rad=joint_rad, camera=self.camera)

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

    def _images_by_frame(self, first_ns: int, frames: int) -> dict[int, bytes]:
        """The first frame gets the last image before it, as a decision made there would."""
        by_frame = {
            round((stamp_ns - first_ns) / g1.TICK_NS): file for stamp_ns, file in self._images
        }
        earliest = -timing.MAX_GAP_S / g1.TICK_S
        return {max(at, 0): by_frame[at] for at in sorted(by_frame) if earliest <= at < frames}
