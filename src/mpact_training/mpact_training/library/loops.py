"""From motion to loops of skills."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.motion import QUAT, RATE_HZ
from mpact_core.rotations import heading_quat, matrix_from_quat
from mpact_core.whole_body import whole_body
from mpact_data.motions.signals import smoothstep
from mpact_policy.model import TrackerModel
from mpact_policy.observation import WINDOW_FRAMES, open_loop_frames
from mpact_policy.skills.library import Loop

_LOOP_TICKS = (2 * RATE_HZ, 4 * RATE_HZ)
_SEAM_TICKS = 20
_LIVELY_SHARE = 0.9  # of the take's median pace; the best seam is otherwise in a stretch of rest


def encode(model: TrackerModel, qpos: Floats) -> Floats:
    """Open-loop skills for all frames but the last window."""
    starts = range(len(qpos) - WINDOW_FRAMES)
    return model.skills(
        np.array([open_loop_frames(qpos[t : t + WINDOW_FRAMES + 1]) for t in starts])
    )


def loop_of_period(model: TrackerModel, name: str, qpos: Floats, *, is_gait: bool) -> Loop:
    """`qpos` is exactly one period, and a window more."""
    skills = encode(model, qpos)
    steps_m = np.vecmat(
        np.diff(qpos[:, :3], axis=0), matrix_from_quat(heading_quat(qpos[:-1, QUAT]))
    )
    travel_m_s = steps_m[: len(skills), :2].mean(axis=0) / g1.TICK_S
    return Loop(name, skills, _foot_heights_m(qpos)[: len(skills)], is_gait, travel_m_s)


def loops_of_take(model: TrackerModel, name: str, qpos: Floats) -> Iterator[Loop]:
    """Lively stretches whose ends meet, best first, with the seam faded over."""
    skills, feet_m = encode(model, qpos), _foot_heights_m(qpos)
    usable = len(skills) - _SEAM_TICKS
    gaps = sum(
        cdist(skills[t : usable + t], skills[t : usable + t])
        for t in (0, _SEAM_TICKS // 2, _SEAM_TICKS)
    )
    pace = np.linalg.norm(np.diff(skills, axis=0), axis=1)
    covered = np.concatenate([[0], pace.cumsum()])[:usable]
    starts, ends = np.indices((usable, usable))
    ticks = ends - starts
    is_lively = covered[ends] - covered[starts] > _LIVELY_SHARE * np.median(pace) * ticks
    cost = np.where(is_lively & (ticks >= _LOOP_TICKS[0]) & (ticks <= _LOOP_TICKS[1]), gaps, np.inf)
    while np.isfinite(cost.min()):
        start, end = np.unravel_index(cost.argmin(), cost.shape)
        cost[max(0, start - RATE_HZ) : start + RATE_HZ] = np.inf
        loop, share = skills[start:end].copy(), smoothstep(np.linspace(0, 1, _SEAM_TICKS))[:, None]
        loop[:_SEAM_TICKS] = (
            share * loop[:_SEAM_TICKS] + (1 - share) * skills[end : end + _SEAM_TICKS]
        )
        yield Loop(name, loop, feet_m[start:end], False, np.zeros(2))


def _foot_heights_m(qpos: Floats) -> Floats:
    corners_m = whole_body().sole_corners_m(qpos).reshape(len(qpos), 2, -1, 3)
    heights_m: Floats = corners_m[..., 2].min(axis=2).clip(0)
    return heights_m
