"""Arm motion: the swing of a gait, and random paths that stay clear of the body."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.motion import JOINTS, QPOS_SIZE, RATE_HZ, MotionClip
from mpact_core.whole_body import whole_body
from mpact_data.motions.signals import Range, glide, ticks

ARMS = slice(g1.ARM["left"].start, g1.ARM["right"].stop)
CALM_RAD_S: Range = (0.6, 3.0)  # the peak speed of a move's fastest joint
FAST_RAD_S: Range = (4.0, 13.0)

# Poses are the left arm's; the right arm takes their mirror image.
_AS_RIGHT = np.array([1, -1, -1, 1, -1, 1, -1])
_LOW_RAD = np.array([-2.8, 0.0, -1.4, -0.9, -1.8, -1.1, -1.1])
_HIGH_RAD = np.array([1.0, 1.9, 1.4, 1.7, 1.8, 1.1, 1.1])
_HANGING_RAD = np.array([0.1, 0.42, 0.0, 1.1, 0.0, 0.0, 0.0])
_PEAK_OVER_MEAN_SPEED = 1.875  # of a minimum-jerk move
_LEAST_MOVE_TICKS = 10
_HAND_LENGTH_M = 0.14
_CANDIDATES = 3


def swinging_arms(rng: np.random.Generator, stride_m: Floats, vigour: Floats) -> Floats:
    """(frames, 14). `stride_m` is the left foot's lead; `vigour` is 0 walking and 1 running."""
    left = np.tile(_HANGING_RAD, (len(vigour), 1))
    left[:, 0] += rng.uniform(-0.2, 0.2)
    left[:, 1] += rng.uniform(-0.03, 0.2)
    left[:, 2] += rng.uniform(-0.3, 0.2)
    left[:, 3] += rng.uniform(-0.5, 0.2) - vigour * rng.uniform(0.6, 1.3)
    swing = np.outer(stride_m * rng.uniform(0.4, 1.3), [1, 0, 0, 0.4, 0, 0, 0])
    return np.concatenate([left + swing, (left - swing) * _AS_RIGHT], axis=1)


def random_arms(rng: np.random.Generator, frames: int, speed_rad_s: Range) -> Floats:
    """(frames, 14): reaches and pauses, of each arm for itself or of both alike."""
    left = _random_path(rng, frames, speed_rad_s)
    right = left if rng.random() < 0.2 else _random_path(rng, frames, speed_rad_s)
    return np.concatenate([left, right * _AS_RIGHT], axis=1)


def with_fast_arms(rng: np.random.Generator, clip: MotionClip, change: str) -> MotionClip:
    """The clip with quick random reaches in place of its own arm motion."""
    qpos = clip.qpos.copy()
    qpos[:, JOINTS][:, ARMS] = random_arms(rng, len(clip), FAST_RAD_S)
    return clip.changed(change, qpos)


def _random_path(rng: np.random.Generator, frames: int, speed_rad_s: Range) -> Floats:
    path = [_HANGING_RAD[None]]
    while sum(map(len, path)) < frames:
        start = path[-1][-1]
        # Leaning towards the hanging pose favours the space in which work is done.
        reach = rng.uniform(0.3, 1.0, (_CANDIDATES, 1))
        ends = _HANGING_RAD + reach * (
            rng.uniform(_LOW_RAD, _HIGH_RAD, (_CANDIDATES, 7)) - _HANGING_RAD
        )
        on_the_way = np.concatenate([glide(start, end, 8) for end in ends])
        clear = _clear_of_body(on_the_way).reshape(_CANDIDATES, -1).all(axis=1)
        end = ends[clear.argmax()] if clear.any() else start
        seconds = _PEAK_OVER_MEAN_SPEED * np.abs(end - start).max() / rng.uniform(*speed_rad_s)
        path.append(glide(start, end, max(_LEAST_MOVE_TICKS, round(seconds * RATE_HZ))))
        if rng.random() < 0.4:
            path.append(np.tile(end, (ticks(rng, (0.0, seconds)), 1)))
    return np.concatenate(path)[:frames]


def _clear_of_body(left_rad: Floats) -> Flags:
    """Whether elbow, wrist and fingertips stay on their side, outside a column round the trunk."""
    qpos = np.tile(np.eye(QPOS_SIZE)[3], (len(left_rad), 1))
    qpos[:, JOINTS][:, g1.ARM["left"]] = left_rad
    links = ["left_elbow_link", "left_wrist_roll_link", g1.WRIST_FRAME["left"]]
    position_m, rotation = whole_body().link_poses(qpos, links)
    tip_m = position_m[:, -1:] + _HAND_LENGTH_M * rotation[:, -1:, :, 0]
    x, y, z = np.concatenate([position_m, tip_m], axis=1).T
    half_width_m = np.interp(z, [-0.05, 0.08], [0.23, 0.16])  # the hips are wider than the chest
    clear: Flags = ((np.hypot(x / 0.16, y / half_width_m) > 1) & (y > 0.05)).all(axis=0)
    return clear
