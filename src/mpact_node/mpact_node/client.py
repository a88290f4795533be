"""A blocking ROS client of a running stack, under the Python API, the trials and the tests."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import rclpy
from mpact_msgs.msg import SupervisorStatus
from rclpy.signals import SignalHandlerOptions
from typing_extensions import override

from mpact_core.errors import MotionError, SetupError
from mpact_core.processes import interrupt_held_back
from mpact_node import interface, network
from mpact_node.goals import CLIENT_NODE
from mpact_node.node import StackNode

_CATCHING_UP_S = 0.003
Client = TypeVar("Client", bound="StackClient")


class StackClient(StackNode):
    """Calls services and sends goals, and serves its subscriptions while it waits.

    `check` is called all through every wait; it may raise to end the wait.
    """

    def __init__(self, timeout_s: float = 10.0, **options: Any) -> None:
        super().__init__(CLIENT_NODE, start_parameter_services=False, **options)
        self.check: Callable[[], None] = lambda: None
        self.status = SupervisorStatus()
        self.timeout_s = timeout_s
        self._clients_by_name: dict[str, Any] = {}
        self._servers_by_goal: dict[bytes, Any] = {}
        interface.STATUS.subscribe(self, lambda status: setattr(self, "status", status))

    @classmethod
    def on_domain(cls, domain: int, **options: Any) -> Self:
        """A client with a ROS context of its own. Call it within `network.joining`."""
        context = rclpy.Context()
        no_signals = SignalHandlerOptions.NO
        no_log_file = ["--ros-args", "--disable-external-lib-logs"]  # the home may be read-only
        rclpy.init(
            args=no_log_file, context=context, domain_id=domain, signal_handler_options=no_signals
        )
        return cls(context=context, **options)

    @override
    def _serve_one(self, timeout_s: float) -> None:
        # Interrupted half way, rclpy's executor prints tracebacks, loses the message in hand, or
        # swallows the Ctrl-C. It must still work afterwards, to cancel the goal.
        with interrupt_held_back():
            super()._serve_one(timeout_s)

    def wait(
        self, condition: Callable[[], object], what: str, timeout_s: float | None = None
    ) -> None:
        """Wait for a condition, or raise a SetupError that names `what`."""

        def checked() -> object:
            self.check()
            return condition()

        timeout_s = self.timeout_s if timeout_s is None else timeout_s
        if not self.spin_until(checked, time.monotonic() + timeout_s):
            raise SetupError(f"waited {timeout_s:g} s in vain for {what}")

    def catch_up(self) -> None:
        """Take what has arrived since the last wait."""
        self.spin_until(lambda: False, time.monotonic() + _CATCHING_UP_S)

    def ready(self, endpoint: interface.Service | interface.Action) -> Any:
        """The endpoint's rclpy client, once its server is there."""
        if endpoint.name not in self._clients_by_name:
            self._clients_by_name[endpoint.name] = endpoint.client(self)
        client = self._clients_by_name[endpoint.name]
        is_service = isinstance(endpoint, interface.Service)
        self.wait(client.service_is_ready if is_service else client.server_is_ready, endpoint.name)
        return client

    def result(self, future: Any, what: str, timeout_s: float | None = None) -> Any:
        """A future's result."""
        self.wait(future.done, what, timeout_s)
        return future.result()

    def call(self, service: interface.Service, **request: Any) -> Any:
        """A service's reply."""
        server = self.ready(service)
        with interrupt_held_back():
            reply = server.call_async(service.type.Request(**request))
        return self.result(reply, service.name)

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

    def close(self) -> None:
        """Leave the ROS graph, and end the client's own ROS context if it has one."""
        context = self.context
        super().close()
        if context is not rclpy.get_default_context():
            context.try_shutdown()


@contextmanager
def connected(domain: int, kind: type[Client], **options: Any) -> Iterator[Client]:
    """A client of the stack on a ROS domain, for the length of a block."""
    with network.joining(domain):
        client = kind.on_domain(domain, **options)
    try:
        yield client
    finally:
        client.close()
