"""The supervisor's ROS face, which the simulator's bridge and the robot's share."""

import math
import time
from abc import ABC, abstractmethod
from typing import Any

from mpact_msgs.msg import SupervisorStatus
from std_msgs.msg import Float64

from mpact_core import g1
from mpact_core.state import JointCommand, RobotState
from mpact_node import interface
from mpact_node.inbox import Inbox
from mpact_node.messages import from_command_message, to_state_message, to_time
from mpact_node.node import HEARTBEAT_S, StackNode
from mpact_safety.supervisor import Status

BRIDGE_PRIORITY = 11  # above the tracker, which has more to do once it has answered

_SILENCE_S = {"ik": 0.5, "planner": 0.5, "context": 0.5, "camera": 1.0}
_STATUS_PERIOD_S = 1.0
_MOST_UNANSWERED = 40  # told at once; more would overflow the topic's queue


class BridgeNode(StackNode, ABC):
    """Publishes states and the supervisor's status, and takes commands, stops and heartbeats."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._heard_s: dict[str, float] = {}
        self._last_status: tuple[object, ...] = ()
        self._status_due_s, self._mode_shown = 0.0, ""
        self._asked = -1, 0.0  # the newest state's stamp, and when it was published
        self._timed_ns = math.inf
        self._has_restarted = False

    @abstractmethod
    def submit(self, command: JointCommand) -> None:
        """Pass one of the tracker's commands to the supervisor."""

    @abstractmethod
    def report(self, fault: str) -> None:
        """Have the supervisor latch a fault."""

    @abstractmethod
    def clear_faults(self) -> list[str]:
        """Returns the faults that remain."""

    def open(self, *, watch_nodes: bool) -> None:
        """Appear on ROS.

        The subclass must serve `commands`. A node is watched from its first heartbeat until it has
        been reported lost.
        """
        self._states = interface.ROBOT_STATE.publisher(self)
        self._statuses = interface.STATUS.publisher(self)
        self._restarts = interface.RESTARTED.publisher(self)
        self._answer_times = interface.ANSWER_TIME.publisher(self)
        self.commands = Inbox(self, interface.JOINT_COMMAND, self._on_command)
        self.serve(interface.STOP, self._stop)
        self.serve(interface.CLEAR_FAULTS, self._clear)
        if watch_nodes:
            interface.HEARTBEAT.subscribe(self, lambda name: self._hear(name.data))
            interface.CAMERA_INFO.subscribe(self, lambda _: self._hear("camera"), raw=True)
            self._checked_s = time.monotonic()
            self.every(HEARTBEAT_S, self._check_nodes)

    def publish_state(self, state: RobotState, publisher: Any = None) -> None:
        """Ask the tracker for this tick's command, on `robot_state` or by another publisher."""
        self._asked = state.stamp_ns, time.monotonic()
        (publisher or self._states).publish(to_state_message(state))

    def publish_restart(self, stamp_ns: int) -> None:
        """Tell the nodes to forget what they know in the odom frame."""
        self._restarts.publish(to_time(stamp_ns))

    def publish_status(self, status: Status, stamp_ns: int) -> None:
        """Publish the supervisor's status if it has changed, or is due again."""
        has_restarted = "robot_restarted" in status.faults
        if has_restarted and not self._has_restarted:
            self.publish_restart(stamp_ns)
        self._has_restarted = has_restarted
        self._mode_shown = status.mode
        gist = status.mode, status.faults, status.conditions, status.prompt
        if gist == self._last_status and time.monotonic() < self._status_due_s:
            return
        self._last_status, self._status_due_s = gist, time.monotonic() + _STATUS_PERIOD_S
        self._statuses.publish(
            SupervisorStatus(
                stamp=to_time(stamp_ns),
                mode=status.mode,
                faults=status.faults,
                conditions=status.conditions,
                prompt=status.prompt,
                reading_names=list(status.readings),
                readings=list(status.readings.values()),
            )
        )

    def _on_command(self, message: Any) -> None:
        """Pass it on, then tell listeners how long it took. A tick with no answer took for ever."""
        command = from_command_message(message)
        arrived_s, (asked_ns, asked_s) = time.monotonic(), self._asked
        self.submit(command)
        if command.stamp_ns == asked_ns != self._timed_ns:
            unanswered = min(max((asked_ns - self._timed_ns) / g1.TICK_NS - 1, 0), _MOST_UNANSWERED)
            self._timed_ns = asked_ns
            if self._answer_times.get_subscription_count():
                for seconds in (*[math.inf] * round(unanswered), arrived_s - asked_s):
                    self._answer_times.publish(Float64(data=seconds))

    def _hear(self, name: str) -> None:
        if name in _SILENCE_S:
            self._heard_s[name] = time.monotonic()

    def _check_nodes(self) -> None:
        now_s = time.monotonic()
        if now_s - self._checked_s > 3 * HEARTBEAT_S:  # it was this node that was not listening
            self._heard_s = dict.fromkeys(self._heard_s, now_s)
        self._checked_s = now_s
        if self._mode_shown == "idle":  # nodes stall while all are starting; arming finds the dead
            return
        for name, heard_s in list(self._heard_s.items()):
            if now_s - heard_s > _SILENCE_S[name]:
                del self._heard_s[name]
                self.report(f"{name}_lost")

    def _stop(self, _: Any, response: Any) -> Any:
        self.report("stop")
        response.success = True
        return response

    def _clear(self, _: Any, response: Any) -> Any:
        remaining = self.clear_faults()
        response.success = not remaining
        response.message = f"still at fault: {', '.join(remaining)}" if remaining else ""
        return response
