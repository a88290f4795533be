"""The driver: the SDK and the supervisor in one process, without ROS, that outlives every node.

The bridge node connects over a local socket. Once the loop runs, nothing here touches a terminal
or a disk, since either can block.
"""

import gc
import signal
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.channel import Channel, ChannelServer, Message
from mpact_core.errors import SetupError
from mpact_core.processes import claim, claim_real_time, run_reporting_errors
from mpact_core.state import JointCommand, MotorCommand, RobotState, SensorReading
from mpact_g1_bridge.dds_port import DdsPort
from mpact_g1_bridge.detached import log_crashes_only, read_settings
from mpact_g1_bridge.link import RobotLink
from mpact_g1_bridge.low_state import as_reported, require_variant
from mpact_g1_bridge.patience import waits_s
from mpact_g1_bridge.settings import G1Settings
from mpact_g1_bridge.watchdog import TIMEOUT_S, Watchdog
from mpact_policy.model import TrackerModel
from mpact_safety.health import Health
from mpact_safety.loop import ControlLoop
from mpact_safety.modes import Mode
from mpact_safety.supervisor import Supervisor

ANSWER_BUDGET_S = 0.012  # then the motors get the last target again
DRIVER_PRIORITY = 20

_FIRST_CONNECTION_TICKS = 500
_STALLED = f"the supervisor stalled for {TIMEOUT_S * 1000:g} ms, so the watchdog took over"
_NOT_HANDED_BACK = (
    "the robot has not confirmed that Unitree's controller has it back, and may still run mpact's "
    "last command; hang it on its gantry, and restart it"
)


class Driver:
    """The real robot as the control loop's plant. The tracker is asked through the bridge node."""

    def __init__(self, settings: G1Settings, watchdog: Watchdog) -> None:
        # Everything slow comes first: once armed, the command stream must never break.
        self._link = link = RobotLink(DdsPort(settings), settings)
        model = TrackerModel(Path(settings.tracker))
        link.connect()
        require_variant(link.mode_machine, settings, model)
        link.require_hands()
        robot = as_reported(settings, link.mode_machine)
        self._supervisor = Supervisor(model, robot, settings.control, odometry=settings.odometry)
        watchdog.await_ready()
        self._settings, self._watchdog = settings, watchdog
        self._listener = ChannelServer(settings.driver_name)
        self._bridge: Channel | None = None
        self._was_paused = False

    def run(self) -> None:
        """Until the robot has been left safe, or the watchdog has taken over."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._supervisor.report("shutdown"))
        log_crashes_only()
        claim_real_time(DRIVER_PRIORITY)
        gc.freeze()
        # Stamps are wall time for ROS, but advance by the monotonic clock.
        self._first_stamp_ns, self._started_s, self._tick = time.time_ns(), time.monotonic(), 0
        loop = ControlLoop(self, self._supervisor, self._ask_tracker)
        while self._supervisor.mode is not Mode.OFF:
            loop.tick()
            if self._watchdog.has_tripped:
                self._tell({"error": _STALLED})
                return
        if not self._link.hand_back():
            self._tell({"error": _NOT_HANDED_BACK})

    def sense(self) -> tuple[SensorReading, Health]:
        """The robot's newest state."""
        return self._link.read(self._stamp_ns)

    def apply(self, command: MotorCommand) -> None:
        """Send the command, unless the watchdog has the robot, and sleep until the next tick."""
        watchdog = self._watchdog
        watchdog.poll()
        if watchdog.has_tripped:
            return
        watchdog.feed(self._link.carry_out(command, self._supervisor))
        if not watchdog.is_alive:
            self._supervisor.report("watchdog_lost")
        self._tell({"status": vars(self._supervisor.status()), "stamp_ns": self._stamp_ns})
        self._attend_bridge()
        due_tick = round((time.monotonic() - self._started_s) / g1.TICK_S)
        # Never twice in a row, or a slow tracker could pass itself off as a pause.
        self._was_paused = due_tick > self._tick + 1 and not self._was_paused
        self._tick = max(self._tick + 1, due_tick)
        time.sleep(max(0.0, self._started_s + self._tick * g1.TICK_S - time.monotonic()))

    @property
    def _stamp_ns(self) -> int:
        return self._first_stamp_ns + self._tick * g1.TICK_NS

    def _attend_bridge(self) -> None:
        if self._bridge and self._bridge.is_open:
            return
        if self._bridge or self._tick > _FIRST_CONNECTION_TICKS:
            self._supervisor.report("ros_lost")
        if bridge := self._listener.accept():
            self._bridge = bridge
            self._tell({"settings": asdict(self._settings)})

    def _ask_tracker(self, state: RobotState) -> Iterator[JointCommand]:
        """The commands that come until this state is answered, or it is too late.

        A pause has aged the last command, so the tracker then gets its second chance in this tick.
        """
        self._tell({"state": vars(state)})
        is_answered = False
        budget_s = ANSWER_BUDGET_S + g1.TICK_S if self._was_paused else ANSWER_BUDGET_S
        for wait_s in waits_s(budget_s):
            if is_answered or not (self._bridge and self._bridge.is_open):
                return
            for message in self._bridge.receive(wait_s):
                if "fault" in message:
                    self._supervisor.report(message["fault"])
                elif "clear" in message:
                    self._tell({"remaining": self._supervisor.clear_faults()})
                else:
                    stamp_ns = message.pop("stamp_ns")
                    is_answered |= stamp_ns == state.stamp_ns
                    yield JointCommand(stamp_ns, **{k: np.array(v) for k, v in message.items()})

    def _tell(self, message: Message) -> None:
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
