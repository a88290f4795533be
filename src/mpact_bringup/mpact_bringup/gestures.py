"""Gestures that need no training.

They go through the hand-pose action, and so through its checks.
"""

from collections.abc import Iterator

import numpy as np

from mpact_core import g1
from mpact_core.hand import HandGoal
from mpact_core.kinematics import Kinematics

# Key poses of the right arm: shoulder pitch, roll and yaw, elbow, wrist roll. Every body has these.
_REST = g1.HANGING_ARM_RAD["right"][:5]
_WAVE = ((-0.9, -0.6, -0.45, -0.5, -1.2), (-0.9, -0.6, 0.2, -0.5, -1.2))
GESTURES: dict[str, tuple[tuple[float, ...], ...]] = {
    "wave": (*_WAVE * 3, _REST),
    "handshake": (  # high enough to reach across a table
        (-0.8, -0.2, 0.1, 0.3, 0.0),
        *((-0.8, -0.2, 0.1, 0.45, 0.0), (-0.8, -0.2, 0.1, 0.2, 0.0)) * 2,
        _REST,
    ),
    "point": ((-1.3, -0.25, 0.0, 1.1, 0.0), _REST),
    "present": ((-0.3, -0.4, -0.7, 0.3, 1.3), _REST),
    "rest": (_REST,),
}
_TO_LEFT = np.array([1, -1, -1, 1, -1])


def gesture_goals(name: str, side: g1.Side) -> Iterator[HandGoal]:
    """The wrist poses of a gesture, in order."""
    kinematics, joint_rad = Kinematics("none"), np.zeros(len(g1.JOINTS))
    for pose_rad in GESTURES[name]:
        joint_rad[g1.ARM[side]][:5] = pose_rad if side == "right" else pose_rad * _TO_LEFT
        wrist = kinematics.hand_in_torso(joint_rad, side)  # its aperture is NaN: no fingers
        yield HandGoal(side, wrist, duration_s=0.5)
