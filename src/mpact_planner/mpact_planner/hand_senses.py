"""A running task's senses, in the form that the hand steps use."""

from collections.abc import Sequence
from dataclasses import replace

from mpact_core import g1
from mpact_core.hand import HandState
from mpact_core.scene import Look
from mpact_planner.context import AnnouncedDecision, TaskContext
from mpact_planner.predictor import Candidate, Decision, Observation


class HandSenses:
    """Looks for a hand step, and counts and passes on its decisions."""

    def __init__(self, task: TaskContext) -> None:
        self._task = task
        self._last: AnnouncedDecision | None = None

    async def look(self, names: Sequence[str]) -> Look:
        """A fresh look."""
        return await self._task.look(*names)

    def announce(
        self, observation: Observation, decision: Decision, chosen: Candidate, side: g1.Side
    ) -> None:
        """Count a decision, and pass it on."""
        self._task.result.primitives += not decision.done
        observation = replace(observation, instruction=self._task.request.instruction)
        now_ns = self._task.body.state.stamp_ns
        self._last = AnnouncedDecision(now_ns, 0, side, observation, decision, chosen)
        self._task.announce(self._last)

    def announce_done(self) -> None:
        """Close the task's decisions, if it had any, with one that says that it is done."""
        if last := self._last:
            done = replace(last.decision, done_probability=1.0)
            self.announce(last.observation, done, last.chosen, last.side)

    def show_grasp(self, side: g1.Side, hand_in_odom: HandState) -> None:
        """Pass on the wrist pose at which the hand is going to act."""
        self._task.show_grasp(hand_in_odom)
