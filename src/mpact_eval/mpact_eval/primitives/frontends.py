"""The ways of cutting a track that SkillSeg is compared with."""

from itertools import pairwise

import numpy as np
from scipy.signal import find_peaks

from mpact_core.hand import HandState
from mpact_data.hands.segmentation import motion_features

_WINDOW_FRAMES = 19  # the paper's
_MINIMA_APART_FRAMES = 10  # gives about SkillSeg's rate


def fixed_windows(track: HandState) -> list[tuple[int, int]]:
    """Cut a track at even intervals, and keep the pieces that move."""
    return _moving(track, list(range(_WINDOW_FRAMES, len(track) - 1, _WINDOW_FRAMES)))


def speed_minima(track: HandState) -> list[tuple[int, int]]:
    """Cut a track where the wrist is slowest, and keep the pieces that move."""
    speed = np.linalg.norm(motion_features(track)[0][:, :3], axis=1)
    return _moving(track, find_peaks(-speed, distance=_MINIMA_APART_FRAMES)[0].tolist())


def _moving(track: HandState, cuts: list[int]) -> list[tuple[int, int]]:
    """Like SkillSeg, these leave out what lies wholly under the motion gate."""
    gate = motion_features(track)[1]
    return [(a, b) for a, b in pairwise([0, *cuts, len(track) - 1]) if gate[a:b].any()]
