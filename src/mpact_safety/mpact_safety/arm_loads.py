"""What the arms' motors bear: their own weight, what the hands carry, and outside pushes."""

import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.kinematics import Kinematics
from mpact_core.state import SensorReading

MAX_PAYLOAD_KG = 1.2  # 1 kg, and room for a grip that is farther out than the one below

_GRIP_IN_WRIST_M = np.array([0.12, 0.0, 0.0])
_WEIGHING_S = 0.5  # a held arm feeds the weight forward, and would swing if this were much quicker
_MIN_LEVER_NM_KG = 0.5  # a hanging arm feels no weight, so there the estimate is left as it is
_BY_ARM = (len(g1.SIDES), -1)


class ArmLoads:
    """Splits the arms' measured torques by their cause. Call `update` every tick.

    Attributes:
        gravity_nm: for all of g1.JOINTS, what holds the robot's own limbs.
        payload_nm: for g1.ARMS, what holds the things in the hands, weighed over half a second.
        push_nm: for g1.ARMS, what neither of those could explain on this tick.
    """

    def __init__(self, robot: RobotSettings) -> None:
        self._empty, self._laden = Kinematics(*robot.build), Kinematics(*robot.build)
        model = self._laden.model
        for side in g1.SIDES:
            wrist = model.getJointId(f"{side}_wrist_yaw_joint")
            model.inertias[wrist] += pin.Inertia(1.0, _GRIP_IN_WRIST_M, np.zeros((3, 3)))
        self._payload_kg: Floats = np.zeros((len(g1.SIDES), 1))
        self.gravity_nm: Floats = np.zeros(len(g1.JOINTS))
        self.payload_nm: Floats = self.gravity_nm[g1.ARMS]
        self.push_nm: Floats = self.gravity_nm[g1.ARMS]

    def update(self, reading: SensorReading) -> None:
        """Fit a weight in each hand to the torques that gravity leaves unexplained."""
        pose = reading.joint_rad, reading.pelvis_quat_wxyz
        self.gravity_nm = self._empty.gravity_nm(*pose)
        lever_nm_kg = (self._laden.gravity_nm(*pose) - self.gravity_nm)[g1.ARMS].reshape(_BY_ARM)
        excess_nm = (reading.joint_nm - self.gravity_nm)[g1.ARMS].reshape(_BY_ARM)
        surprise_nm = excess_nm - self._payload_kg * lever_nm_kg
        change_kg = (surprise_nm * lever_nm_kg).sum(axis=1, keepdims=True) / (
            (lever_nm_kg**2).sum(axis=1, keepdims=True) + _MIN_LEVER_NM_KG**2
        )
        best_fit_kg = _plausible(self._payload_kg + change_kg)
        self.push_nm = (excess_nm - best_fit_kg * lever_nm_kg).ravel()
        self._payload_kg = _plausible(self._payload_kg + change_kg * g1.TICK_S / _WEIGHING_S)
        self.payload_nm = (self._payload_kg * lever_nm_kg).ravel()


def _plausible(mass_kg: Floats) -> Floats:
    return np.minimum(np.maximum(mass_kg, 0.0), MAX_PAYLOAD_KG)
