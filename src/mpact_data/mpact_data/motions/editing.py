"""Changes to a clip: choosing and trimming it, moving it, mending its glitches, slowing it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.errors import InputError
from mpact_core.motion import JOINTS, POSITION, QUAT, RATE_HZ, MotionClip, placed
from mpact_data.motions.cleaning import FASTEST_JOINT_RAD_S

# Twice what a sprinter or a spinning dancer does, so that only a fault of the file exceeds them.
_JUMP_M_S, _JUMP_RAD_S = 15.0, 45.0
_LONGEST_GLITCH_S = 0.1
_MOST_GLITCHES = 0.1  # as a share of the steps; more are a wrong rate, and not glitches
_EASED_SHARE = 0.6  # of its limit, which is how fast a joint crosses a spike
_NAMES_SHOWN = 8


@dataclass(frozen=True)
class Change:
    """Something that was done to a stretch of a clip. Times are those of the clip as it came."""

    clip: str
    from_s: float
    to_s: float
    what: str

    def __str__(self) -> str:
        since = "at" if self.from_s == self.to_s else f"{self.from_s:.2f} to"
        return f"{self.clip}, {since} {self.to_s:.2f} s: {self.what}"


def chosen(clips: Sequence[MotionClip], pattern: str | None) -> list[MotionClip]:
    """The clip of this name, or else those whose names match it as a pattern such as 'cmu/16_*'."""
    if pattern is None:
        return list(clips)
    matching = [clip for clip in clips if clip.name == pattern]
    matching = matching or [clip for clip in clips if fnmatchcase(clip.name, pattern)]
    if not matching:
        raise InputError(f"no clip is named {pattern!r}; there are: {listed_names(clips)}")
    return matching


def listed_names(clips: Sequence[MotionClip]) -> str:
    """The first few names, with their lengths, for a message."""
    names = [f"{clip.name} ({clip.duration_s:.1f} s)" for clip in clips[:_NAMES_SHOWN]]
    if len(clips) > _NAMES_SHOWN:
        names.append(f"and {len(clips) - _NAMES_SHOWN} more")
    return ", ".join(names)


def trimmed(clip: MotionClip, start_s: float = 0.0, end_s: float | None = None) -> MotionClip:
    """The part of a clip between two times. An end beyond the clip's is the clip's."""
    last_s = clip.duration_s if end_s is None else min(end_s, clip.duration_s)
    if not 0 <= start_s <= last_s - g1.TICK_S:
        span = "on" if end_s is None else f"to {end_s:g} s"
        raise InputError(
            f"{clip.name} lasts {clip.duration_s:.2f} s, and has nothing from {start_s:g} s {span}"
        )
    return replace(clip, qpos=clip.qpos[round(start_s * RATE_HZ) : round(last_s * RATE_HZ) + 1])


def between(before: Floats, after: Floats, frames: int) -> Floats:
    """Frames in a straight line between two frames, without those two."""
    after = after.copy()
    after[QUAT] *= np.copysign(1.0, after[QUAT] @ before[QUAT])
    qpos = np.linspace(before, after, frames + 2)[1:-1]
    qpos[:, QUAT] /= np.linalg.norm(qpos[:, QUAT], axis=1, keepdims=True)
    return qpos


def without_jumps(name: str, qpos: Floats, fps: float) -> tuple[Floats, list[Change]]:
    """Frames at any rate without the places where the robot teleports, and what was done.

    Stray frames at either end, such as a rest pose, are cut. Those in the middle are bridged.
    Where the robot stays in its new place, the rest of the clip is moved back.
    """
    speed_m_s, turn_rad_s = _root_speeds(qpos, fps)
    joint_rad_s = np.abs(np.diff(qpos[:, JOINTS], axis=0)).max(axis=1) * fps
    is_jump = (speed_m_s > _JUMP_M_S) | (turn_rad_s > _JUMP_RAD_S)
    if len(is_jump) > 10:
        for end, nearby in ((0, joint_rad_s[1:6]), (-1, joint_rad_s[-6:-1])):
            is_jump[end] |= joint_rad_s[end] > max(FASTEST_JOINT_RAD_S, 5 * nearby.max())
    edges = [0, *(np.flatnonzero(is_jump) + 1).tolist(), len(qpos)]
    sound = [(a, b) for a, b in pairwise(edges) if b - a > max(1, _LONGEST_GLITCH_S * fps)]
    if not is_jump.any() or is_jump.mean() > _MOST_GLITCHES or not sound:
        return qpos, []

    def change(first: int, last: int, action: str) -> Change:
        steps = slice(first, last)
        what = f"a joint jumps at {joint_rad_s[steps].max():.0f} rad/s"
        if speed_m_s[steps].max() > _JUMP_M_S:
            what = f"the pelvis jumps at {speed_m_s[steps].max():.0f} m/s"
        elif turn_rad_s[steps].max() > _JUMP_RAD_S:
            what = f"the pelvis turns at {turn_rad_s[steps].max():.0f} rad/s"
        return Change(name, first / fps, last / fps, f"{action} a glitch, in which {what}")

    qpos, start, stop = qpos.copy(), sound[0][0], sound[-1][1]
    changes = [change(0, start, "cut")] if start else []
    for (_, gap_start), (gap_stop, _) in pairwise(sound):
        before, frames = qpos[gap_start - 1], gap_stop - gap_start
        across_m_s, across_rad_s = _root_speeds(np.array([before, qpos[gap_stop]]), fps)
        if across_m_s[0] > _JUMP_M_S * (frames + 1) or across_rad_s[0] > _JUMP_RAD_S * (frames + 1):
            qpos[gap_stop:] = placed(qpos[gap_stop:], qpos[gap_stop], before)
        qpos[gap_start:gap_stop] = between(before, qpos[gap_stop], frames)
        changes.append(change(gap_start - 1, gap_stop, "bridged"))
    if stop < len(qpos):
        changes.append(change(stop - 1, len(qpos) - 1, "cut"))
    return qpos[start:stop], changes


def without_spikes(joint_rad: Floats, fastest_rad_s: ArrayLike) -> tuple[Floats, Flags]:
    """50 Hz joint angles in which no joint is faster than given, and the frames that changed.

    Each joint is changed alone: it crosses a spike or a step in a straight line, which is made as
    long as it needs to be.
    """
    eased_rad, last = joint_rad.copy(), len(joint_rad) - 1
    limits_rad = np.broadcast_to(fastest_rad_s, joint_rad.shape[1]) * g1.TICK_S
    for angle_rad, limit_rad in zip(eased_rad.T, limits_rad, strict=True):
        for step in np.flatnonzero(np.abs(np.diff(angle_rad)) > limit_rad).tolist():
            if abs(angle_rad[step + 1] - angle_rad[step]) <= limit_rad:
                continue  # the line across an earlier step has mended it
            for reach in range(1, last + 1):
                start, end = max(0, step - reach), min(last, step + 1 + reach)
                line_rad = np.linspace(angle_rad[start], angle_rad[end], end - start + 1)
                if abs(line_rad[1] - line_rad[0]) < _EASED_SHARE * limit_rad:
                    break
            angle_rad[start : end + 1] = line_rad
    return eased_rad, (eased_rad != joint_rad).any(axis=1)


def _root_speeds(qpos: Floats, fps: float) -> tuple[Floats, Floats]:
    """How fast the pelvis moves and turns in each step."""
    quat = qpos[:, QUAT] / np.linalg.norm(qpos[:, QUAT], axis=1, keepdims=True)
    turn_rad = 2 * np.arccos(np.abs(np.vecdot(quat[1:], quat[:-1])).clip(max=1))
    return np.linalg.norm(np.diff(qpos[:, POSITION], axis=0), axis=1) * fps, turn_rad * fps
