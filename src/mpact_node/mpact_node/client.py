"""A blocking client of a running stack, for commands, scripts and tests."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import rclpy
from mpact_msgs.action import MoveHand, PerformTask
from mpact_msgs.msg import SupervisorStatus
from rclpy.signals import SignalHandlerOptions

from mpact_core.errors import MotionError, SetupError
from mpact_core.hand import HandGoal
from mpact_node import interface
from mpact_node.messages import to_goal_message
from mpact_node.node import StackNode

C = TypeVar("C", bound="StackClient")


class StackClient(StackNode):
    """`check` is called all through every wait; it may raise to end the wait."""

    def __init__(self, check: Callable[[], None] = lambda: None, timeout_s: float = 10.0) -> None:
        super().__init__("mpact_client")
        self.status = SupervisorStatus()
        self.timeout_s = timeout_s
        self._check = check
        self._clients_by_name: dict[str, Any] = {}
        self._servers_by_goal: dict[bytes, Any] = {}
        interface.STATUS.subscribe(self, lambda status: setattr(self, "status", status))

    def wait(
        self, condition: Callable[[], object], what: str, timeout_s: float | None = None
    ) -> None:
        def checked() -> object:
            self._check()
            return condition()

        timeout_s = self.timeout_s if timeout_s is None else timeout_s
        if not self.spin_until(checked, time.monotonic() + timeout_s):
            raise SetupError(f"waited {timeout_s:g} s in vain for {what}")

    def ready(self, endpoint: interface.Service | interface.Action) -> Any:
        """The endpoint's rclpy client, once its server is there."""
        if endpoint.name not in self._clients_by_name:
            self._clients_by_name[endpoint.name] = endpoint.client(self)
        client = self._clients_by_name[endpoint.name]
        is_service = isinstance(endpoint, interface.Service)
        self.wait(client.service_is_ready if is_service else client.server_is_ready, endpoint.name)
        return client

    def result(self, future: Any, what: str, timeout_s: float | None = None) -> Any:
        self.wait(future.done, what, timeout_s)
        return future.result()

    def call(self, service: interface.Service, **request: Any) -> Any:
        return self.result(
            self.ready(service).call_async(service.type.Request(**request)), service.name
        )

    def start(
        self,
        action: interface.Action,
        goal: Any,
        on_feedback: Callable[[Any], None] = lambda _: None,
    ) -> Any:
        """Send a goal, and return its handle."""
        server = self.ready(action)
        sent = server.send_goal_async(goal, lambda message: on_feedback(message.feedback))
        handle = self.result(sent, action.name)
        self._servers_by_goal[bytes(handle.goal_id.uuid)] = server
        return handle

    def finish(self, handle: Any) -> Any:
        """A goal's result. Ctrl-C cancels the goal."""
        ended, server = (
            handle.get_result_async(),
            self._servers_by_goal.pop(bytes(handle.goal_id.uuid)),
        )
        try:
            self.wait(lambda: ended.done() or not server.server_is_ready(), "the result", math.inf)
        except KeyboardInterrupt:
            self.spin_until(handle.cancel_goal_async().done, time.monotonic() + 1)
            raise
        if not ended.done():
            raise MotionError("the node that had the goal has gone; see why with: mpact status")
        return ended.result().result

    def move_hand(self, goal: HandGoal) -> MoveHand.Result:
        result = self.finish(self.start(interface.MOVE_HAND, to_goal_message(goal)))
        if result.outcome != MoveHand.Result.REACHED:
            raise MotionError(result.message)
        return result

    def perform_task(self, instruction: str) -> PerformTask.Result:
        goal = PerformTask.Goal(instruction=instruction)
        return self.finish(self.start(interface.PERFORM_TASK, goal))


@contextmanager
def connected(make_client: Callable[[], C]) -> Iterator[C]:
    """A client on the ROS domain and network that the environment names."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        client = make_client()
        try:
            yield client
        finally:
            client.close()
    finally:
        rclpy.try_shutdown()
