"""Sensor errors of the size that a G1's IMU and motor drives are assumed to have."""

from dataclasses import replace

import mujoco
import numpy as np

from mpact_core.state import SensorReading

# Standard deviations: of an offset that lasts for a run, and of noise in every reading.
_ERRORS = {
    "gyro_rad_s": (0.005, 0.02),
    "acceleration_m_s2": (0.05, 0.2),
    "joint_rad": (0.005, 0.001),
    "joint_rad_s": (0.0, 0.1),
    "joint_nm": (0.3, 0.5),
}
_TURN_RAD = (0.005, 0.002)  # of the IMU's orientation


class SensorNoise:
    """Adds one run's sensor errors to each reading that it is called with."""

    def __init__(self, seed: int, like: SensorReading) -> None:
        self._rng = rng = np.random.default_rng(seed)
        # All errors are drawn as one vector, whose last three numbers turn the IMU.
        sizes = [len(getattr(like, name)) for name in _ERRORS]
        offset, self._noise = np.repeat([*_ERRORS.values(), _TURN_RAD], [*sizes, 3], axis=0).T
        self._offsets = offset * rng.standard_normal(len(offset))
        ends = np.cumsum(sizes)
        self._parts = dict(zip(_ERRORS, map(slice, ends - sizes, ends), strict=True))

    def __call__(self, reading: SensorReading) -> SensorReading:
        errors = self._offsets + self._noise * self._rng.standard_normal(len(self._noise))
        noisy = {name: getattr(reading, name) + errors[part] for name, part in self._parts.items()}
        quat_wxyz = reading.pelvis_quat_wxyz.copy()
        mujoco.mju_quatIntegrate(quat_wxyz, errors[-3:], 1.0)
        return replace(reading, pelvis_quat_wxyz=quat_wxyz, **noisy)
