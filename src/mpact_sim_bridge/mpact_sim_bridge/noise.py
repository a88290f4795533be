"""Sensor errors of the size that a G1's IMU and motor drives are assumed to have."""

from dataclasses import replace

import numpy as np

from mpact_core.rotations import matrix_from_quat, matrix_from_rotvec, quat_from_matrix
from mpact_core.state import SensorReading

# Standard deviations: of an offset that lasts for a run, and of noise in every reading.
_ERRORS = {
    "gyro_rad_s": (0.005, 0.02),
    "acceleration_m_s2": (0.05, 0.2),
    "joint_rad": (0.005, 0.001),
    "joint_rad_s": (0.0, 0.1),
    "joint_nm": (0.3, 0.5),
}
_MOUNTING_RAD, _ORIENTATION_RAD = 0.005, 0.002


class SensorNoise:
    def __init__(self, seed: int, like: SensorReading) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._offsets = {
            name: rng.normal(0, offset, len(getattr(like, name)))
            for name, (offset, _) in _ERRORS.items()
        }
        self._mounting_rad = rng.normal(0, _MOUNTING_RAD, 3)

    def __call__(self, reading: SensorReading) -> SensorReading:
        noisy = {
            name: getattr(reading, name) + self._rng.normal(self._offsets[name], noise)
            for name, (_, noise) in _ERRORS.items()
        }
        error = matrix_from_rotvec(self._rng.normal(self._mounting_rad, _ORIENTATION_RAD))
        quat_wxyz = quat_from_matrix(matrix_from_quat(reading.pelvis_quat_wxyz) @ error)
        return replace(reading, pelvis_quat_wxyz=quat_wxyz, **noisy)
