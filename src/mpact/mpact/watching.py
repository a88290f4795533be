"""What a program can learn of a robot without commanding it, whoever else does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from mpact_core.arrays import Floats, RgbImage
from mpact_core.results import TaskResult
from mpact_core.scene import Scene
from mpact_core.state import RobotState

Platform = Literal["in_process", "simulator", "emulator", "real"]
TaskPhase = Literal["under_way", "succeeded", "failed"]
REMEMBERED_TASKS = 10


@dataclass(frozen=True)
class Abilities:
    """What this robot is, and what it can be asked for."""

    platform: Platform
    takes_instructions: bool
    skills: list[str]  # none in arms mode
    controls: dict[str, tuple[float, float]]  # the lowest and highest amount of each


@dataclass(frozen=True, eq=False)
class HandDecision:
    """A predictor's choice of a hand's next motion. Vectors are in `torso_link`."""

    stamp_ns: int
    instruction: str
    is_done: bool  # it chose to make no more
    wrist_m: Floats
    chosen_m: Floats  # from the wrist
    candidates_m: Floats  # (candidates, 3)
    probabilities: Floats  # (candidates,)


@dataclass(frozen=True)
class Listener:
    """Functions to be called with each piece of news. Only what has one is fetched.

    Times are the robot's, in nanoseconds. The different kinds may arrive in any order.
    """

    on_state: Callable[[RobotState], None] | None = None
    on_reference: Callable[[int, Floats], None] | None = None  # the joint angles that were wanted
    on_image: Callable[[int, RgbImage], None] | None = None
    on_decision: Callable[[HandDecision], None] | None = None
    on_tasks: Callable[[dict[str, TaskPhase]], None] | None = None  # the recent ones, by their ids
    on_depth: Callable[[int, Floats], None] | None = None  # in metres, aligned to an image
    # In one process an image is drawn only for a listener, and only if this agrees to its time.
    wants_image: Callable[[int], bool] = lambda stamp_ns: True


class Watcher(Protocol):
    """The part of a back end that only listens."""

    def abilities(self) -> Abilities:
        """What the robot is, and what it can be asked for."""

    def image(self) -> RgbImage | None:
        """The camera's latest image, if it is sending."""

    def scene(self) -> Scene:
        """What the last look found."""

    def tasks(self) -> list[TaskResult]:
        """The latest instructions, oldest first."""

    def listen(self, listener: Listener) -> None:
        """Call a listener's functions during all later waits."""

    def stop_listening(self, listener: Listener) -> None:
        """Call them no more."""

    def is_running(self) -> bool:
        """Whether the stack is there."""
