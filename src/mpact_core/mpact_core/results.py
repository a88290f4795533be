"""How a command ended, or how far it has come."""

import math
from dataclasses import dataclass, field

from mpact_core import g1
from mpact_core.steps import Step

CANCELLED = "cancelled"
WAS_RESET = "the robot was reset"


@dataclass
class Result:
    """What became of one command. It fills in while the command runs."""

    command: str  # what was asked for, in words
    is_over: bool = False
    success: bool = False
    reason: str = ""  # how it ended

    def end(self, reason: str, *, success: bool) -> None:
        """Note that the command is over."""
        self.is_over, self.success, self.reason = True, success, reason


@dataclass
class HandResult(Result):
    """The result of moving a hand, with what the encoders say is left of the way."""

    position_error_m: float = math.nan  # unless the motion ran to its end
    angle_error_rad: float = math.nan


@dataclass
class StreamResult(Result):
    """The result of a stream of targets. It succeeds if it ends because its targets ceased."""

    # Why `left_arm`, `right_arm` or `base` stays short of its target, or `targets` are dropped.
    hindrances: dict[str, str] = field(default_factory=dict)


@dataclass
class PlayResult(Result):
    """The result of playing whole-body motion, with what its rehearsal made of it."""

    refused: bool = False  # it failed in rehearsal, and the robot did not move
    changes: list[str] = field(default_factory=list)  # each repair, with its times
    at_full_speed: bool = True


@dataclass
class TaskResult(Result):
    """The result of an instruction."""

    steps: list[Step] = field(default_factory=list)
    steps_done: int = 0
    holding: dict[g1.Side, str] = field(default_factory=dict)  # the name of what each hand holds
    abstained: bool = False  # it was understood, but the scene does not allow it
    primitives: int = 0  # how many of M-PACT's were started
    skill: str = ""  # the last whole-body skill that it played
