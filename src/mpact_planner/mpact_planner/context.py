"""What an instruction is, and what its steps have to work with while it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_core.instruction import checked_instruction
from mpact_core.results import TaskResult
from mpact_core.scene import Look
from mpact_core.steps import Step, check_steps
from mpact_planner.navigation.goal import PoseGoal
from mpact_planner.predictor import Candidate, Decision, Observation
from mpact_planner.sequence import PrimitiveSequence
from mpact_policy.link import BodyLink
from mpact_policy.skills.choreography import MAX_SECONDS


@dataclass(frozen=True)
class TaskRequest:
    """One thing to do: a sentence, steps, a recording's tokens, or the state predictor's task."""

    instruction: str = ""
    steps: Sequence[Step] = ()
    recording: PrimitiveSequence | None = None
    state_only: bool = False
    goal: PoseGoal | None = None
    seconds: float = 0.0  # of a whole-body skill for which no time is said; zero means the default

    def __post_init__(self) -> None:
        given = [self.instruction, self.steps, self.recording, self.state_only, self.goal]
        if sum(map(bool, given)) > 1:
            raise InputError(
                "give only one of an instruction, steps, a recording, state_only and a goal"
            )
        if self.instruction or not any(given):
            checked_instruction(self.instruction)
        if self.steps:
            check_steps(self.steps)
        if not 0 <= self.seconds <= MAX_SECONDS:
            raise InputError(f"seconds must be from 0 to {MAX_SECONDS:g}, not {self.seconds}")

    @property
    def title(self) -> str:
        """What to call it in a message."""
        if self.instruction:
            return self.instruction
        if self.goal:
            return "go_to"
        if self.steps:
            return "a list of steps"
        return "a recording" if self.recording else "the state predictor's task"


@dataclass(frozen=True)
class ImageFeatures:
    """What CLIP makes of one camera frame."""

    values: Floats  # (49, 768) patch tokens, or the (512,) pooled embedding
    stamp_ns: int


class Senses(Protocol):
    """The camera and the models behind it. No frame that they use is older than `not_before_ns`."""

    async def look(self, names: Sequence[str], not_before_ns: int) -> Look:
        """Update the scene, and say which thing each name means."""

    async def look_with_frame(self, not_before_ns: int) -> Look:
        """Update the scene, and give the frame that shows it too."""

    async def forget_scene(self) -> None:
        """Make the next look start afresh."""

    async def text_features(self, instruction: str) -> Floats:
        """CLIP's embedding of some words."""

    async def image_features(self, not_before_ns: int, *, pooled: bool) -> ImageFeatures:
        """CLIP's features of a frame."""


@dataclass(frozen=True)
class AnnouncedDecision:
    """One of a predictor's decisions, for those who record or draw it."""

    stamp_ns: int
    image_stamp_ns: int
    side: g1.Side
    observation: Observation
    decision: Decision
    chosen: Candidate


@dataclass(frozen=True)
class TaskContext:
    """Everything that a running task reaches the outside through."""

    request: TaskRequest
    body: BodyLink
    senses: Senses
    result: TaskResult  # for its steps to fill in
    report: Callable[[], None]  # tells the client that `result` has changed
    announce: Callable[[AnnouncedDecision], None]
    show_grasp: Callable[[HandState], None] = lambda wrist_in_odom: None

    async def look(self, *names: str) -> Look:
        """A fresh look."""
        return await self.senses.look(names, self.body.state.stamp_ns)
