"""Emulator, wire format, supervisor and tracker in one process, on simulated time."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from typing_extensions import override

from mpact_core import g1
from mpact_core.bodies import STOCK_BODY
from mpact_core.state import JointCommand, MotorCommand, RobotState, SensorReading
from mpact_eval.trials.site import Site
from mpact_g1_bridge.link import RobotLink
from mpact_g1_bridge.settings import G1Settings
from mpact_policy.arbiter import Arbiter, load_library
from mpact_policy.model import TrackerModel
from mpact_policy.ownership import Claim
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.choreography import Choreography
from mpact_safety.health import Health
from mpact_safety.loop import ControlLoop
from mpact_safety.supervisor import Status, Supervisor
from mpact_sim_bridge.emulator.direct_port import DirectPort
from mpact_sim_bridge.emulator.robot import EmulatedG1
from mpact_sim_bridge.settings import EmulatorSettings
from mpact_sim_bridge.world import STEPS_PER_TICK

Tampering = Callable[[JointCommand], JointCommand | None]

_robot = cache(EmulatedG1)  # compiling its model takes longer than a trial
_model = cache(TrackerModel)


class BenchSite(Site):
    """`tamper` stands between the tracker and the supervisor."""

    def __init__(
        self,
        control: g1.Control,
        tracker: Path,
        body: str = STOCK_BODY,
        *,
        hands: g1.Hands = "none",
        scene: str = "flat",
        **bridge_parameters: Any,
    ) -> None:
        build: dict[str, Any] = {"hands": hands, "body": body, "tracker": str(tracker)}
        settings = G1Settings(control=control, **build, **bridge_parameters)
        model = _model(tracker)
        self.control = control
        self.robot = _robot(EmulatorSettings(scene=scene, gantry=control == "whole-body", **build))
        self.robot.reset()
        self.link = RobotLink(DirectPort(self.robot, control), settings)
        self.supervisor = Supervisor(model, settings, control)
        tracking = TrackerSettings(control=control)
        self.arbiter = Arbiter(model, tracking, load_library(model, tracking))
        self.controller = self.arbiter.controller
        self.tamper: Tampering = lambda command: command
        self._stamp_ns = 0  # ours, since the robot's own clock starts again when it does
        self._loop = ControlLoop(self, self.supervisor, self._ask_tracker)

    @property
    def state(self) -> RobotState:
        """The newest that the supervisor has given out."""
        return self._loop.state

    @property
    @override
    def status(self) -> Status:
        return self.supervisor.status()

    @override
    def send(self, line: str) -> dict[str, Any]:
        self.robot.obey(line)
        return self.robot.status()

    @override
    def passes(self, condition: Callable[[], object], seconds: float) -> bool:
        for _ in range(math.ceil(seconds / g1.TICK_S)):
            if condition():
                return True
            self._loop.tick()
        return bool(condition())

    @override
    def perform(self, choreography: Choreography) -> None:
        loaded = self.arbiter.player.repertoire.load(choreography)
        self.arbiter.perform(Claim(choreography.title), loaded)

    def sense(self) -> tuple[SensorReading, Health]:
        """As the control loop's plant, read the robot as the driver does."""
        return self.link.read(self._stamp_ns)

    def apply(self, command: MotorCommand) -> None:
        """As the control loop's plant, send a command as the driver does, and let a tick pass."""
        self.robot.step()  # the command is on its way
        self.link.carry_out(command, self.supervisor)
        for _ in range(STEPS_PER_TICK - 1):
            self.robot.step()
        self._stamp_ns += g1.TICK_NS

    def _ask_tracker(self, state: RobotState) -> list[JointCommand]:
        command = self.tamper(self.arbiter.step(state))
        return [command] if command else []
