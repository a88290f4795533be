"""Leg odometry: the pelvis position from the IMU and the joint encoders."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics
from mpact_core.rotations import matrix_from_quat
from mpact_core.state import SensorReading

# The corners of a sole in its ankle-roll link.
_SOLE_M = np.array(
    [[-0.05, 0.025, -0.035], [-0.05, -0.025, -0.035], [0.12, 0.03, -0.035], [0.12, -0.03, -0.035]]
)
_CONTACT_HEIGHT_M = 0.002


class LegOdometry:
    """The odom frame starts on the floor under the pelvis, and has the IMU's axes."""

    def __init__(self) -> None:
        self._kinematics = Kinematics("none")
        self._position_m = np.zeros(3)
        self._soles_m: Floats | None = None

    def update(self, reading: SensorReading) -> Floats:
        """The pelvis moves opposite to the sole corners that stay on the floor."""
        soles_m = self._soles_from_pelvis_m(reading)
        before_m = soles_m if self._soles_m is None else self._soles_m
        self._soles_m = soles_m
        height_m = np.maximum(*(z - z.min() for z in (soles_m[:, 2], before_m[:, 2])))
        weight = np.exp((height_m.min() - height_m) / _CONTACT_HEIGHT_M)
        self._position_m = self._position_m - weight @ (soles_m - before_m) / weight.sum()
        self._position_m[2] = -soles_m[:, 2].min()
        return self._position_m

    def _soles_from_pelvis_m(self, reading: SensorReading) -> Floats:
        self._kinematics.update(reading.joint_rad)
        ankles = [self._kinematics.pelvis_from(f"{side}_ankle_roll_link") for side in g1.SIDES]
        soles_m = np.concatenate([_SOLE_M @ a.rotation.T + a.translation for a in ankles])
        return soles_m @ matrix_from_quat(reading.pelvis_quat_wxyz).T
