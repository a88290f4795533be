"""Cutting a hand track into segments with a trained SkillSeg (M-PACT, section 3.3)."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_closing, gaussian_filter1d

from mpact_core.arrays import Flags, Floats
from mpact_core.bundle import OnnxGraph
from mpact_core.hand import HandState
from mpact_data.hands.recording import RATE_HZ

FEATURE_SIZE = 12
MIN_GAP_FRAMES = 8  # the paper's K

_SMOOTHING_FRAMES = 1.0
_HAND_LENGTH_M = 0.1  # turns a rate of rotation into a speed
_REST_FRAMES = 4
_GATE_SHARE, _GATE_RANGE_M_S = 0.1, (0.015, 0.05)  # an idle teleoperated hand jitters at 0.01
_TAIL_FRAMES = 4  # the slow ends of a movement lie under the gate, but belong to it


def motion_features(track: HandState) -> tuple[Floats, Flags]:
    """(frames, 12) smoothed kinematics, and the motion gate.

    Rates count in units of the track's own brisk speed, so slow teleoperation is cut and gated
    like quick human motion.
    """
    state = track.vector()
    # Fingers that were lost must not seem to snap shut.
    known = np.flatnonzero(np.isfinite(state[:, 9]))
    state[:, 9] = np.interp(np.arange(len(state)), known, state[known, 9]) if len(known) else 0
    smooth = gaussian_filter1d(state, _SMOOTHING_FRAMES, axis=0, mode="nearest")
    rates = np.gradient(smooth, axis=0) * RATE_HZ
    rates[:, 3:9] *= _HAND_LENGTH_M
    activity_m_s = np.linalg.norm(rates, axis=1)
    brisk_m_s = max(np.quantile(activity_m_s, 0.95), _GATE_RANGE_M_S[1])
    gate = activity_m_s > np.clip(_GATE_SHARE * brisk_m_s, *_GATE_RANGE_M_S)
    speed_m_s = np.linalg.norm(rates[:, :3], axis=1)
    aperture = smooth[:, 9] / _HAND_LENGTH_M
    return np.column_stack([rates / brisk_m_s, speed_m_s / brisk_m_s, aperture]), gate


def segment(track: HandState, segmenter: OnnxGraph) -> list[tuple[int, int]]:
    """First and last frames.

    Neighbours within a movement share a frame, so their effects add up.
    """
    features, gate = motion_features(track)
    return boundaries(segmenter(features=features[None])[0][0], gate)


def boundaries(increments: Floats, gate: Flags) -> list[tuple[int, int]]:
    """Cut at integer crossings of the summed increments, and at every rest.

    The paper cuts at crossings alone. A segment could then span a pause and a reversal, and its net
    effect would miss the point where the hand made contact.
    """
    moving = binary_closing(np.pad(gate, _REST_FRAMES), np.ones(_REST_FRAMES))
    edges = np.flatnonzero(np.diff(moving)).reshape(-1, 2) + 1 - _REST_FRAMES
    limits = [0, *((edges[:-1, 1] + edges[1:, 0]) // 2), len(gate)]
    segments: list[tuple[int, int]] = []
    for (start, stop), (earliest, limit) in zip(edges.tolist(), pairwise(limits), strict=False):
        score = np.cumsum(increments[start:stop] * gate[start:stop])
        cuts = [max(start - _TAIL_FRAMES, earliest)]
        for crossing in (start + 1 + np.flatnonzero(np.diff(score.astype(int)))).tolist():
            if cuts[-1] + MIN_GAP_FRAMES <= crossing <= stop - MIN_GAP_FRAMES:
                cuts.append(crossing)
        cuts.append(min(stop + _TAIL_FRAMES, limit - 1))
        segments += pairwise(map(int, cuts))
    return segments
