"""From a tracker's world and wrist axes into the level frame at the head."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.embodiment import as_right_hand
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_core.rotations import heading_quat, matrix_from_quat, quat_from_matrix
from mpact_data.hands.recording import MAX_APERTURE_M, MAX_REACH_M


def axes(x_axis: str, z_axis: str) -> Floats:
    """The rotation whose x and z are the named axes, such as "-y": it renames a frame's axes."""
    x, z = (
        np.eye(3)["xyz".index(name[-1])] * (-1 if name[0] == "-" else 1)
        for name in (x_axis, z_axis)
    )
    return np.column_stack([x, np.cross(z, x), z])


@dataclass(frozen=True)
class Poses:
    """A body over time, in a world with z up. NaN marks the frames in which it was lost."""

    position_m: Floats
    rotation: Floats

    @classmethod
    def of_matrices(cls, what: str, world_from_body: Floats, tracked: Flags) -> "Poses":
        """From 4 x 4 matrices, which must be rigid wherever they are tracked."""
        matrices = np.where(tracked[:, None, None], world_from_body, np.nan)
        rotation = matrices[:, :3, :3]
        off = np.abs(rotation @ np.swapaxes(rotation, 1, 2) - np.eye(3)).max((1, 2)) > 0.05
        if off.any():
            raise InputError(f"the {what} of frame {off.argmax() + 1} is not a rigid pose")
        return cls(matrices[:, :3, 3], rotation)

    @classmethod
    def of_quaternions(cls, what: str, position_m: Floats, quat_wxyz: Floats) -> "Poses":
        """From positions and quaternions, which must have length 1, or 0 where they are lost."""
        length = np.linalg.norm(quat_wxyz, axis=1, keepdims=True)
        # Trackers write zeros for a pose that they have lost.
        off = (np.abs(length - 1) > 0.05) & (length > 0)
        if off.any():
            raise InputError(
                f"the {what} quaternion of frame {off.argmax() + 1} has length "
                f"{length[off][0]:.3g}, not 1"
            )
        return cls(position_m, matrix_from_quat(np.where(length > 0, quat_wxyz, np.nan)))

    def with_axes(self, body_axes: Floats) -> "Poses":
        """The same poses with the body's axes renamed, by a rotation from `axes`."""
        return Poses(self.position_m, self.rotation @ body_axes)


def level_frame(head: Poses, steady_frames: float = 0.0) -> Poses:
    """The head's position and heading, without the nods that would read as sweeps of both hands.

    Glances would too. They are smoothed away over about `steady_frames` either side.
    """
    quat_wxyz = heading_quat(quat_from_matrix(head.rotation))
    w, _, _, z = quat_wxyz.T
    # As a direction, the heading has no wrap to smooth across.
    values = np.column_stack([head.position_m, w * w - z * z, 2 * w * z])
    seen = np.isfinite(values).all(axis=1, keepdims=True)
    if steady_frames:
        total, weight = (
            gaussian_filter1d(np.where(seen, part, 0.0), steady_frames, axis=0, mode="reflect")
            for part in (values, 1.0)
        )
        values = total / np.where(weight > 0.1, weight, np.nan)
    half_rad = np.arctan2(values[:, 4], values[:, 3]) / 2
    turn_wxyz = np.column_stack([np.cos(half_rad), 0 * half_rad, 0 * half_rad, np.sin(half_rad)])
    return Poses(values[:, :3], matrix_from_quat(turn_wxyz))


def shared_hand(level: Poses, wrist: Poses, aperture_m: Floats, side: g1.Side) -> HandState:
    """A wrist in the level frame, as a right hand, with impossible frames marked as lost."""
    level_from_world = np.swapaxes(level.rotation, 1, 2)
    position_m = np.einsum("tij,tj->ti", level_from_world, wrist.position_m - level.position_m)
    position_m[_glitches(np.linalg.norm(position_m, axis=1), MAX_REACH_M)] = np.nan
    aperture_m = np.where(_glitches(np.abs(aperture_m), MAX_APERTURE_M), np.nan, aperture_m)
    hand = HandState(position_m, level_from_world @ wrist.rotation, aperture_m[:, None])
    return as_right_hand(hand, side)


def _glitches(lengths_m: Floats, most_m: float) -> Flags:
    """A few impossible lengths are lost tracking. Many are a wrong unit, and must be refused."""
    beyond = lengths_m > most_m
    glitches: Flags = beyond & (beyond.sum() <= 0.05 * np.isfinite(lengths_m).sum())
    return glitches
