"""The base of every node: settings as parameters, waiting in coroutines, and a clean exit."""

import dataclasses
import faulthandler
import gc
import math
import signal
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.action import ActionClient, ActionServer
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from std_msgs.msg import String
from typing_extensions import override

from mpact_core.errors import InputError, MotionError
from mpact_core.processes import ENDING_SIGNALS, interrupt_on_signals, run_reporting_errors
from mpact_core.settings import Settings
from mpact_core.state import RobotState
from mpact_node import interface
from mpact_node.messages import from_state_message

S = TypeVar("S", bound=Settings)

HEARTBEAT_S = 0.1
_POLL_S = 0.1
_LONGEST_END_S = 4  # `ros2 launch` waits 5 s for each signal
_LONGEST_STEP_NS, _NEW_BRIDGE_S = 30 * 10**9, 1.0


class StackNode(Node):
    """No node reads a ROS clock: time comes from the states' stamps, timeouts from the wall."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(
            name,
            automatically_declare_parameters_from_overrides=True,
            enable_rosout=False,
            **options,
        )
        self.running = True
        self._spinner = SingleThreadedExecutor(context=self.context)
        self._spinner.add_node(self)
        self._sleepers: list[Future] = []
        self._poll_timer = None
        self._hearts: list[threading.Thread] = []

    # rclpy's executor spends more on each endpoint's default QoS warnings, at every message, than
    # we spend on the message. The other side of a mismatch still warns.
    @override
    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(*arguments, event_callbacks=quiet, **options)

    @override
    def create_subscription(self, *arguments: Any, **options: Any) -> Any:
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        return super().create_subscription(*arguments, event_callbacks=quiet, **options)

    def declare_settings(self, kind: type[S]) -> S:
        """Read the parameters once, refusing any that `kind` lacks, and show them as read-only."""
        given = {name: p.value for name, p in self.get_parameters_by_prefix("").items()}
        for built_in in ("use_sim_time", "start_type_description_service"):
            given.pop(built_in, None)
        try:
            settings = kind.parse(given)
        except InputError as error:
            raise InputError(f"{self.get_name()}: {error}") from error
        for field in dataclasses.fields(kind):
            if field.name in given:
                self.undeclare_parameter(field.name)
            descriptor = ParameterDescriptor(
                description=field.metadata["description"], read_only=True
            )
            self.declare_parameter(
                field.name, getattr(settings, field.name), descriptor, ignore_override=True
            )
        return settings

    def on_robot_state(self, callback: Callable[[RobotState], None], qos: Any = None) -> None:
        """Listen to the robot's states."""
        interface.ROBOT_STATE.subscribe(self, states_in_turn(callback), qos)

    def every(self, period_s: float, callback: Callable[[], None]) -> Any:
        """A timer on the wall clock."""
        return self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def serve(self, service: interface.Service, handler: Callable[[Any, Any], Any]) -> None:
        """Offer a service. Its handler may be a coroutine."""
        # Reentrant, so that a handler that waits does not shut out what it is waiting for.
        self.create_service(
            service.type, service.name, handler, callback_group=ReentrantCallbackGroup()
        )

    def start_heartbeat(self, topic: interface.Topic = interface.HEARTBEAT, name: str = "") -> None:
        """Tell the others that this node is at work; from a thread, so long work is no loss."""
        publisher, message = topic.publisher(self), String(data=name or self.get_name())

        def beat() -> None:
            while self.running:
                publisher.publish(message)
                time.sleep(HEARTBEAT_S)

        self._hearts.append(threading.Thread(target=beat, daemon=True))
        self._hearts[-1].start()

    def start_task(self, coroutine: Coroutine[Any, Any, None]) -> None:
        """Run a coroutine beside the callbacks."""
        self._spinner.create_task(coroutine)

    async def until(
        self, condition: Callable[[], object], complaint: str = "", timeout_s: float = math.inf
    ) -> None:
        """Wait for a condition, which is tested at every `wake` and ten times a second."""
        deadline = time.monotonic() + timeout_s
        while not condition():
            if time.monotonic() > deadline:
                raise MotionError(complaint)
            await self.woken()

    async def woken(self) -> None:
        """Wait for the next `wake`, which comes at least ten times a second."""
        self._poll_timer = self._poll_timer or self.every(_POLL_S, self.wake)
        self._sleepers.append(Future(executor=self._spinner))
        await self._sleepers[-1]

    async def reply(self, future: Future, complaint: str, timeout_s: float) -> Any:
        """Wait for a future's result, or raise a MotionError with the complaint."""
        future.add_done_callback(lambda _: self.wake())
        await self.until(future.done, complaint, timeout_s)
        return future.result()

    def wake(self) -> None:
        """Let every waiting coroutine look again."""
        sleepers, self._sleepers = self._sleepers, []
        for sleeper in sleepers:
            sleeper.set_result(None)

    def spin_until(self, condition: Callable[[], object], deadline: float = math.inf) -> bool:
        """Serve callbacks until a condition holds, a monotonic deadline, or the node's end."""
        while (
            not (holds := condition())
            and self.running
            and (left_s := deadline - time.monotonic()) > 0
        ):
            self._serve_one(min(left_s, _POLL_S))
        return bool(holds)

    def serve_pending(self, most: int) -> None:
        """Serve up to so many callbacks that are ready, without waiting."""
        for _ in range(most):
            self._serve_one(0)

    def _serve_one(self, timeout_s: float) -> None:
        self._spinner.spin_once(timeout_sec=timeout_s)

    def run(self) -> None:
        """Serve callbacks until the node is told to end."""
        self.spin_until(lambda: False)

    def close(self) -> None:
        """Leave the ROS graph."""
        self.running = False
        for heart in self._hearts:
            heart.join()
        self._spinner.shutdown(timeout_sec=0)
        for action_end in list(self.waitables):  # left alive, they stay listed in the ROS graph
            if isinstance(action_end, ActionServer | ActionClient):
                action_end.destroy()
        self.destroy_node()


def states_in_turn(callback: Callable[[RobotState], None]) -> Callable[[Any], None]:
    """A callback for state messages. Those out of turn, as from a replayed bag, are dropped."""
    newest_ns, heard_s = 0, -math.inf

    def deliver(message: Any) -> None:
        nonlocal newest_ns, heard_s
        try:
            state = from_state_message(message)
        except InputError:
            return  # no bridge sends such a state
        is_next = 0 <= state.stamp_ns - newest_ns < _LONGEST_STEP_NS
        if is_next or time.monotonic() - heard_s > _NEW_BRIDGE_S:
            newest_ns, heard_s = state.stamp_ns, time.monotonic()
            callback(state)

    return deliver


def _ask_to_end(node: StackNode) -> None:
    """If a callback or the middleware's teardown hangs, show where, and end all the same.

    The alarm needs no Python to run, and so also ends a process that is stuck in its exit.
    """
    node.running = False
    if not signal.getitimer(signal.ITIMER_REAL)[0]:
        faulthandler.register(signal.SIGALRM, chain=True)
        signal.alarm(_LONGEST_END_S)


def run_node(make_node: Callable[[], StackNode]) -> None:
    """A node's whole `main`. SIGINT and SIGTERM end it between callbacks."""

    def program() -> None:
        interrupt_on_signals()
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        try:
            node = make_node()
            for number in ENDING_SIGNALS:
                signal.signal(number, lambda *_: _ask_to_end(node))
            gc.freeze()  # start-up's objects would make each full collection outlast a tick
            try:
                node.run()
            finally:
                _ask_to_end(node)
                node.close()
        finally:
            for number in ENDING_SIGNALS:  # `ros2 launch` repeats a Ctrl-C, during Python's exit
                signal.signal(number, signal.SIG_IGN)
            rclpy.try_shutdown()

    with suppress(KeyboardInterrupt):
        run_reporting_errors(program)
