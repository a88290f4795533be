"""Signals over the frames of a clip."""

import numpy as np
from numpy.typing import ArrayLike

from mpact_core.arrays import Flags, Floats
from mpact_core.motion import RATE_HZ
from mpact_core.paths import minimum_jerk
from mpact_core.rotations import matrix_from_rotvec

Range = tuple[float, float]


def ticks(rng: np.random.Generator, seconds: Range) -> int:
    """A random number of ticks, at least one, for a time in this range."""
    return max(1, round(rng.uniform(*seconds) * RATE_HZ))


def glide(start: Floats, end: Floats, frames: int) -> Floats:
    """The frames after `start`, up to `end`."""
    return start + minimum_jerk(frames)[1:, None] * (end - start)


def wander(
    rng: np.random.Generator, frames: int, low: ArrayLike, high: ArrayLike, move_s: Range
) -> Floats:
    """(frames, channels): glides from one random point of a box to the next."""
    box = np.atleast_1d(np.asarray(low, float)), np.asarray(high, float)
    path: list[Floats] = [rng.uniform(*box)[None]]
    while sum(map(len, path)) < frames:
        path.append(glide(path[-1][-1], rng.uniform(*box), ticks(rng, move_s)))
    return np.concatenate(path)[:frames]


def smoothstep(share: Floats) -> Floats:
    """From 0 to 1 as the share goes from 0 to 1, with no speed at either end."""
    share = share.clip(0, 1)
    return share**2 * (3 - 2 * share)


def about(axis: int, angle_rad: Floats) -> Floats:
    """(frames, 3, 3): rotations about x, y or z."""
    return matrix_from_rotvec(angle_rad[:, None] * np.eye(3)[axis])


def stretches(flags: Flags) -> list[tuple[int, int]]:
    """The start and the stop, as of a slice, of every run of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
