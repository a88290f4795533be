"""Streamed targets: where the hands, the arms and the base should be, now or over a short time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from mpact_core import g1
from mpact_core.arrays import Floats, finite_array
from mpact_core.errors import InputError, require_choice
from mpact_core.hand import GOAL_FRAMES, MAX_APERTURE_M, checked_rotation
from mpact_core.rotations import quat_from_matrix

MAX_CHUNK_S, MAX_CHUNK_ROWS = 10.0, 2000
SILENCE_S = 0.5  # a stream that has had no target for this long is over
HOLD_AFTER_S = 0.3  # a target counts for this long: three periods of the slowest stream

_SHORTEST_PERIOD_S = 0.001
_FURTHEST_FROM_BODY_M = 5.0  # only in odom can a wrist's position be larger
# What may be streamed: how many numbers each has, and the size past which one is a mistake.
_OF_EACH_SIDE = {
    "position_m": (3, 1000.0),
    "quat_wxyz": (4, 2.0),
    "aperture_m": (1, MAX_APERTURE_M),
    "joints_rad": (7, 2 * math.pi),
    "fingers_rad": (7, 2 * math.pi),
}
QUANTITIES = {
    **{f"{side}_{name}": form for side in g1.SIDES for name, form in _OF_EACH_SIDE.items()},
    "velocity": (3, 10.0),
    "height_m": (1, 2.0),
}
_RIVALS = (("position_m", "joints_rad"), ("quat_wxyz", "joints_rad"), ("aperture_m", "fingers_rad"))


@dataclass(frozen=True, eq=False)
class HandTarget:
    """A wrist's pose and its hand's aperture, as in `move_hand`. What is left out stays."""

    position_m: ArrayLike | None = None
    rotation: ArrayLike | None = None  # 3 x 3
    aperture_m: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Targets:
    """What a stream wants at one moment. A part of the body that is left out is left alone."""

    left: HandTarget | None = None
    right: HandTarget | None = None
    # An arm's 7 joints, in place of its wrist's pose, in the order of `g1.JOINTS`.
    left_joints_rad: ArrayLike | None = None
    right_joints_rad: ArrayLike | None = None
    # A Dex3's 7 joints, in place of its aperture, in the order of `g1.JOINTS`.
    left_fingers_rad: ArrayLike | None = None
    right_fingers_rad: ArrayLike | None = None
    velocity: ArrayLike | None = None  # forward and left in m/s, and turning in rad/s
    height_m: float | None = None  # of the pelvis over the floor
    frame: str = g1.TORSO_FRAME  # of the wrists' poses

    def quantities(self) -> dict[str, Floats]:
        """The numbers that are given, by their names in QUANTITIES."""
        given: dict[str, ArrayLike | None] = {
            "left_joints_rad": self.left_joints_rad,
            "right_joints_rad": self.right_joints_rad,
            "left_fingers_rad": self.left_fingers_rad,
            "right_fingers_rad": self.right_fingers_rad,
            "velocity": self.velocity,
            "height_m": None if self.height_m is None else [self.height_m],
        }
        for side, hand in (("left", self.left), ("right", self.right)):
            if hand is None:
                continue
            if not isinstance(hand, HandTarget):
                raise InputError(f"{side} must be an mpact.HandTarget, not {hand!r:.80}")
            given[f"{side}_position_m"] = hand.position_m
            if hand.rotation is not None:
                given[f"{side}_quat_wxyz"] = quat_from_matrix(checked_rotation(hand.rotation))
            if hand.aperture_m is not None:
                given[f"{side}_aperture_m"] = [hand.aperture_m]
        return {
            name: finite_array(name, value, (QUANTITIES[name][0],))
            for name, value in given.items()
            if value is not None
        }


@dataclass(frozen=True, eq=False)
class TargetChunk:
    """Checked targets, as the stack passes them on. One row alone is meant for at once."""

    rows: Mapping[str, Floats]  # for each quantity that is given, (times, its size)
    frame: str = g1.TORSO_FRAME
    times_s: Floats = field(default_factory=lambda: np.zeros(1))  # of the rows, from the start
    start_ns: int = 0  # by the robot's clock; zero for whenever the chunk arrives

    def __post_init__(self) -> None:
        require_choice("frame", self.frame, GOAL_FRAMES)
        times_s = finite_array("the targets' times", self.times_s, (len(self.times_s),))
        if not 0 < len(times_s) <= MAX_CHUNK_ROWS or times_s[-1] > MAX_CHUNK_S:
            raise InputError(
                f"a chunk has from 1 to {MAX_CHUNK_ROWS} targets, over {MAX_CHUNK_S:g} s at most"
            )
        if times_s[0] < 0 or (np.diff(times_s) < _SHORTEST_PERIOD_S).any():
            raise InputError("a chunk's times must rise from zero, by a millisecond at least")
        for name, rows in self.rows.items():
            require_choice("target", name, QUANTITIES)
            size, largest = QUANTITIES[name]
            if name.endswith("position_m") and self.frame != g1.ODOM_FRAME:
                largest = _FURTHEST_FROM_BODY_M
            if np.abs(finite_array(name, rows, (len(times_s), size))).max() > largest:
                raise InputError(f"{name} is beyond {largest:.3g}; is it in other units?")
            if name.endswith("quat_wxyz") and (np.linalg.norm(rows, axis=1) < 0.5).any():
                raise InputError(f"{name} is not a rotation")
        for side in g1.SIDES:
            for first, second in _RIVALS:
                if f"{side}_{first}" in self.rows and f"{side}_{second}" in self.rows:
                    raise InputError(f"give either {side}_{first} or {side}_{second}, not both")

    @classmethod
    def of(
        cls, targets: Sequence[Targets], period_s: float = 0.0, start_ns: int = 0
    ) -> "TargetChunk":
        """Targets that follow one another evenly. All must give the same things."""
        if not 0 < len(targets) <= MAX_CHUNK_ROWS:
            raise InputError(f"a chunk has from 1 to {MAX_CHUNK_ROWS} targets")
        if not all(isinstance(each, Targets) for each in targets):
            raise InputError("stream takes an mpact.Targets, or a list of them")
        given = [each.quantities() for each in targets]
        frame, names = targets[0].frame, given[0].keys()
        if any(each.frame != frame for each in targets) or any(g.keys() != names for g in given):
            raise InputError("all targets of a chunk must give the same things, in the same frame")
        rows = {name: np.array([each[name] for each in given]) for name in names}
        return cls(rows, frame, period_s * np.arange(len(targets), dtype=float), start_ns)


class PauseWatch:
    """Tells whether a sender has paused. One that sends chunks is not silent while they last."""

    def __init__(self) -> None:
        self._heard_s = self._due_s = -math.inf

    def hear(self, chunk: TargetChunk, now_s: float) -> None:
        """Note targets that arrive now, by the robot's clock."""
        ends_s = (chunk.start_ns / 1e9 or now_s) + float(chunk.times_s[-1])
        self._heard_s, self._due_s = now_s, min(max(ends_s, now_s), now_s + MAX_CHUNK_S)

    def has_paused(self, now_s: float) -> bool:
        """A clock that has begun again counts as a pause too."""
        return not self._heard_s <= now_s < self._due_s + SILENCE_S
