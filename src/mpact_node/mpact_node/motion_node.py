"""What the nodes that move the robot through an action share."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from mpact_core.errors import MotionError
from mpact_core.state import RobotState
from mpact_node import interface
from mpact_node.node import StackNode

REPLY_TIMEOUT_S = 10.0
_STATE_TIMEOUT_S = 10.0  # generous: the supervisor, not this, is what keeps the robot safe
_REMEMBERED_STATES = 20
_HANDOVER_S = 0.5
NOT_FOLLOWING = "the supervisor is not passing on commands; see why with: mpact status"


class MotionNode(StackNode):
    """Runs one goal at a time, and only while the supervisor passes commands on."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._state: RobotState | None = None
        self._heard_s = 0.0
        self._busy = False
        self.recent_states = deque[RobotState](maxlen=_REMEMBERED_STATES)
        self.on_robot_state(self._on_state, interface.RECENT)

    @property
    def state(self) -> RobotState:
        if self._state is None or time.monotonic() - self._heard_s > _STATE_TIMEOUT_S:
            raise MotionError("no robot state is arriving; is the bridge running?")
        return self._state

    @property
    def stamp_ns(self) -> int:
        return self._state.stamp_ns if self._state else 0

    @contextmanager
    def only_goal(self) -> Iterator[None]:
        if self._busy:
            raise MotionError(
                f"{self.get_name()} is busy with another goal; wait for it or cancel it"
            )
        self._busy = True
        try:
            yield
        finally:
            self._busy = False

    async def state_from(self, stamp_ns: int) -> RobotState:
        """The newest state, once it is stamped no earlier than `stamp_ns`."""
        await self.until(
            lambda: self._state and self._state.stamp_ns >= stamp_ns,
            "no robot state of that time arrived; is the bridge running?",
            _STATE_TIMEOUT_S,
        )
        # The supervisor announces that it is tracking a tick before a state says so.
        await self.until(lambda: self.state.following, NOT_FOLLOWING, _HANDOVER_S)
        return self.state

    async def while_moving(self, goal: Any, finished: Callable[[], object]) -> None:
        """Wait for `finished` or for the goal to be cancelled, unless the supervisor steps in."""

        def over() -> object:
            if not self.state.following:
                raise MotionError(NOT_FOLLOWING)
            return finished() or goal.is_cancel_requested

        await self.until(over)

    def _on_state(self, state: RobotState) -> None:
        if state.stamp_ns != self.stamp_ns:
            self.recent_states.append(state)
        self._state, self._heard_s = state, time.monotonic()
        self.wake()


def conclude(goal: Any, *, succeeded: bool) -> None:
    if succeeded:
        goal.succeed()
    elif goal.is_cancel_requested:
        goal.canceled()
    else:
        goal.abort()
