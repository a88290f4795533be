"""The G1 bridge node: carries states and commands between ROS and the driver's process."""

import json
import queue
import signal
import sys
import threading
import time
from dataclasses import asdict
from functools import partial

import numpy as np
from geometry_msgs.msg import TwistStamped
from typing_extensions import override

from mpact_core import g1
from mpact_core.channel import Channel, Message
from mpact_core.errors import InputError, MpactError, SetupError
from mpact_core.processes import ERROR_PREFIX, claim_real_time
from mpact_core.state import JointCommand, RobotState
from mpact_g1_bridge.detached import log_path, start_detached
from mpact_g1_bridge.settings import (
    ARMED_MODES,
    ENDING,
    LEAVE_SIGNAL,
    REMINDER_S,
    STILL_ARMED,
    G1Settings,
)
from mpact_node import interface
from mpact_node.messages import to_ns
from mpact_node.node import run_node
from mpact_safety.bridge_node import BRIDGE_PRIORITY, BridgeNode
from mpact_safety.modes import Mode
from mpact_safety.supervisor import Status

_REPLY_S = _FIRST_REMINDER_S = 0.5
_VELOCITY_LIFETIME_NS = 3 * g1.TICK_NS


class G1BridgeNode(BridgeNode):
    """Starts the driver, or reconnects to the one that still holds the robot."""

    def __init__(self) -> None:
        super().__init__("g1_bridge")
        self._settings = self.declare_settings(G1Settings)
        if not self._settings.interface:
            raise InputError("name the network interface that leads to the robot")
        self._log = log_path(self._settings)
        self._log.touch()
        self._log_start = self._log.stat().st_size
        self._driver = Channel.connect(self._settings.driver_name) or self._start_driver()
        self._cleared: queue.SimpleQueue[list[str]] = queue.SimpleQueue()
        self._mode = self._prompt = self._error = ""
        self._is_to_leave = False
        self._base_velocity = TwistStamped()
        interface.BASE_VELOCITY.subscribe(self, partial(setattr, self, "_base_velocity"))
        self.open(watch_nodes=True)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self._forwarder = threading.Thread(target=self._forward_commands, daemon=True)
        self._forwarder.start()
        claim_real_time(BRIDGE_PRIORITY)

    @override
    def submit(self, command: JointCommand) -> None:
        most = 2 * len(g1.JOINTS)  # too many is as wrong as a million, and fits in a message
        self._driver.send(
            {
                "stamp_ns": command.stamp_ns,
                "target_rad": command.target_rad[:most],
                "gains": command.gains[:most],
                "base_velocity": self._base_velocity_at(command.stamp_ns),
            }
        )

    @override
    def report(self, fault: str) -> None:
        self._driver.send({"fault": fault})

    @override
    def clear_faults(self) -> list[str]:
        self._driver.send({"clear": True})
        try:
            return self._cleared.get(timeout=_REPLY_S)
        except queue.Empty:
            return ["the driver does not answer"]

    @override
    def run(self) -> None:
        signal.signal(LEAVE_SIGNAL, lambda *_: setattr(self, "_is_to_leave", True))
        self.spin_until(lambda: self._is_to_leave or self._has_driver_ended)
        if self._is_to_leave and self._mode in ARMED_MODES:
            self._see_driver_out()
        elif self._is_to_leave:
            self.running = False
        if self._error:
            raise MpactError(self._error)
        if self.running and self._mode != Mode.OFF:
            raise MpactError(
                "the driver died; if the robot was armed, the watchdog has made it safe. "
                + self._last_words()
            )
        self.report("shutdown")
        if self._mode in ARMED_MODES:
            print(ENDING[self._settings.control], flush=True)

    @override
    def close(self) -> None:
        self.running = False
        self._listener.join()
        self._forwarder.join()
        super().close()

    @property
    def _has_driver_ended(self) -> bool:
        return bool(self._error) or not self._listener.is_alive()

    def _see_driver_out(self) -> None:
        self.report("shutdown")
        wait_s = _FIRST_REMINDER_S
        while self.running and not self.spin_until(
            lambda: self._has_driver_ended, time.monotonic() + wait_s
        ):
            if self._mode in ARMED_MODES and self._prompt:
                print(STILL_ARMED, self._prompt, flush=True)
                wait_s = REMINDER_S

    def _base_velocity_at(self, stamp_ns: int) -> list[float]:
        """The tracker sends it beside its command, and either may arrive first."""
        message, twist = self._base_velocity, self._base_velocity.twist
        if abs(stamp_ns - to_ns(message.header.stamp)) > _VELOCITY_LIFETIME_NS:
            return [0.0, 0.0, 0.0]
        return [twist.linear.x, twist.linear.y, twist.angular.z]

    def _start_driver(self) -> Channel:
        process = start_detached("mpact_g1_bridge.driver", self._settings)
        try:
            while process.poll() is None:
                if channel := Channel.connect(self._settings.driver_name):
                    return channel
                time.sleep(0.05)
        except KeyboardInterrupt:
            process.terminate()  # it cannot have been armed yet
            raise
        raise SetupError(self._last_words())

    def _last_words(self) -> str:
        """What the driver logged in this run. A traceback is shown whole, and named in short."""
        logged = self._log.read_bytes()[self._log_start :].decode(errors="replace").strip()
        if ERROR_PREFIX in logged:
            return logged.rpartition(ERROR_PREFIX)[2].partition("\n")[0]
        if not logged:
            return "It left no traceback, so a signal has killed it"
        print(logged, file=sys.stderr, flush=True)
        return f"The traceback above is kept in {self._log}"

    def _forward_commands(self) -> None:
        while self.running:
            self.commands.serve(0.1)

    def _listen(self) -> None:
        while self.running and self._driver.is_open:
            news: Message = {}
            for message in self._driver.receive(0.1):
                news |= message  # after a pause, only the newest of each kind counts
            self._handle(news)

    def _handle(self, news: Message) -> None:
        if "settings" in news and news["settings"] != json.loads(
            json.dumps(asdict(self._settings))
        ):
            self._error = (
                "a driver with other settings still holds the robot; end it from the remote first"
            )
        self._error = news.get("error", self._error)
        if "state" in news and not self._error:
            values: Message = {
                k: np.array(v) if isinstance(v, list) else v for k, v in news["state"].items()
            }
            self.publish_state(RobotState(**values))
        if "remaining" in news:
            self._cleared.put(news["remaining"])
        if "status" in news:
            status = Status(**news["status"])
            self._mode, self._prompt = status.mode, status.prompt
            self.publish_status(status, news["stamp_ns"])


def main() -> None:
    """The node's process."""
    signal.signal(LEAVE_SIGNAL, signal.default_int_handler)  # until the node is up
    run_node(G1BridgeNode)


if __name__ == "__main__":
    main()
