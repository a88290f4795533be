"""New, lively motion cut together from recordings.

Recorded runs last a second or two, and dances rest between their hard moves. Here each piece goes
on with another that begins in a like pose at a like speed, and the whole is sped up and bent.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_core.errors import InputError
from mpact_core.motion import JOINTS, QUAT, RATE_HZ, MotionClip, resampled
from mpact_data.motions.cleaning import grounded
from mpact_data.motions.signals import smoothstep, ticks, wander

# A row says what the body does in a frame, wherever it is and whichever way it faces.
_VELOCITY, _TURN_RATE, _HEIGHT, _TILT, _JOINTS = slice(0, 2), 2, 3, slice(4, 6), slice(6, None)
_PIECE_S = (0.7, 3.0)
_SHORTEST_PIECE_TICKS = 25
_BLEND_TICKS = 14
_CANDIDATES = 3000
_SPEED_UP = (0.9, 1.3)
_STRIDE_SCALE = (0.9, 1.12)  # retargeted motion slides its feet by about as much
_FASTEST_M_S = 4.0
_EXTRA_TURN_RAD_S = 0.9


class Splicer:
    """Draws clips from the livelier stretches of some recordings."""

    def __init__(self, clips: Sequence[MotionClip]) -> None:
        clips = [clip for clip in clips if len(clip) > 2 * _SHORTEST_PIECE_TICKS]
        if not clips:
            raise InputError(
                "spliced motion needs recordings of over a second; name them in --over"
            )
        rows = [_rows(clip) for clip in (*clips, *(clip.mirrored() for clip in clips))]
        self._rows = np.concatenate(rows)
        self._ticks_left = np.concatenate([np.arange(len(part))[::-1] for part in rows])
        self._likeness = np.concatenate([_likeness(part) for part in rows])
        appeal = np.concatenate([_liveliness(part) for part in rows]) ** 3 + 1e-9
        appeal[self._ticks_left < _SHORTEST_PIECE_TICKS] = 0
        self._cumulative_appeal = appeal.cumsum() / appeal.sum()

    def draw(self, rng: np.random.Generator, frames: int) -> Floats:
        """The qpos of a new clip."""
        speed_up = rng.uniform(*_SPEED_UP)
        rows = self._pieces_joined(rng, round(frames * _SPEED_UP[1]) + 2)
        speed_m_s = np.hypot(*rows[:, _VELOCITY].T)
        speed_up = min(speed_up, max(_SPEED_UP[0], _FASTEST_M_S / (speed_m_s.max() + 1e-9)))
        rows[:, _VELOCITY] *= rng.uniform(*_STRIDE_SCALE)
        bend_rad_s = rng.uniform(0, _EXTRA_TURN_RAD_S) * wander(rng, len(rows), -1, 1, (0.5, 2.0))
        rows[:, _TURN_RATE] += bend_rad_s[:, 0] * smoothstep(gaussian_filter1d(speed_m_s, 10))
        return grounded(resampled(_qpos(rows), RATE_HZ * speed_up)[:frames])[0]

    def _pieces_joined(self, rng: np.random.Generator, frames: int) -> Floats:
        pieces: list[Floats] = []
        start, gap = self._lively_frames(rng, 1)[0], np.zeros(self._rows.shape[1])
        while sum(map(len, pieces)) < frames:
            length = min(ticks(rng, _PIECE_S), self._ticks_left[start] - 2)
            fading = 1 - smoothstep(np.arange(length) / _BLEND_TICKS)
            pieces.append(self._rows[start : start + length] + np.outer(fading, gap))
            stop = start + length
            candidates = self._lively_frames(rng, _CANDIDATES)
            distance = np.linalg.norm(self._likeness[candidates] - self._likeness[stop], axis=1)
            distance[np.abs(candidates - stop) < RATE_HZ] = np.inf  # or it would just play on
            start = candidates[distance.argmin()]
            gap = self._rows[stop] - self._rows[start]
        return np.concatenate(pieces)[:frames]

    def _lively_frames(self, rng: np.random.Generator, count: int) -> Ints:
        frames: Ints = self._cumulative_appeal.searchsorted(rng.random(count))
        return frames


def _rows(clip: MotionClip) -> Floats:
    quat_wxyz = clip.qpos[:, QUAT]
    heading_rad = np.unwrap(2 * np.arctan2(quat_wxyz[:, 3], quat_wxyz[:, 0]))
    to_own_axes = Rotation.from_euler("z", -heading_rad[:, None])
    tilt_rad = (to_own_axes * Rotation.from_quat(quat_wxyz, scalar_first=True)).as_rotvec()
    return np.column_stack(
        [
            to_own_axes.apply(clip.qvel()[:, :3])[:, :2],
            np.gradient(heading_rad, g1.TICK_S),
            clip.qpos[:, 2],
            tilt_rad[:, :2],
            clip.qpos[:, JOINTS],
        ]
    )


def _qpos(rows: Floats) -> Floats:
    """The inverse of `_rows`, from the origin."""

    def integral(rate: Floats) -> Floats:
        total: Floats = (rate.cumsum(axis=0) - rate / 2) * g1.TICK_S
        return total

    facing = Rotation.from_euler("z", integral(rows[:, _TURN_RATE])[:, None])
    velocity, tilt_rad = (np.pad(rows[:, part], ((0, 0), (0, 1))) for part in (_VELOCITY, _TILT))
    return np.column_stack(
        [
            integral(facing.apply(velocity))[:, :2],
            rows[:, _HEIGHT],
            (facing * Rotation.from_rotvec(tilt_rad)).as_quat(scalar_first=True),
            rows[:, _JOINTS],
        ]
    )


def _likeness(rows: Floats) -> Floats:
    """What must agree at a cut, each part scaled by how much a jump in it would matter."""
    rate = np.gradient(rows, g1.TICK_S, axis=0)
    return np.column_stack(
        [
            1.5 * rows[:, _VELOCITY],
            0.3 * rows[:, _TURN_RATE],
            10 * rows[:, _HEIGHT],
            1.5 * rate[:, _HEIGHT],
            2 * rows[:, _TILT],
            1.5 * rows[:, _JOINTS][:, g1.LEGS],
            0.12 * rate[:, _JOINTS][:, g1.LEGS],
            0.2 * rows[:, _JOINTS][:, g1.LEGS.stop :],
        ]
    )


def _liveliness(rows: Floats) -> Floats:
    """Of the second that follows each frame: about 1 in a walk, and 3 in a run."""
    rate = np.gradient(rows, g1.TICK_S, axis=0)
    now = (
        0.4 * np.hypot(*rows[:, _VELOCITY].T)
        + 0.25 * np.abs(rows[:, _TURN_RATE])
        + 2.0 * np.abs(rate[:, _HEIGHT])
        + 0.35 * np.abs(rate[:, _JOINTS][:, g1.LEGS]).mean(axis=1)
    )
    soon = np.minimum(np.arange(len(now)) + RATE_HZ // 2, len(now) - 1)
    liveliness: Floats = gaussian_filter1d(now, RATE_HZ / 4)[soon]
    return liveliness
