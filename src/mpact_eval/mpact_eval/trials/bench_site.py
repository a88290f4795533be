"""Emulator, wire format, supervisor and tracker in one process, on simulated time."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_core.bodies import BODIES, STOCK_BODY
from mpact_core.state import JointCommand
from mpact_eval.trials.site import Site
from mpact_g1_bridge.low_state import LowStateDecoder
from mpact_g1_bridge.wire import CommandEncoder
from mpact_policy.model import TrackerModel
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.choreography import Choreography
from mpact_policy.skills.performer import Performer, node_controller
from mpact_safety.modes import Mode
from mpact_safety.supervisor import Status, Supervisor
from mpact_sim_bridge.emulator.robot import EmulatedG1
from mpact_sim_bridge.settings import EmulatorSettings
from mpact_sim_bridge.world import STEPS_PER_TICK

Tampering = Callable[[JointCommand], JointCommand | None]

_robot = cache(EmulatedG1)  # compiling its model takes longer than a trial


class BenchSite(Site):
    """`tamper` stands between the tracker and the supervisor."""

    def __init__(self, control: g1.Control, tracker: Path, body: str = STOCK_BODY) -> None:
        settings = EmulatorSettings(
            scene="flat",
            hands="none",
            body=body,
            gantry=control == "whole-body",
            tracker=str(tracker),
        )
        model = TrackerModel(tracker)
        self.control = control
        self.robot = _robot(settings)
        self.robot.reset()
        self.supervisor = Supervisor(model, settings, control)
        self.controller = node_controller(model, TrackerSettings(control=control))
        self.tamper: Tampering = lambda command: command
        self._decoder = LowStateDecoder(body)
        self._encoder = CommandEncoder(self.robot.mode_machine, BODIES[body].locked_joints)
        self._tick()

    @property
    def status(self) -> Status:
        return self.supervisor.status()

    def send(self, line: str) -> dict[str, Any]:
        self.robot.obey(line)
        return self.robot.status()

    def passes(self, condition: Callable[[], object], seconds: float) -> bool:
        for _ in range(math.ceil(seconds / g1.TICK_S)):
            if condition():
                return True
            self._tick()
        return bool(condition())

    def perform(self, choreography: Choreography) -> None:
        assert isinstance(self.controller, Performer)
        self.controller.perform(choreography)

    def _tick(self) -> None:
        robot, supervisor, decoder = self.robot, self.supervisor, self._decoder
        decoder.feed(robot.low_state(), robot.world.stamp_ns)
        health = decoder.health(
            robot.battery_percent / 100,
            factory_active=robot.factory_active,
            others_writing=robot.has("rival_writer"),
        )
        self.state = state = supervisor.observe(
            decoder.reading(np.zeros(len(g1.FINGER_JOINTS))), health
        )
        if command := self.tamper(self.controller.step(state, in_control=state.following)):
            supervisor.submit(command)
        message = self._encoder.encode(supervisor.decide(), supervisor.weight)
        if supervisor.mode is Mode.RELEASING:
            robot.release_factory()
        robot.step()  # the command is on its way
        if supervisor.is_writing:
            robot.receive(self.control, message)
        for _ in range(STEPS_PER_TICK - 1):
            robot.step()
