"""The driver: the SDK and the supervisor in one process, without ROS, that outlives every node.

The bridge node connects over a local socket. Once the loop runs, nothing here touches a terminal
or a disk, since either can block.
"""

import gc
import os
import signal
import sys
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.bodies import BODIES
from mpact_core.channel import Channel, Listener
from mpact_core.errors import SetupError
from mpact_core.processes import claim, claim_real_time, run_reporting_errors
from mpact_core.state import JointCommand
from mpact_g1_bridge import dds
from mpact_g1_bridge.detached import read_settings
from mpact_g1_bridge.link import RobotLink
from mpact_g1_bridge.low_state import require_variant
from mpact_g1_bridge.settings import G1Settings
from mpact_g1_bridge.watchdog import TIMEOUT_S, Watchdog
from mpact_g1_bridge.wire import CommandEncoder
from mpact_policy.model import TrackerModel
from mpact_safety.modes import Mode
from mpact_safety.supervisor import Supervisor

ANSWER_BUDGET_S = 0.012  # then the motors get the last target again

_PRIORITY = 20
_FIRST_CONNECTION_NS = 10_000_000_000


class Driver:
    def __init__(self, settings: G1Settings, watchdog: Watchdog) -> None:
        # Everything slow comes first: once armed, the command stream must never break.
        model = TrackerModel(Path(settings.tracker))
        self._supervisor = Supervisor(model, settings, settings.control)
        self._link = link = RobotLink(settings)
        require_variant(link.mode_machine, settings, model)
        link.require_hands()
        self._encoder = CommandEncoder(link.mode_machine, BODIES[settings.body].locked_joints)
        self._writer = link.bus.writer(dds.COMMAND[settings.control], link.bus.hg.LowCmd_)
        watchdog.await_ready()
        self._settings, self._watchdog = settings, watchdog
        self._listener = Listener(settings.driver_name)
        self._bridge: Channel | None = None

    def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._supervisor.report("shutdown"))
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        self._link.factory.start()
        claim_real_time(_PRIORITY)
        gc.freeze()
        # Stamps are wall time for ROS, but advance by the monotonic clock.
        first_stamp_ns, started_s, tick = time.time_ns(), time.monotonic(), 0
        while self._supervisor.mode is not Mode.OFF:
            self._attend_bridge(overdue=tick * g1.TICK_NS > _FIRST_CONNECTION_NS)
            if not self._tick(first_stamp_ns + tick * g1.TICK_NS):
                stall = (
                    f"the supervisor stalled for {TIMEOUT_S * 1000:g} ms, so the watchdog took over"
                )
                self._tell({"error": stall})
                return
            tick = max(tick + 1, round((time.monotonic() - started_s) / g1.TICK_S))
            time.sleep(max(0.0, started_s + tick * g1.TICK_S - time.monotonic()))
        self._link.factory.restore()

    def _tick(self, stamp_ns: int) -> bool:
        supervisor, link, watchdog = self._supervisor, self._link, self._watchdog
        state = supervisor.observe(*link.read(stamp_ns))
        self._tell({"state": vars(state)})
        self._hear_bridge(stamp_ns, time.monotonic() + ANSWER_BUDGET_S)
        if not watchdog.is_alive:
            supervisor.report("watchdog_lost")
        command = supervisor.decide()

        watchdog.poll()
        if watchdog.has_tripped:
            return False
        message = None
        if supervisor.is_writing:
            message = self._encoder.encode(
                command, supervisor.weight * (self._settings.control == "arms")
            )
            self._writer.write_bytes(message)
        watchdog.feed(message)
        if message:
            link.hands.write(command)
        link.factory.should_watch = not supervisor.is_writing
        link.factory.should_release = supervisor.mode is Mode.RELEASING
        self._tell({"status": vars(supervisor.status()), "stamp_ns": stamp_ns})
        return True

    def _attend_bridge(self, *, overdue: bool) -> None:
        if self._bridge and self._bridge.is_open:
            return
        if self._bridge or overdue:
            self._supervisor.report("ros_lost")
        if bridge := self._listener.accept():
            self._bridge = bridge
            self._tell({"settings": asdict(self._settings)})

    def _hear_bridge(self, stamp_ns: int, deadline: float) -> None:
        """Until this tick's state is answered, or it is too late."""
        answered = False
        while (
            self._bridge and self._bridge.is_open and not answered and time.monotonic() < deadline
        ):
            for message in self._bridge.receive(deadline - time.monotonic()):
                if "fault" in message:
                    self._supervisor.report(message["fault"])
                elif "clear" in message:
                    self._tell({"remaining": self._supervisor.clear_faults()})
                else:
                    self._supervisor.submit(
                        JointCommand(
                            message["stamp_ns"],
                            np.array(message["target_rad"]),
                            np.array(message["gains"]),
                        )
                    )
                    answered |= message["stamp_ns"] == stamp_ns

    def _tell(self, message: dict[str, object]) -> None:
        if self._bridge:
            self._bridge.send(message)


def _drive() -> None:
    settings = read_settings()
    lock = claim(settings.driver_name)
    if lock is None:
        raise SetupError("another mpact driver is already connected to this robot")
    with lock, closing(Watchdog(settings)) as watchdog:
        Driver(settings, watchdog).run()


if __name__ == "__main__":
    run_reporting_errors(_drive)
