"""Steering controls: named ones solved from the skill decoder's response, and the spectral ones."""

from collections.abc import Mapping, Sequence

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.motion import RATE_HZ
from mpact_policy.model import TrackerModel
from mpact_policy.observation import FRAME_SIZE, SKILL_SIZE, WINDOW_FRAMES
from mpact_policy.skills.library import Loop

BASES = ("stand", "walk_forward", "jog_forward")

_FORWARD, _HEIGHT, _X_AXIS_LEFT, _Y_AXIS_FORWARD = 29, 31, 33, 35  # in a frame
_AHEAD_S = np.arange(1, WINDOW_FRAMES + 1) / RATE_HZ
_RIDGE, _STEP, _ITERATIONS = 0.01, 0.05, 4
_ROOT_WEIGHT = 8.0  # a centimetre of the pelvis's path matters as much as 0.08 rad of a joint


def _change(
    joints: Mapping[str, float] = {},
    *,
    height_m: float = 0,
    speed_m_s: float = 0,
    turn_rad_s: float = 0,
) -> Floats:
    """A change to a window. A joint without a side is both, mirrored."""
    frames = np.zeros((WINDOW_FRAMES, FRAME_SIZE))
    for joint, change_rad in joints.items():
        for index, name in enumerate(g1.BODY_JOINTS):
            if joint in name:
                frames[:, index] = change_rad * (
                    -1 if name.startswith("right") and "roll" in name else 1
                )
    frames[:, _HEIGHT], frames[:, _FORWARD] = height_m, speed_m_s * _AHEAD_S
    frames[:, _X_AXIS_LEFT], frames[:, _Y_AXIS_FORWARD] = (
        turn_rad_s * _AHEAD_S,
        -turn_rad_s * _AHEAD_S,
    )
    return frames


# What an amount of 1 asks for, and the range that is tried.
NAMED = {
    "left_arm_up": (_change({"left_shoulder_pitch": -1.0}), (-0.3, 1.2)),
    "right_arm_up": (_change({"right_shoulder_pitch": -1.0}), (-0.3, 1.2)),
    "both_arms_up": (_change({"shoulder_pitch": -1.0}), (-0.3, 1.2)),
    "arms_out": (_change({"shoulder_roll": 0.8}), (0.0, 1.0)),
    "high_steps": (_change({"hip_pitch": -0.17, "knee": 0.34, "ankle_pitch": -0.17}), (0.0, 1.0)),
    "crouch": (
        _change({"hip_pitch": -0.27, "knee": 0.5, "ankle_pitch": -0.23}, height_m=-0.06),
        (0.0, 1.0),
    ),
    "turn": (_change(turn_rad_s=0.6), (-1.0, 1.0)),
    "speed": (_change(speed_m_s=0.3), (-1.0, 1.0)),
}


def predicted_change(model: TrackerModel, contexts: Floats, offset: Floats) -> Floats:
    """(10, 38): what adding `offset` does to the decoded window, on average over the contexts."""
    change: Floats = (model.frames(contexts + offset) - model.frames(contexts)).mean(axis=0)
    return change


def solve_control(model: TrackerModel, bases: Sequence[Loop], change: Floats) -> Floats:
    """The shortest offset that makes this change and no other, by Gauss-Newton."""
    contexts = np.concatenate([loop.skills[:: len(loop.skills) // 10][:10] for loop in bases])
    weights = np.tile(
        np.where(np.arange(FRAME_SIZE) < len(g1.BODY_JOINTS), 1.0, _ROOT_WEIGHT), WINDOW_FRAMES
    )
    offset = np.zeros(SKILL_SIZE)
    for _ in range(_ITERATIONS):
        nudges = [
            predicted_change(model, contexts + offset, _STEP * axis).ravel()
            for axis in np.eye(SKILL_SIZE)
        ]
        response = np.array(nudges) / _STEP * weights
        missing = (change - predicted_change(model, contexts, offset)).ravel() * weights
        gram = response @ response.T + _RIDGE * np.eye(SKILL_SIZE)
        offset = offset + np.linalg.solve(gram, response @ missing - _RIDGE * offset)
    return offset
