"""Serving an action whose goals end when they are cancelled, or when their client has gone."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse

from mpact_core.results import CANCELLED
from mpact_node import interface
from mpact_node.node import StackNode

CLIENT_GONE = "the program that asked for it has gone"
CLIENT_NODE = "mpact_robot"  # the Python API's
GONE_AFTER_S = 1.0  # without a heartbeat
FIRST_BEAT_S = 3.0  # a new client's heartbeat may not be discovered yet
_SELF_NAMING_NODES = (CLIENT_NODE, "planner")  # these give `client` in every goal
_CHECK_S = 0.1


class Goal:
    """One goal that is being carried out."""

    def __init__(self, handle: Any) -> None:
        self.request = handle.request
        self.succeeded = False  # for whoever carries it out to set
        self.is_abandoned = False
        self.silent_after_s = time.monotonic() + FIRST_BEAT_S
        self.possible_senders: set[bytes] = set()
        self._handle = handle

    @property
    def why_unwanted(self) -> str:
        """Why the goal should end now; empty while it is still wanted."""
        if self._handle.is_cancel_requested:
            return CANCELLED
        return CLIENT_GONE if self.is_abandoned else ""

    def publish_feedback(self, feedback: Any) -> None:
        """Tell the client how it is going."""
        self._handle.publish_feedback(feedback)


class GoalServer:
    """Runs `execute` for each goal, side by side, and watches their clients."""

    def __init__(
        self, node: StackNode, action: interface.Action, execute: Callable[[Goal], Awaitable[Any]]
    ) -> None:
        self._node, self._execute = node, execute
        self._feedback_topic = node.resolve_topic_name(f"{action.name}/_action/feedback")
        self._goals: list[Goal] = []
        self._checked_s = time.monotonic()
        self._timer = node.every(_CHECK_S, self._check_clients)
        self._timer.cancel()
        interface.CLIENT_HEARTBEAT.subscribe(node, self._on_heartbeat)
        self._server = ActionServer(
            node, action.type, action.name, self._run, cancel_callback=self._on_cancel
        )

    async def _run(self, handle: Any) -> Any:
        self._goals.append(goal := Goal(handle))
        if self._timer.is_canceled():
            self._timer.reset()
        try:
            self._check_clients()
            result = await self._execute(goal)
        finally:
            self._goals.remove(goal)
            if not self._goals:
                self._timer.cancel()
        if goal.succeeded:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result

    def _on_cancel(self, _: Any) -> CancelResponse:
        self._node.wake()
        return CancelResponse.ACCEPT

    def _on_heartbeat(self, name: Any) -> None:
        for goal in self._goals:
            if goal.request.client == name.data:
                goal.silent_after_s = time.monotonic() + GONE_AFTER_S

    def _check_clients(self) -> None:
        now_s = time.monotonic()
        was_listening = now_s - self._checked_s < 3 * _CHECK_S
        self._checked_s = now_s
        for goal in self._goals:
            if not goal.request.client:
                self._check_graph(goal)
            elif was_listening:
                goal.is_abandoned |= now_s > goal.silent_after_s
            else:  # the silence was this node's own
                goal.silent_after_s = max(goal.silent_after_s, now_s + GONE_AFTER_S)

    def _check_graph(self, goal: Goal) -> None:
        """ROS does not say who sent a goal, but it was one of those who listened for feedback."""
        listeners = {
            bytes(listener.endpoint_gid)
            for listener in self._node.get_subscriptions_info_by_topic(self._feedback_topic)
            if listener.node_name not in _SELF_NAMING_NODES
        }
        if goal.possible_senders:
            goal.is_abandoned |= goal.possible_senders.isdisjoint(listeners)
        else:
            goal.possible_senders = listeners
