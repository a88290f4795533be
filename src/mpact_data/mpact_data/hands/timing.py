"""Frames at any times, with gaps, brought onto a regular grid."""

import numpy as np

from mpact_core.arrays import Floats, Ints
from mpact_core.errors import InputError
from mpact_core.hand import APERTURE, HandState
from mpact_data.limits import MAX_RECORDING_S, require_timing

MAX_GAP_S = 0.3  # about half a primitive, so a bridge never stands in for a whole one
_SAME_TIME_S = 1e-4
_MAX_REPEATED = 0.1


def regular_times_s(frames: int, fps: float) -> Floats:
    """The times of frames at a steady rate, which must be a plausible one."""
    require_timing(frames, fps)
    return np.arange(frames) / fps


def require_times(times_s: Floats) -> None:
    """Refuse times that are missing, run backwards or cannot be seconds."""
    if len(times_s) < 2:
        raise InputError("it holds fewer than two frames")
    if not np.isfinite(times_s).all():
        raise InputError(f"frame {np.isfinite(times_s).argmin() + 1} has no time; remove it")
    steps_s = np.diff(times_s)
    if (steps_s < 0).any():
        raise InputError(f"its time runs backwards at frame {(steps_s < 0).argmax() + 2}")
    if np.mean(steps_s == 0) > _MAX_REPEATED:
        raise InputError("many frames have the same time; save the times with more digits")
    if np.ptp(times_s) > MAX_RECORDING_S or rate_hz(times_s) < 1:
        raise InputError(
            f"it lasts {np.ptp(times_s):.6g} s at {rate_hz(times_s):g} fps; times must be seconds, "
            f"with 1 fps or more, and a recording may last {MAX_RECORDING_S // 3600} hours"
        )
    require_timing(len(times_s), rate_hz(times_s))


def rate_hz(times_s: Floats) -> float:
    """The usual rate, which dropped frames and pauses do not lower."""
    return float(f"{1 / np.median(np.diff(times_s)):.5g}")


def grid_s(times_s: Floats, fps: float) -> Floats:
    """Even times at this rate, from the first of `times_s` to no later than the last."""
    frames = int((times_s[-1] - times_s[0] + _SAME_TIME_S) * fps) + 1
    grid: Floats = times_s[0] + np.arange(frames) / fps
    return grid


def nearest_frames(times_s: Floats, wanted_s: Floats) -> Ints:
    """For each wanted time, the frame that is nearest to it."""
    return np.rint(np.interp(wanted_s, times_s, np.arange(len(times_s)))).astype(np.int64)


def tracked_frames(hand: HandState) -> Ints:
    """The frames in which the wrist was not lost."""
    return np.flatnonzero(np.isfinite(hand.position_m.sum(1) + hand.rotation.sum((1, 2))))


def unbroken_runs(times_s: Floats, hand: HandState) -> list[slice]:
    """The frames of each stretch in which the hand is never lost for longer than is bridged."""
    frames = tracked_frames(hand)
    breaks = np.flatnonzero(np.diff(times_s[frames]) > _longest_s(times_s)) + 1
    return [slice(run[0], run[-1] + 1) for run in np.split(frames, breaks)]


def resampled(
    times_s: Floats, hand: HandState, wanted_s: Floats, *, bridge_all: bool = False
) -> HandState:
    """Straight lines and shortest turns between tracked frames, held beyond the ends."""
    frames = tracked_frames(hand)
    place = np.interp(wanted_s, times_s[frames], np.arange(len(frames)))
    before = place.astype(np.int64)
    start, end = hand[frames[before]], hand[frames[np.minimum(before + 1, len(frames) - 1)]]
    effect = start.effect_to(end)
    effect[:, APERTURE] = 0
    wrist = start.after(effect * (place - before)[:, None])
    longest_s = np.inf if bridge_all else _longest_s(times_s)
    aperture_m = _bridged(times_s, hand.aperture_m[:, 0], wanted_s, longest_s)
    return HandState(wrist.position_m, wrist.rotation, aperture_m[:, None])


def _longest_s(times_s: Floats) -> float:
    return max(MAX_GAP_S, 1.5 * float(np.median(np.diff(times_s)))) + _SAME_TIME_S


def _bridged(times_s: Floats, values: Floats, wanted_s: Floats, longest_s: float) -> Floats:
    """Fingers are lost more often than wrists, so their gaps are judged apart."""
    known_s, known = times_s[np.isfinite(values)], values[np.isfinite(values)]
    if not len(known):
        return np.full(len(wanted_s), np.nan)
    edges_s = np.concatenate([times_s[:1], known_s, times_s[-1:]])
    before_s = edges_s[np.searchsorted(known_s, wanted_s + _SAME_TIME_S)]
    after_s = edges_s[np.searchsorted(known_s, wanted_s - _SAME_TIME_S) + 1]
    return np.where(after_s - before_s > longest_s, np.nan, np.interp(wanted_s, known_s, known))
