"""One recording of one or both hands, whatever its format was."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.bundle import Domain
from mpact_core.embodiment import G1_WITH_DEX3
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_data.episodes import Episode, MountedCamera
from mpact_data.hands import timing
from mpact_data.hands.images import LazyImages

RATE_HZ = 30
MIN_TRACK_S = 0.3
MAX_REACH_M, MAX_APERTURE_M = 2.0, 0.3
_PATH_STEP_S = 0.3  # long enough that a resting hand's jitter adds up to little

Hands = Mapping[g1.Side, HandState]


@dataclass(frozen=True)
class RobotMotion:
    """A G1's hands in its torso's frame. Any hand's aperture is that of a Dex3 opened as far."""

    measured: Hands
    commanded: Hands
    imitate: Flags
    domain: Domain = "real"
    declined: bool = False
    camera: MountedCamera | None = None


@dataclass(frozen=True)
class HandRecording:
    """Hands over time, with the task that they did and what the camera saw."""

    name: str
    task: str  # empty if none
    times_s: Floats
    hands: Hands  # in the shared convention; NaN where tracking was lost
    images: Mapping[int, bytes] = field(default_factory=dict)  # PNG or JPEG files, by frame
    robot: RobotMotion | None = None

    def __post_init__(self) -> None:
        timing.require_times(self.times_s)
        if not self.sides:
            raise InputError("no hand is tracked in it")
        for side, hand in self.hands.items():
            for what, lengths_m, most_m in (
                ("wrist's reach", np.linalg.norm(hand.position_m, axis=1), MAX_REACH_M),
                ("aperture", np.abs(hand.aperture_m[:, 0]), MAX_APERTURE_M),
            ):
                if (beyond := lengths_m > most_m).any():
                    raise InputError(
                        f"the {side} {what} is {lengths_m[beyond][0]:.3g} at frame "
                        f"{beyond.argmax() + 1}, over {most_m:g}; lengths must be in metres"
                    )

    @classmethod
    def of_robot(
        cls, name: str, task: str, times_s: Floats, robot: RobotMotion, images: Mapping[int, bytes]
    ) -> "HandRecording":
        """Its hands are the commands: only they show how hard a contact was pressed."""
        hands = {
            side: G1_WITH_DEX3.shared_state(hand, side) for side, hand in robot.commanded.items()
        }
        return cls(name, task, times_s, hands, images, robot)

    @classmethod
    def of_episode(cls, name: str, episode: Episode) -> "HandRecording":
        """From one of mpact's own episodes."""
        robot = RobotMotion(
            {episode.side: episode.measured},
            {episode.side: episode.commanded},
            episode.imitate,
            episode.domain,
            episode.declined,
            episode.camera,
        )
        times_s = timing.regular_times_s(len(episode.imitate), episode.fps)
        return cls.of_robot(name, episode.instruction, times_s, robot, episode.pngs)

    @property
    def duration_s(self) -> float:
        """From the first frame to the last."""
        return float(self.times_s[-1] - self.times_s[0])

    @cached_property
    def sides(self) -> list[g1.Side]:
        """The hands that were tracked at all."""
        return [side for side, hand in self.hands.items() if len(timing.tracked_frames(hand)) > 1]

    @cached_property
    def busiest_side(self) -> g1.Side:
        """The hand that travels furthest; the right one of two that rest."""
        return max(sorted(self.sides, reverse=True), key=self._path_m)

    def tracks(self, side: g1.Side | None = None) -> list[HandState]:
        """The unbroken stretches of every hand, or of one, at RATE_HZ."""
        return [
            timing.resampled(run_s, self.hands[one][run], timing.grid_s(run_s, RATE_HZ))
            for one in self.sides
            if side in (None, one)
            for run in timing.unbroken_runs(self.times_s, self.hands[one])
            if np.ptp(run_s := self.times_s[run]) >= MIN_TRACK_S - 1e-6
        ]

    def track(self, side: g1.Side) -> HandState:
        """One hand from the first frame to the last at RATE_HZ, with every gap bridged."""
        if side not in self.sides:
            raise InputError(f"{self.name} does not show the {side} hand")
        wanted_s = timing.grid_s(self.times_s, RATE_HZ)
        return timing.resampled(self.times_s, self.hands[side], wanted_s, bridge_all=True)

    def episode(self) -> Episode:
        """The busiest hand, at the recording's own rate; `G1_WITH_DEX3` maps it to `track`."""
        if self.robot is None:
            raise InputError(f"{self.name} is not a recording of a G1")
        side, fps = self.busiest_side, timing.rate_hz(self.times_s)
        wanted_s = timing.grid_s(self.times_s, fps)
        measured, commanded = (
            timing.resampled(self.times_s, hands[side], wanted_s, bridge_all=True)
            for hands in (self.robot.measured, self.robot.commanded)
        )
        own = timing.nearest_frames(self.times_s, wanted_s).tolist()
        seen_s = self.times_s[timing.tracked_frames(self.hands[side])]
        # The middle of a long gap was demonstrated by nobody.
        seen = (
            np.abs(seen_s[timing.nearest_frames(seen_s, wanted_s)] - wanted_s)
            <= timing.MAX_GAP_S / 2
        )
        shown = {frame: own[frame] for frame in range(len(own)) if own[frame] in self.images}
        return Episode(
            self.task,
            side,
            self.robot.domain,
            fps,
            measured,
            commanded,
            self.robot.imitate[own] & seen,
            LazyImages(shown, self.images.__getitem__),
            self.robot.declined,
            camera=self.robot.camera,
        )

    def _path_m(self, side: g1.Side) -> float:
        position_m = self.track(side).position_m[:: round(_PATH_STEP_S * RATE_HZ)]
        return float(np.linalg.norm(np.diff(position_m, axis=0), axis=1).sum())
