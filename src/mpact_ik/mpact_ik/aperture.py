"""From an aperture to the Dex3's finger joints, along one three-fingertip pinch."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics

# The right hand's joints in the order of g1.FINGER_JOINTS; the left hand's are their negatives.
_OPEN_RAD = np.array([0.0, 0.1, -0.2, 0.6, 0.35, 0.6, 0.35])
_CLOSED_RAD = np.array([0.0, -0.75, -0.5, 1.4, 0.7, 1.4, 0.7])


class Pinch:
    def __init__(self, kinematics: Kinematics, side: g1.Side) -> None:
        sign = 1 if side == "right" else -1
        self._fingers_rad = sign * np.linspace(_CLOSED_RAD, _OPEN_RAD, 41)
        poses_rad = np.zeros((len(self._fingers_rad), len(g1.JOINTS)))
        poses_rad[:, g1.HAND[side]] = self._fingers_rad
        self._apertures_m = [kinematics.hand_in_torso(q, side).aperture_m[0] for q in poses_rad]

    def fingers_rad(self, aperture_m: float) -> Floats:
        """An aperture beyond the hand's range gives the open or the closed pinch."""
        columns = self._fingers_rad.T
        return np.array([np.interp(aperture_m, self._apertures_m, column) for column in columns])
