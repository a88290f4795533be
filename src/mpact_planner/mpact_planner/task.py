"""The task loop: predict a primitive, realize it, observe again."""

from contextlib import suppress
from typing import Protocol

import numpy as np

from mpact_core import g1
from mpact_core.errors import InputError, MotionError, UnreachableError
from mpact_core.hand import EFFECT_SIZE, ROTATION, TRANSLATION, HandGoal
from mpact_planner.predictor import Decision, Observation, Predictor

_AT_START_M, _AT_START_RAD = 0.03, 0.15
_LIFT_M = 0.05


class Body(Protocol):
    """The robot as the loop sees it: through ROS in the planner node, directly in evaluation."""

    async def observe(self, instruction: str, side: g1.Side, *, pooled: bool) -> Observation: ...

    async def move(self, goal: HandGoal) -> None:
        """Return when the hand has settled; raise a MotionError if it will not."""

    def announce(self, observation: Observation, decision: Decision) -> None: ...


async def perform_task(
    instruction: str, predictor: Predictor, body: Body, max_primitives: int
) -> None:
    """Return when the predictor says that the task is done; raise an MpactError otherwise."""

    async def look() -> tuple[Observation, Decision]:
        observation = await body.observe(instruction, predictor.side, pooled=predictor.pooled)
        return observation, predictor.decide(observation)

    observation, decision = await look()
    if decision.known_probability < 0.5:
        examples = ", ".join(f'"{text}"' for text in predictor.bundle["example_instructions"])
        raise InputError(
            f"no planner knows {instruction!r}; try {examples}, or a motion that "
            "`mpact skill` lists"
        )

    # Demonstrations begin at one pose, with the arm out of the camera's way.
    to_start = observation.hand_in_torso.effect_to(predictor.start_in_torso)
    distance_m, angle_rad = (np.linalg.norm(to_start[part]) for part in (TRANSLATION, ROTATION))
    if distance_m > _AT_START_M or angle_rad > _AT_START_RAD:
        with suppress(UnreachableError):  # first off whatever the last task left it resting on
            await body.move(HandGoal.from_effect(predictor.side, _LIFT_M * np.eye(EFFECT_SIZE)[2]))
        await body.move(HandGoal(predictor.side, predictor.start_in_torso))
        observation, decision = await look()

    for _ in range(max_primitives):
        if decision.done:
            break
        body.announce(observation, decision)
        await body.move(HandGoal.from_effect(predictor.side, decision.effect))
        observation, decision = await look()
    if not decision.done:
        raise MotionError(f"the task was not done after {max_primitives} primitives")
    body.announce(observation, decision)
