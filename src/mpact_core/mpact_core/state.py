"""What crosses the 50 Hz loop. Joint arrays follow g1.JOINTS; absent fingers read zero."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class JointCommand:
    """Joint targets that answer the state with the same stamp."""

    stamp_ns: int
    target_rad: Floats


@dataclass(frozen=True)
class MotorCommand:
    """What the motors run: torque = kp (target - position) - kd speed + feed-forward."""

    target_rad: Floats
    kp_nm_rad: Floats
    kd_nm_s_rad: Floats
    feedforward_nm: Floats
