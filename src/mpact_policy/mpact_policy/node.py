"""The tracker node: answers every robot state at once, and serves requests on another thread."""

import sys
import threading
import time
from pathlib import Path

import numpy as np
from geometry_msgs.msg import TwistStamped
from mpact_msgs.msg import Reference

from mpact_core import g1
from mpact_core.processes import claim_real_time
from mpact_core.state import JointCommand, RobotState
from mpact_node import interface
from mpact_node.inbox import Inbox
from mpact_node.messages import to_command_message, to_time
from mpact_node.node import StackNode, run_node, states_in_turn
from mpact_policy.arbiter import Arbiter, load_library
from mpact_policy.messages import to_arbiter_message
from mpact_policy.model import TrackerModel
from mpact_policy.requests import RequestServer
from mpact_policy.settings import TrackerSettings

# Both threads need Python's lock, so the one for requests must not be starved while it holds it.
_REQUEST_PRIORITY, _LOOP_PRIORITY = 9, 10
_THREAD_SWITCH_S, _POLL_S = 0.0002, 0.1
_WARMING_S = 0.0015  # before the next state is due


class StateAnswerer:
    """The 50 Hz side, which waits for nothing but the robot's state."""

    def __init__(self, node: StackNode, arbiter: Arbiter, lock: threading.Lock) -> None:
        self._arbiter, self._lock = arbiter, lock
        self._answered: RobotState | None = None
        self._heard_s = 0.0
        self._shown: object = None
        self._commands = interface.JOINT_COMMAND.publisher(node)
        self._velocities = interface.BASE_VELOCITY.publisher(node)
        self._was_walking = False
        self._references = interface.REFERENCE.publisher(node)
        self._statuses = interface.ARBITER_STATUS.publisher(node)
        self._states = Inbox(node, interface.ROBOT_STATE, states_in_turn(self._answer))

    def answer_next(self) -> None:
        """Wait for a state, for at most a tenth of a second or so."""
        early_s = self._heard_s + g1.TICK_S - _WARMING_S - time.monotonic()
        if self._answered and early_s > 0:
            if self._states.serve(early_s):
                return
            # Between ticks the other processes empty the cache, which doubles a tick's time.
            self._arbiter.controller.warm_up(self._answered)
        self._states.serve(_POLL_S)

    def _answer(self, state: RobotState) -> None:
        arbiter, self._heard_s = self._arbiter, time.monotonic()
        with self._lock:
            # Lock step repeats a state while it waits; that must not enter the history twice.
            if not self._answered or state.stamp_ns != self._answered.stamp_ns:
                command = arbiter.step(state)
                self._command = to_command_message(command)
                self._send_base_velocity(command)
            self._answered = state
            self._commands.publish(self._command)
            status, ended = arbiter.status(), list(arbiter.ownership.ended)
        self._references.publish(
            Reference(
                stamp=self._command.stamp,
                frames=np.ravel(arbiter.controller.window),
                skill=arbiter.controller.skill.astype(np.float32),
                source=status.playing,
            )
        )
        if (status, ended) != self._shown:
            self._shown = status, ended
            self._statuses.publish(to_arbiter_message(status, ended))

    def _send_base_velocity(self, command: JointCommand) -> None:
        """While Unitree's controller is to walk, and once more to stop it."""
        was_walking, self._was_walking = self._was_walking, bool(command.base_velocity.any())
        if was_walking or self._was_walking:
            message = TwistStamped()
            message.header.stamp, twist = to_time(command.stamp_ns), message.twist
            twist.linear.x, twist.linear.y, twist.angular.z = command.base_velocity.tolist()
            self._velocities.publish(message)


class TrackerNode(StackNode):
    """Holds the arbiter. If either of its two threads ends, so does the node."""

    def __init__(self) -> None:
        super().__init__("tracker")
        settings = self.declare_settings(TrackerSettings)
        model = TrackerModel(Path(settings.tracker))
        arbiter, lock = Arbiter(model, settings, load_library(model, settings)), threading.Lock()
        RequestServer(self, arbiter, lock)
        self._answerer = StateAnswerer(self, arbiter, lock)

    def run(self) -> None:
        """Answer states on this thread, and requests on another."""
        requests = threading.Thread(target=super().run, name="requests")
        sys.setswitchinterval(_THREAD_SWITCH_S)
        claim_real_time(_LOOP_PRIORITY)
        requests.start()
        claim_real_time(_REQUEST_PRIORITY, thread=requests.native_id)
        try:
            while self.running and requests.is_alive():
                self._answerer.answer_next()
        finally:
            self.running = False
            requests.join()


def main() -> None:
    """Run the node."""
    run_node(TrackerNode)


if __name__ == "__main__":
    main()
