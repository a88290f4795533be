"""A hand's state and the net effect of a motion on it, over any leading dimensions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mpact_core import g1
from mpact_core.arrays import Floats, finite_array
from mpact_core.errors import InputError
from mpact_core.rotations import first_two_columns, matrix_from_rotvec, rotvec_from_matrix

# Parts of an effect vector.
TRANSLATION = slice(0, 3)  # metres, in the axes of the state's frame
ROTATION = slice(3, 6)  # a rotation vector in radians, in the wrist's own axes at the start
APERTURE = slice(6, 7)  # metres
EFFECT_SIZE = 7
STATE_SIZE = 10
PINCH_IN_WRIST_M = np.array([0.127, 0.072, 0.0])  # between the right Dex3's fingertips
MAX_APERTURE_M = 0.2  # beyond what a hand can open or squeeze; more is a mistake of units
# Those in which a hand's goal may be given.
GOAL_FRAMES = (
    g1.ODOM_FRAME, g1.PELVIS_FRAME, g1.TORSO_FRAME, g1.CAMERA_FRAME, g1.CAMERA_OPTICAL_FRAME,
)  # fmt: skip

_GRIP_SQUEEZE_M = 0.03


@dataclass(frozen=True)
class HandState:
    """A wrist pose (x towards the fingers, z on the thumb side) and the thumb-to-index distance."""

    position_m: Floats  # (..., 3)
    rotation: Floats  # (..., 3, 3)
    aperture_m: (
        Floats  # (..., 1); below zero where the tips squeeze past each other; NaN if unknown
    )

    def __getitem__(self, index: Any) -> "HandState":
        return HandState(self.position_m[index], self.rotation[index], self.aperture_m[index])

    def __len__(self) -> int:
        return len(self.position_m)

    def vector(self) -> Floats:
        """(..., 10): the position, the rotation's first two columns, and the aperture."""
        parts = [self.position_m, first_two_columns(self.rotation), self.aperture_m]
        return np.concatenate(parts, axis=-1)

    @classmethod
    def from_vector(cls, vector: Floats) -> "HandState":
        """The inverse of `vector`."""
        x_axis, y_axis = vector[..., 3:6], vector[..., 6:9]
        rotation = np.stack([x_axis, y_axis, np.cross(x_axis, y_axis)], axis=-1)
        return cls(vector[..., :3], rotation, vector[..., 9:])

    def effect_to(self, end: "HandState") -> Floats:
        """(..., 7): the change that takes this state to `end`."""
        turn = rotvec_from_matrix(np.swapaxes(self.rotation, -1, -2) @ end.rotation)
        parts = [end.position_m - self.position_m, turn, end.aperture_m - self.aperture_m]
        return np.concatenate(parts, axis=-1)

    def after(self, effect: Floats) -> "HandState":
        """The state that an effect leads to."""
        return HandState(
            self.position_m + effect[..., TRANSLATION],
            self.rotation @ matrix_from_rotvec(effect[..., ROTATION]),
            self.aperture_m + effect[..., APERTURE],
        )


def checked_rotation(rotation: ArrayLike) -> Floats:
    """A 3 x 3 rotation matrix as an array, or an InputError if it is none."""
    matrix = finite_array("rotation", rotation, (3, 3))
    if np.abs(matrix).max() > 2 or not (
        np.abs(matrix @ matrix.T - np.eye(3)).max() < 1e-3 and np.linalg.det(matrix) > 0
    ):
        raise InputError("rotation is not a rotation matrix")
    return matrix


def pinch_point_m(hand: HandState, side: g1.Side) -> Floats:
    """The point between a hand's fingertips, in the frame of its wrist's pose."""
    in_wrist_m = PINCH_IN_WRIST_M if side == "right" else PINCH_IN_WRIST_M * [1, -1, 1]
    point_m: Floats = hand.position_m + hand.rotation @ in_wrist_m
    return point_m


@dataclass(frozen=True)
class FeltHand:
    """A hand as its robot measures it, in the torso's frame."""

    measured: HandState
    squeeze_m: float  # how much further the fingers were told to close than they did

    @property
    def is_gripping(self) -> bool:
        """Whether something keeps the fingers from closing as far as they were told."""
        return self.squeeze_m > _GRIP_SQUEEZE_M


@dataclass(frozen=True)
class HandGoal:
    """Where to move a hand. A NaN aperture leaves the fingers as they are."""

    side: g1.Side
    hand: HandState
    frame: str = g1.TORSO_FRAME
    # Add position and aperture to where the hand was last sent, and turn about its own axes.
    relative: bool = False
    duration_s: float = 0.0  # at least; speed limits may make it longer

    @classmethod
    def from_effect(cls, side: g1.Side, effect: Floats) -> "HandGoal":
        """The goal that changes a hand by an effect, from where it was last sent."""
        change = HandState(np.zeros(3), np.eye(3), np.zeros(1)).after(effect)
        return cls(side, change, relative=True)
