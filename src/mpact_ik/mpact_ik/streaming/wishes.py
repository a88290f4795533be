"""All that one stream has asked for, and what that means for each part of the body at a time."""

import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.rotations import matrix_from_quat
from mpact_core.targets import HOLD_AFTER_S, SILENCE_S, TargetChunk
from mpact_ik.streaming.timeline import Timeline

_LONGEST_LEAD_S = 1.0
_ARM_QUANTITIES = ("position_m", "quat_wxyz", "joints_rad", "aperture_m", "fingers_rad")
# Each way to say where an arm or its fingers should be replaces the other way.
_REPLACES = {
    "position_m": ("joints_rad",),
    "quat_wxyz": ("joints_rad",),
    "joints_rad": ("position_m", "quat_wxyz"),
    "aperture_m": ("fingers_rad",),
    "fingers_rad": ("aperture_m",),
}


class Wishes:
    """The newest timeline of each quantity. Times are the robot's, in seconds."""

    def __init__(self) -> None:
        self.end_s = -np.inf  # when the last target was given, or is meant for
        self._timelines: dict[str, Timeline] = {}
        self._frames: dict[str, str] = {}

    def add(self, chunk: TargetChunk, now_s: float) -> None:
        """Take targets that arrive now, or raise an InputError if their time makes no sense."""
        times_s = chunk.times_s + (chunk.start_ns / 1e9 if chunk.start_ns else now_s)
        if times_s[0] > now_s + _LONGEST_LEAD_S:
            raise InputError("the targets begin more than a second ahead of the robot's clock")
        if times_s[-1] < now_s - HOLD_AFTER_S:
            raise InputError(f"the targets came {now_s - times_s[-1]:.1f} s too late")
        for name, rows in chunk.rows.items():
            timeline = self._timeline_for(name, chunk.frame)
            if len(rows) == 1 and not chunk.times_s[0]:
                if (meant_s := min(times_s[0], now_s)) >= timeline.end_s or timeline.end_s > now_s:
                    timeline.set_now(rows[0], meant_s)
            else:
                timeline.set_chunk(times_s, rows, now_s)
        ends_s = [timeline.end_s for timeline in self._timelines.values()]
        self.end_s = max([now_s, *ends_s])

    def mentions(self, side: g1.Side, now_s: float) -> bool:
        """Whether an arm or its fingers have had a target lately."""
        return self._end_s(side, _ARM_QUANTITIES) > now_s - SILENCE_S

    def aims(self, side: g1.Side, now_s: float, by_s: float) -> bool:
        """Whether an arm itself has a target to follow by some time. If not, it should hold."""
        timelines = [self._timelines.get(f"{side}_{name}") for name in _ARM_QUANTITIES[:3]]
        return any(t and t.has_begun(by_s) and t.end_s > now_s - HOLD_AFTER_S for t in timelines)

    def values(self, name: str, times_s: Floats, now_s: float) -> Floats | None:
        """A quantity at some times; None if it has not been given for them."""
        timeline = self._timelines.get(name)
        return timeline.at(times_s, now_s) if timeline and timeline.has_begun(times_s[-1]) else None

    def value_now(self, name: str, now_s: float) -> Floats | None:
        """A quantity as it was last given, without a guess at its future; None after silence."""
        timeline = self._timelines.get(name)
        if not (timeline and timeline.has_begun(now_s) and timeline.end_s > now_s - HOLD_AFTER_S):
            return None
        value: Floats = timeline.at(np.array([min(now_s, timeline.end_s)]), now_s)[0]
        return value

    def wrist_poses(
        self, side: g1.Side, times_s: Floats, now_s: float, torso_from: dict[str, pin.SE3]
    ) -> tuple[Floats | None, Floats | None]:
        """A wrist's positions and rotations in the torso's frame, each if it is given."""
        positions_m = self.values(name := f"{side}_position_m", times_s, now_s)
        if positions_m is not None:
            frame = torso_from[self._frames[name]]
            positions_m = positions_m @ frame.rotation.T + frame.translation
        rotations = self.values(name := f"{side}_quat_wxyz", times_s, now_s)
        if rotations is not None:
            rotations = torso_from[self._frames[name]].rotation @ matrix_from_quat(rotations)
        return positions_m, rotations

    def forget(self, side: g1.Side) -> None:
        """Drop an arm's targets, since another command may move it before the next ones come."""
        for name in _ARM_QUANTITIES:
            self._timelines.pop(f"{side}_{name}", None)

    def _end_s(self, side: g1.Side, names: tuple[str, ...]) -> float:
        timelines = (self._timelines.get(f"{side}_{name}") for name in names)
        return max((timeline.end_s for timeline in timelines if timeline), default=-np.inf)

    def _timeline_for(self, name: str, frame: str) -> Timeline:
        side, _, quantity = name.partition("_")
        for replaced in _REPLACES.get(quantity, ()):
            self._timelines.pop(f"{side}_{replaced}", None)
        is_in_new_frame = (
            quantity in ("position_m", "quat_wxyz") and self._frames.get(name) != frame
        )
        if is_in_new_frame or name not in self._timelines:
            self._timelines[name] = Timeline(is_quaternion=quantity == "quat_wxyz")
        self._frames[name] = frame
        return self._timelines[name]
