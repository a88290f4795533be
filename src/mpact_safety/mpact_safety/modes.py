"""The supervisor's modes, and what the two ways of taking control have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum

from mpact_core.arrays import Floats
from mpact_core.state import MotorCommand, RobotState
from mpact_safety.faults import Response
from mpact_safety.health import Health
from mpact_safety.remote import Gesture


class Mode(StrEnum):
    """What the motors are following."""

    IDLE = "idle"  # nothing is written to the robot
    RELEASING = "releasing"  # the factory controller is being asked to let go
    RAMPING = "ramping"  # towards the standing pose, or the arms' weight towards 1
    HOLDING = "holding"  # the standing pose, stiffly, while the robot is lowered onto its feet
    STANDING = "standing"  # the supervisor's own stand, or its hold of the arms
    TRACKING = "tracking"  # the tracker node's commands reach the motors
    FADING = "fading"  # the arms' weight towards 0
    DAMPING = "damping"
    OFF = "off"


@dataclass(frozen=True)
class Situation:
    """All that a sequence goes by on one tick."""

    state: RobotState
    health: Health
    gesture: Gesture | None
    responses: set[Response]  # to the latched faults
    may_arm: bool
    arms_lowered: bool  # both hands are down and empty, so letting go of them harms nothing


class Sequence(ABC):
    """The way from the factory controller to standing, and back."""

    weight = 1.0  # our share of the arms, beside the factory controller's

    def __init__(self, mode: Mode) -> None:
        self.mode = mode  # never TRACKING: to a sequence, that is a way of STANDING
        self._entered_ns = 0

    @abstractmethod
    def advance(self, now: Situation) -> str | None:
        """Change mode if it is time to. Returns the name of a fault, if one arose."""

    @abstractmethod
    def command(
        self, state: RobotState, target_rad: Floats | None, gravity_nm: Floats
    ) -> MotorCommand:
        """This tick's command. There is a target only while standing."""

    @abstractmethod
    def prompt(self, now: Situation) -> str:
        """What the operator should do next, if anything."""

    def _enter(self, mode: Mode, state: RobotState) -> None:
        self.mode, self._entered_ns = mode, state.stamp_ns

    def _seconds_in_mode(self, state: RobotState) -> float:
        return (state.stamp_ns - self._entered_ns) / 1e9
