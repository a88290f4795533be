"""The IK node's parameters."""

from dataclasses import dataclass

from mpact_core.bodies import RobotSettings
from mpact_core.errors import InputError
from mpact_core.paths import MAX_ARM_SPEED_RAD_S
from mpact_core.settings import setting
from mpact_core.table import NO_TABLE, Box


@dataclass(frozen=True)
class IkSettings(RobotSettings):
    table_m: Box = setting(
        NO_TABLE, "A box to keep clear of, in odom: low x, y, z, high x, y, z. Zeros for none."
    )
    body_clearance_m: float = setting(0.01, "The gap kept to the robot itself.", within=(0, 0.05))
    table_clearance_m: float = setting(0.005, "The gap kept to the table.", within=(0, 0.2))
    joint_speed_rad_s: float = setting(
        2.0, "The top speed of an arm joint.", within=(0.1, MAX_ARM_SPEED_RAD_S)
    )
    joint_acceleration_rad_s2: float = setting(
        10.0, "The top acceleration of an arm joint.", within=(0.5, 30)
    )
    hand_speed_m_s: float = setting(0.5, "The top speed of the wrist.", within=(0.02, 1.5))

    def __post_init__(self) -> None:
        super().__post_init__()
        corners = zip(self.table_m[:3], self.table_m[3:], strict=True)
        if self.table_m != NO_TABLE and any(low >= high for low, high in corners):
            raise InputError(f"table_m must give its low corner first, not {list(self.table_m)}")
