"""Everything that a program may want to know of the robot at one moment."""

import math
from dataclasses import dataclass

from mpact_core import g1
from mpact_core.state import RobotState
from mpact_policy.arbiter import ArbiterStatus
from mpact_safety.supervisor import Status


@dataclass(frozen=True)
class RobotStatus:
    """The robot's own view of itself. None of it is the simulator's ground truth."""

    time_s: float  # the robot's clock
    mode: str  # the supervisor's; commands are taken only while it is "tracking"
    faults: list[str]  # latched until `Robot.resume`
    conditions: list[str]  # the faults and warnings that hold now
    prompt: str  # what the operator should do next, if anything
    readings: dict[str, float]  # such as battery_share
    position_m: tuple[float, float, float]  # of the pelvis, in the odom frame
    orientation_wxyz: tuple[float, float, float, float]
    heading_rad: float
    joint_rad: dict[str, float]
    owners: dict[str, str]  # the command that has each of base, left_arm and right_arm
    playing: str  # the skill that is playing, or "driving"; empty while it stands still
    steering: dict[str, float]  # the amounts that apply
    refusal: str  # why velocity commands are being ignored, while they are

    @classmethod
    def of(cls, state: RobotState, supervisor: Status, arbiter: ArbiterStatus) -> "RobotStatus":
        """Put together what the sensors, the supervisor and the arbiter say."""
        w, x, y, z = state.pelvis_quat_wxyz.tolist()
        x_m, y_m, z_m = state.pelvis_position_m.tolist()
        return cls(
            time_s=state.stamp_ns / 1e9,
            mode=supervisor.mode,
            faults=supervisor.faults,
            conditions=supervisor.conditions,
            prompt=supervisor.prompt,
            readings=supervisor.readings,
            position_m=(x_m, y_m, z_m),
            orientation_wxyz=(w, x, y, z),
            heading_rad=math.remainder(2 * math.atan2(z, w), math.tau),
            joint_rad=dict(zip(g1.JOINTS, state.joint_rad.tolist(), strict=True)),
            owners={str(part): name for part, name in arbiter.owners.items()},
            playing=arbiter.playing,
            steering=arbiter.steering,
            refusal=arbiter.refusal,
        )
