"""Every fault, and what the supervisor does about it. docs/safety.md gives the thresholds."""

from enum import Enum, auto
from typing import NamedTuple


class Response(Enum):
    """Whole-body mode / arms mode."""

    STAND = auto()  # the supervisor's own stand / hold the arms
    YIELD = auto()  # as STAND, with the arms giving way
    REST = auto()  # stand and ask for support / fade out, once the hands are down and empty
    LEAVE = auto()  # stand until supported, damp and exit / as REST, and exit
    DAMP = auto()  # damp / fade out


class Fault(NamedTuple):
    """What the supervisor does about a fault, and what it tells the operator."""

    response: Response
    meaning: str


FAULTS = {
    "stop": Fault(Response.STAND, "a stop was requested"),
    "camera_lost": Fault(Response.STAND, "the camera went silent"),
    "context_lost": Fault(Response.STAND, "the context node went silent"),
    "planner_lost": Fault(Response.STAND, "the planner node went silent"),
    "ik_lost": Fault(Response.STAND, "the IK node went silent"),
    "command_expired": Fault(Response.STAND, "the tracker's commands came late or stopped"),
    "command_invalid": Fault(
        Response.STAND, "a command was not 43 finite numbers, or had wild gains"
    ),
    "target_jump": Fault(Response.STAND, "a joint target jumped"),
    "target_range": Fault(Response.STAND, "a joint target was outside the joint's range"),
    "state_invalid": Fault(Response.STAND, "a state held a non-finite value or a bad quaternion"),
    "oscillation": Fault(Response.STAND, "a joint is shaking"),
    "hand_fault": Fault(Response.STAND, "a hand is silent, hot or in error"),
    "arm_contact": Fault(Response.YIELD, "something pushed on an arm"),
    "hot": Fault(Response.REST, "a motor is hot"),
    "heating": Fault(Response.REST, "a motor will be hot within a minute"),
    "battery_low": Fault(Response.REST, "the battery is low"),
    "motor_error": Fault(Response.REST, "a motor reports an error"),
    "arm_failure": Fault(Response.REST, "an arm joint failed, and is left limp"),
    "overload": Fault(Response.REST, "a motor stayed at its torque limit"),
    "steep_slope": Fault(Response.REST, "the floor is too steep to move on"),
    "remote_lost": Fault(Response.REST, "the remote is silent"),
    "rival_writer": Fault(Response.REST, "another program is commanding the motors"),
    "watchdog_lost": Fault(Response.REST, "the watchdog process ended"),
    "shutdown": Fault(Response.LEAVE, "the stack was told to end"),
    "ros_lost": Fault(Response.LEAVE, "the bridge node ended"),
    "emergency": Fault(Response.DAMP, "L2+B was pressed"),
    "state_lost": Fault(Response.DAMP, "the robot's state stopped arriving"),
    "state_frozen": Fault(Response.DAMP, "the robot's clock stopped"),
    "fall": Fault(Response.DAMP, "the robot tilted too far"),
    "joint_speed": Fault(Response.DAMP, "a joint moved faster than its limit"),
    "joint_range": Fault(Response.DAMP, "a joint is outside its range"),
    "overheated": Fault(Response.DAMP, "a motor is at its temperature limit"),
    "factory_changed": Fault(Response.DAMP, "Unitree's controller no longer lends the arms"),
    "robot_restarted": Fault(Response.DAMP, "the robot has restarted, and must be armed again"),
    "release_failed": Fault(Response.DAMP, "the factory controller would not let go"),
}

# Shown, but not latched.
WARNINGS = {
    "warm": "a motor is warm",
    "battery_warning": "the battery is under 30%",
    "tracker_slow": "the tracker is not answering in time, so the robot cannot be armed",
}
