"""Leg odometry: the pelvis position from the IMU, the joint encoders and the motor torques.

A scalar Kalman filter follows the IMU's movement from one reading to the next. The accelerometer
predicts it, and each corner of each sole measures it. A corner counts by how low it is, by the
load on its foot, and by how well it agrees with the prediction, so flight and slips are bridged.
"""

import math
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics
from mpact_core.motion import FOOT_LINKS, SOLE_CORNERS_M
from mpact_core.rotations import matrix_from_quat
from mpact_core.state import SensorReading

_GRAVITY_M_S2 = np.array([0.0, 0.0, 9.81])
_WEIGHT_N = 330.0
_STRAIGHT_KNEE_DAMPING = 1e-5 * np.eye(6)
_LONGEST_GAP_S = 0.1  # a prediction does not reach across more
_LONGEST_FLIGHT_S = 0.7  # without load for longer, the robot hangs or its motors are off
_UNKNOWN_VARIANCE = 1e4
_TOUCHING_LOAD = 0.1

# Fitted in simulation, at 50 Hz, to training and generated clips with and without sensor noise.
_CONTACT_HEIGHT_M = 0.0035
_SLIP_M = 0.005  # a corner that disagrees by this much counts half
_PREDICTION_VARIANCE = 0.15  # against that of one corner under the robot's whole weight
_ACCELERATION_GAIN = 0.8  # one sample overstates an impact
_PLANTED_LOAD, _PLANTED_HEIGHT_M, _PLANTED_WITHIN_M = 0.15, 0.01, 0.015


@dataclass(frozen=True)
class Footing:
    """How the robot stands at one reading."""

    planted_s: float  # how long both feet have borne weight without a break
    foot_yaws_rad: Floats  # left and right, in the odom frame
    foot_loads: Floats  # as shares of the robot's weight
    sole_normals: Floats  # (2, 3): each sole's upward axis, in the odom frame


IN_THE_AIR = Footing(0.0, np.zeros(2), np.zeros(2), np.zeros((2, 3)))


@dataclass(frozen=True)
class _Feet:
    """One reading, in the odom frame's axes and from the pelvis. Rows are the eight corners."""

    stamp_ns: int
    corners_m: Floats
    load: Floats  # on the corner's foot, as a share of the robot's weight
    yaws_rad: Floats  # of the two feet
    sole_normals: Floats
    imu_m: Floats
    acceleration_m_s2: Floats  # without gravity

    @property
    def height_m(self) -> Floats:
        height_m: Floats = self.corners_m[:, 2] - self.corners_m[:, 2].min()
        return height_m


class LegOdometry:
    """The odom frame starts on the floor under the pelvis, and has the IMU's axes."""

    def __init__(self) -> None:
        self._kinematics = kinematics = Kinematics("none")
        frames = [kinematics.model.frames[kinematics.model.getFrameId(f)] for f in FOOT_LINKS]
        self._ankles = [frame.parentJoint for frame in frames]
        self._imu_in_pelvis_m = kinematics.pelvis_from(g1.IMU_FRAME).translation.copy()
        self._last: _Feet | None = None
        self._position_m = np.zeros(3)
        self._velocity_m_s = np.zeros(3)  # of the IMU
        self._variance = _UNKNOWN_VARIANCE
        self._unloaded_s = np.inf
        self.stance = IN_THE_AIR
        # How far each planted corner seems to be from where it landed. Feeding this back keeps
        # noise from adding up while the robot stands.
        self._strain_m = np.zeros((2 * len(SOLE_CORNERS_M), 3))

    def update(self, reading: SensorReading) -> Floats:
        """The pelvis position at this reading."""
        now = self._feet(reading)
        before, self._last = self._last or now, now
        planted_s = self.stance.planted_s + g1.TICK_S if now.load.min() > _TOUCHING_LOAD else 0.0
        foot_loads = now.load[:: len(SOLE_CORNERS_M)]
        self.stance = Footing(planted_s, now.yaws_rad, foot_loads, now.sole_normals)
        lever_m = now.imu_m - before.imu_m
        self._position_m = self._position_m + self._imu_step_m(before, now) - lever_m
        standing_m = -now.corners_m[:, 2].min()
        flying = 0 < self._unloaded_s < _LONGEST_FLIGHT_S
        self._position_m[2] = max(self._position_m[2], standing_m) if flying else standing_m
        return self._position_m

    def _imu_step_m(self, before: _Feet, now: _Feet) -> Floats:
        period_s = (now.stamp_ns - before.stamp_ns) / 1e9
        continuous = 0 < period_s <= _LONGEST_GAP_S
        period_s = period_s if continuous else g1.TICK_S
        load = np.minimum(before.load, now.load)
        self._unloaded_s = 0.0 if now.load.max() > _PLANTED_LOAD else self._unloaded_s + period_s
        height_m = np.maximum(before.height_m, now.height_m)
        weight = np.exp((height_m.min() - height_m) / _CONTACT_HEIGHT_M)
        error_m = before.corners_m - now.corners_m + now.imu_m - before.imu_m + self._strain_m
        predictable = continuous and self._unloaded_s < _LONGEST_FLIGHT_S
        if not predictable:
            # With nothing to predict from, the lowest corners alone decide.
            step_m: Floats = np.zeros(3)
            certainty = 0.0
        else:
            change_m_s = _ACCELERATION_GAIN * period_s * before.acceleration_m_s2
            step_m = (self._velocity_m_s + change_m_s) * period_s
            certainty = 1 / (self._variance + _PREDICTION_VARIANCE)
            error_m -= step_m
            weight *= load / (1 + _squared_in_plane(error_m) / _SLIP_M**2)
        variance = 1 / (certainty + weight.sum())
        correction_m = variance * weight @ error_m
        self._variance = variance if predictable else _UNKNOWN_VARIANCE
        error_m -= correction_m
        planted = (load > _PLANTED_LOAD) & (height_m < _PLANTED_HEIGHT_M)
        held = planted * np.exp(-((_squared_in_plane(error_m) / _PLANTED_WITHIN_M**2) ** 2))
        self._strain_m = held[:, None] * error_m
        step_m += correction_m
        self._velocity_m_s = step_m / period_s * continuous
        return step_m

    def _feet(self, reading: SensorReading) -> _Feet:
        model, data = self._kinematics.model, self._kinematics.data
        order = self._kinematics.joint_order
        pin.computeJointJacobians(model, data, reading.joint_rad[order])
        rotation = matrix_from_quat(reading.pelvis_quat_wxyz)
        torque_nm = reading.joint_nm[order]
        corners_m, load, yaws_rad, normals = [], [], [], []
        for ankle in self._ankles:
            pose = data.oMi[ankle]
            pelvis_from_foot = pose.rotation
            corners_m.append(SOLE_CORNERS_M @ pelvis_from_foot.T + pose.translation)
            toe_x, toe_y, _ = rotation.dot(pelvis_from_foot[:, 0]).tolist()
            yaws_rad.append(math.atan2(toe_y, toe_x))
            normals.append(rotation.dot(pelvis_from_foot[:, 2]))
            # The push of the floor is what the leg's motors hold, if the leg itself is light.
            jacobian = pin.getJointJacobian(model, data, ankle, pin.LOCAL_WORLD_ALIGNED)
            gram = jacobian @ jacobian.T + _STRAIGHT_KNEE_DAMPING
            push_n = np.linalg.solve(gram, -jacobian @ torque_nm)[:3]
            load.append(max(rotation[2] @ push_n / _WEIGHT_N, 0.0))
        return _Feet(
            reading.stamp_ns,
            np.concatenate(corners_m) @ rotation.T,
            np.repeat(load, len(SOLE_CORNERS_M)),
            np.array(yaws_rad),
            np.array(normals),
            rotation @ self._imu_in_pelvis_m,
            rotation @ reading.acceleration_m_s2 - _GRAVITY_M_S2,
        )


def _squared_in_plane(vectors: Floats) -> Floats:
    return vectors[:, 0] ** 2 + vectors[:, 1] ** 2
