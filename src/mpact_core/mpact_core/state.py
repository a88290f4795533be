"""What crosses the 50 Hz loop. Joint arrays follow g1.JOINTS; absent fingers read zero."""

from dataclasses import dataclass, field

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats


@dataclass(frozen=True)
class SensorReading:
    """What the robot itself measures."""

    stamp_ns: int
    pelvis_quat_wxyz: Floats  # in the odom frame
    gyro_rad_s: Floats  # in the pelvis frame
    acceleration_m_s2: Floats  # in the pelvis frame, +g upward at rest
    joint_rad: Floats
    joint_rad_s: Floats
    joint_nm: Floats


@dataclass(frozen=True)
class RobotState(SensorReading):
    """A reading, with what the bridge adds to it."""

    pelvis_position_m: Floats  # leg odometry, in the odom frame
    last_target_rad: Floats  # what the motors were last given, by whoever was in control
    following: bool  # whether the supervisor is passing on the tracker's commands
    # The remote's sticks while R1 is held: forward, left and turn, each from -1 to 1.
    remote_sticks: Floats = field(default_factory=lambda: np.zeros(3))


@dataclass(frozen=True)
class JointCommand:
    """Joint targets that answer the state with the same stamp."""

    stamp_ns: int
    target_rad: Floats
    # Another project's policy brings its own kp and then its kd, for the 29 body joints each.
    gains: Floats = field(default_factory=lambda: np.zeros(0))
    # In arms mode, for Unitree's controller: forward and left in m/s, and turning in rad/s.
    base_velocity: Floats = field(default_factory=lambda: np.zeros(3))


def are_plausible_gains(gains: Floats) -> bool:
    """Whether a command's own gains lie within what Unitree's examples use, and then some."""
    if gains.shape != (2 * len(g1.BODY_JOINTS),):
        return False
    kp, kd = gains.reshape(2, -1)
    return bool(((kp >= 1) & (kp <= 500) & (kd >= 0.1) & (kd <= 20)).all())


@dataclass(frozen=True)
class MotorCommand:
    """What the motors run: torque = kp (target - position) - kd speed + feed-forward."""

    target_rad: Floats
    kp_nm_rad: Floats
    kd_nm_s_rad: Floats
    feedforward_nm: Floats
