"""Where the tracker's wrist dodge may put a hand, whatever its plan says.

Near a thigh the tracker bends a wrist outwards of its own accord. That frees a hanging hand, but it
swings a twisted one into the body. So such a hand must be clear both as planned and as bent.
"""

import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits

# These stand for the bent hand. The thumb trails behind them.
DODGING_LINKS = ("hand_palm_link", "hand_index_1_link", "hand_middle_1_link")

_BEND_RAD = ((0.3, 0.45), (0.9, 0.0))  # by the metres from the wrist to the thigh, as measured
_OUTWARDS = {"left": 1.0, "right": -1.0}


class WristDodge:
    """The furthest that one wrist is bent."""

    def __init__(self, model: pin.Model, side: g1.Side) -> None:
        names = [f"{side}_{name}_joint" for name in ("wrist_yaw", "hip_roll", "knee")]
        self._joints = [model.getJointId(name) for name in names]
        self._yaw, self._outwards = g1.JOINTS.index(names[0]), _OUTWARDS[side]
        self._stop_rad = joint_limits().upper_rad[self._yaw]

    def bent_from_planned(self, joint_rad: Floats, joint_poses: Floats) -> Floats:
        """(4, 4): how the bend moves the hand, in the frame of all the model's joints' poses."""
        wrist, hip, knee = joint_poses[self._joints]
        thigh_m, from_hip_m = (knee - hip)[:3, 3], (wrist - hip)[:3, 3]
        along = min(max(from_hip_m @ thigh_m / (thigh_m @ thigh_m), 0), 1)
        bend_rad = np.interp(np.linalg.norm(from_hip_m - along * thigh_m), *_BEND_RAD)
        bend_rad = min(bend_rad, self._stop_rad - self._outwards * joint_rad[self._yaw])
        turn = pin.exp3(self._outwards * bend_rad * wrist[:3, 2])
        moved: Floats = pin.SE3(turn, wrist[:3, 3] - turn @ wrist[:3, 3]).homogeneous
        return moved
