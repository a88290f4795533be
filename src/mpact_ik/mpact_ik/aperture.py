"""From an aperture to the Dex3's finger joints, along one three-fingertip pinch."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics


class Pinch:
    """The finger joints that give each aperture, from the closed pinch to the open one."""

    def __init__(self, kinematics: Kinematics, side: g1.Side) -> None:
        pinch_rad = np.linspace(g1.CLOSED_PINCH_RAD, g1.OPEN_PINCH_RAD, 41)
        self._fingers_rad = g1.PINCH_SIGN[side] * pinch_rad
        poses_rad = np.zeros((len(self._fingers_rad), len(g1.JOINTS)))
        poses_rad[:, g1.HAND[side]] = self._fingers_rad
        self._apertures_m = [kinematics.hand_in_torso(q, side).aperture_m[0] for q in poses_rad]

    def fingers_rad(self, aperture_m: float) -> Floats:
        """An aperture beyond the hand's range gives the open or the closed pinch."""
        columns = self._fingers_rad.T
        return np.array([np.interp(aperture_m, self._apertures_m, column) for column in columns])

    def aperture_m(self, fingers_rad: Floats) -> float:
        """The aperture at the nearest point of the pinch."""
        closed_rad, span_rad = self._fingers_rad[0], self._fingers_rad[-1] - self._fingers_rad[0]
        share = (fingers_rad - closed_rad) @ span_rad / (span_rad @ span_rad)
        return float(np.interp(share, np.linspace(0, 1, len(self._apertures_m)), self._apertures_m))
