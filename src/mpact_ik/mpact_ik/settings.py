"""The IK node's parameters."""

from dataclasses import dataclass

from mpact_core.bodies import RobotSettings
from mpact_core.paths import MAX_ARM_SPEED_RAD_S
from mpact_core.settings import setting
from mpact_core.table import TableSettings


@dataclass(frozen=True)
class IkSettings(RobotSettings, TableSettings):
    """The clearances and the speed limits of arm paths."""

    body_clearance_m: float = setting(0.01, "The gap kept to the robot itself.", within=(0, 0.05))
    table_clearance_m: float = setting(
        0.005, "The gap kept to `table_m` and to what was seen.", within=(0, 0.2)
    )
    joint_speed_rad_s: float = setting(
        2.5, "The top speed of an arm joint.", within=(0.1, MAX_ARM_SPEED_RAD_S)
    )
    joint_acceleration_rad_s2: float = setting(
        22.0, "The top acceleration of an arm joint.", within=(0.5, 30)
    )
    joint_jerk_rad_s3: float = setting(
        600.0, "The top jerk of an arm joint that follows a stream.", within=(100, 1000)
    )
    hand_speed_m_s: float = setting(0.9, "The top speed of the wrist.", within=(0.02, 1.5))
    arm_speed: float = setting(
        1.0, "The share of these speeds to use; on a robot, half unless told.", within=(0.1, 1)
    )
