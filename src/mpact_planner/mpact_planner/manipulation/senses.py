"""What a hand step sees through, under ROS and in one process alike."""

from collections.abc import Sequence
from typing import Protocol

from mpact_core import g1
from mpact_core.hand import HandState
from mpact_core.scene import Look
from mpact_planner.predictor import Candidate, Decision, Observation


class StepSenses(Protocol):
    """How a hand step sees, and shows what it is doing."""

    async def look(self, names: Sequence[str]) -> Look:
        """The scene in a frame that is no older than now, and what each name means in it."""

    def announce(
        self, observation: Observation, decision: Decision, chosen: Candidate, side: g1.Side
    ) -> None:
        """Tell of a primitive that is about to be carried out."""

    def show_grasp(self, side: g1.Side, hand_in_odom: HandState) -> None:
        """Show the wrist pose at which the hand is going to grip, let go or touch."""
