"""Sensor errors of the size that a G1's IMU and motor drives are assumed to have."""

from dataclasses import replace
from typing import NamedTuple

import mujoco
import numpy as np

from mpact_core.state import SensorReading


class Deviations(NamedTuple):
    """The standard deviations of one sensor's errors. Training draws multiples of them."""

    offset: float  # lasts for a run
    noise: float  # is new in every reading


ORIENTATION_RAD = Deviations(0.005, 0.002)
GYRO_RAD_S = Deviations(0.005, 0.02)
JOINT_RAD = Deviations(0.005, 0.001)
JOINT_RAD_S = Deviations(0.0, 0.1)
_ERRORS = {
    "gyro_rad_s": GYRO_RAD_S,
    "acceleration_m_s2": Deviations(0.05, 0.2),
    "joint_rad": JOINT_RAD,
    "joint_rad_s": JOINT_RAD_S,
    "joint_nm": Deviations(0.3, 0.5),
}


class SensorNoise:
    """Adds one run's sensor errors to each reading that it is called with."""

    def __init__(self, seed: int, like: SensorReading) -> None:
        self._rng = rng = np.random.default_rng(seed)
        # All errors are drawn as one vector, whose last three numbers turn the IMU.
        sizes = [len(getattr(like, name)) for name in _ERRORS]
        offset, self._noise = np.repeat([*_ERRORS.values(), ORIENTATION_RAD], [*sizes, 3], axis=0).T
        self._offsets = offset * rng.standard_normal(len(offset))
        ends = np.cumsum(sizes)
        self._parts = dict(zip(_ERRORS, map(slice, ends - sizes, ends), strict=True))

    def __call__(self, reading: SensorReading) -> SensorReading:
        """The reading as the robot's sensors would give it."""
        errors = self._offsets + self._noise * self._rng.standard_normal(len(self._noise))
        noisy = {name: getattr(reading, name) + errors[part] for name, part in self._parts.items()}
        quat_wxyz = reading.pelvis_quat_wxyz.copy()
        mujoco.mju_quatIntegrate(quat_wxyz, errors[-3:], 1.0)
        return replace(reading, pelvis_quat_wxyz=quat_wxyz, **noisy)
