"""The task loop: predict a primitive, realize it, observe again."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Protocol

import numpy as np

from mpact_core.errors import InputError, MotionError, UnreachableError
from mpact_core.hand import EFFECT_SIZE, ROTATION, TRANSLATION, HandGoal
from mpact_planner.predictor import Candidate, Decision, Observation, Predictor

_AT_START_M, _AT_START_RAD = 0.03, 0.15
_LIFT_M = 0.05


class Abstained(MotionError):
    """The predictor knows the task, but not in the scene that it sees."""


class TaskBody(Protocol):
    """The robot as the loop sees it: through ROS in the planner node, directly in evaluation."""

    async def observe(self, instruction: str, predictor: Predictor) -> Observation:
        """The hand, and whichever of the words and the image the predictor reads."""

    async def move(self, goal: HandGoal, started: Callable[[], None] = ...) -> None:
        """Return when the hand has settled; raise a MotionError if it will not.

        An UnreachableError comes before `started` is called, and before anything moves.
        """

    def announce(self, observation: Observation, decision: Decision, chosen: Candidate) -> None:
        """Tell of a decision that is being carried out."""


async def perform_task(
    instruction: str, predictor: Predictor, body: TaskBody, max_primitives: int
) -> None:
    """Return when the predictor says that the task is done; raise an MpactError otherwise."""

    async def look() -> tuple[Observation, Decision]:
        observation = await body.observe(instruction, predictor)
        return observation, predictor.decide(observation)

    observation, decision = await look()
    if decision.known_probability < 0.5:
        examples = ", ".join(f'"{text}"' for text in predictor.bundle["example_instructions"])
        raise InputError(
            f"no planner knows {instruction!r}; try {examples}, or a motion that "
            "`mpact skill` lists"
        )
    # Going to the start would drop what the hand holds.
    is_gripping = observation.hand.is_gripping
    if not (is_gripping or _is_at_start(observation, predictor)):
        with suppress(UnreachableError):  # first off whatever the last task left it resting on
            await body.move(HandGoal.from_effect(predictor.side, _LIFT_M * np.eye(EFFECT_SIZE)[2]))
        await body.move(HandGoal(predictor.side, predictor.start_in_torso))
        observation, decision = await look()
    if decision.possible_probability < 0.5:
        raise Abstained(
            f"abstained from {instruction!r}: "
            + (
                "the hand holds something; put that away first"
                if is_gripping
                else "what it names is not in sight, or its place is taken"
            )
        )

    for _ in range(max_primitives):
        if decision.done:
            break
        await _take_likeliest_reachable(observation, decision, predictor, body)
        observation, decision = await look()
    if not decision.done:
        raise MotionError(f"the task was not done after {max_primitives} primitives")
    body.announce(observation, decision, decision.candidates[0])


def _is_at_start(observation: Observation, predictor: Predictor) -> bool:
    """Demonstrations begin at one pose, with the arm out of the camera's way."""
    to_start = observation.hand.measured.effect_to(predictor.start_in_torso)
    distance_m, angle_rad = (np.linalg.norm(to_start[part]) for part in (TRANSLATION, ROTATION))
    return bool(distance_m <= _AT_START_M and angle_rad <= _AT_START_RAD)


async def _take_likeliest_reachable(
    observation: Observation, decision: Decision, predictor: Predictor, body: TaskBody
) -> None:
    refusals = []
    for candidate in decision.candidates:
        goal = HandGoal.from_effect(predictor.side, candidate.effect)
        try:
            return await body.move(goal, partial(body.announce, observation, decision, candidate))
        except UnreachableError as refusal:
            refusals.append(refusal)
    raise refusals[0]
