"""The robot as a hand step uses it, under ROS and in one process alike."""

from collections.abc import Sequence
from typing import Protocol

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.hand import HandState
from mpact_core.paths import ArmPath
from mpact_core.scene import Look
from mpact_core.state import RobotState
from mpact_planner.predictor import Candidate, Decision, Observation


class Link(Protocol):
    """What a hand step needs of a `BodyLink`."""

    @property
    def state(self) -> RobotState:
        """The newest state."""

    async def wait_until(self, stamp_ns: int) -> None:
        """Let the robot's time pass, or raise a MotionError if the command may not go on."""

    async def reference_rad(self, stamp_ns: int) -> Floats:
        """Where the reference has all of g1.JOINTS at a time, by the paths so far."""

    async def follow_arm_path(self, path: ArmPath, start_ns: int = 0) -> int:
        """Start an arm on a path, or join one on to its running path. Returns its end."""


class Senses(Protocol):
    """How a hand step sees, and shows what it is doing."""

    async def look(self, names: Sequence[str]) -> Look:
        """The scene in a frame that is no older than now, and what each name means in it."""

    def announce(
        self, observation: Observation, decision: Decision, chosen: Candidate, side: g1.Side
    ) -> None:
        """Tell of a primitive that is about to be carried out."""

    def show_grasp(self, side: g1.Side, hand_in_odom: HandState) -> None:
        """Show the wrist pose at which the hand is going to grip, let go or touch."""
