"""The robot as the supervisor sees it: a reading and its health in, a decision out."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from mpact_core import g1
from mpact_core.bodies import BODIES
from mpact_core.errors import SetupError
from mpact_core.state import MotorCommand, SensorReading
from mpact_g1_bridge import dds
from mpact_g1_bridge.factory import FactoryController
from mpact_g1_bridge.hands import HandDriver
from mpact_g1_bridge.low_state import LowStateDecoder
from mpact_g1_bridge.port import Port
from mpact_g1_bridge.settings import G1Settings
from mpact_g1_bridge.wire import CommandEncoder
from mpact_safety.guards import STATE_TIMEOUT_S, is_valid
from mpact_safety.health import Health
from mpact_safety.modes import Mode
from mpact_safety.supervisor import Supervisor

_DISCOVERY_S, _OPTIONAL_ANSWER_S, _RESTORING_S = 5.0, 1.5, 5.0
_RIVAL_MEMORY_NS = 500_000_000
_HAND_REMEDIES = {
    "dex3": "check their cables",
    "inspire": "start Unitree's inspire_g1 service on the robot's computer",
    "inspire_ftp": "start the driver of Inspire's SDK for each hand",
}


class RobotLink:
    """`connect` once; then each tick `read`, and `carry_out` what the supervisor has decided."""

    def __init__(self, port: Port, settings: G1Settings) -> None:
        self.decoder = LowStateDecoder(settings.body)
        self.hands = HandDriver(port.hands)
        self.factory = FactoryController(port, settings)
        self._port, self._settings = port, settings
        self._encoder: CommandEncoder | None = None
        self._battery_share = math.nan
        self._others_heard_ns = -_RIVAL_MEMORY_NS
        self._now_ns = 0

    @property
    def mode_machine(self) -> int:
        """Which body the robot says that it has."""
        assert self.decoder.record is not None
        return int(self.decoder.record["mode_machine"])

    def connect(self) -> None:
        """Wait, in real time, until the robot has told of itself."""
        factory, interface = self.factory, self._settings.interface
        self._now_ns = time.time_ns()
        if not self._ask_until(self._has_state, _DISCOVERY_S):
            is_damaged = self.decoder.rejected or self.decoder.record is not None
            raise SetupError(
                f"{'only damaged states' if is_damaged else 'no state'} came on {dds.LOW_STATE} "
                f"over {interface}; check the cable, the address and that the robot is on"
            )
        if not self._ask_until(lambda: factory.mode_name is not None, _DISCOVERY_S):
            raise SetupError(
                "the robot's motion_switcher service does not answer; has it finished booting?"
            )
        self._ask_until(lambda: self.hands.are_heard, _DISCOVERY_S)
        if self._settings.control == "arms":  # some firmware never answers these two
            self._ask_until(
                lambda: None not in (factory.fsm_id, factory.arm_service_on), _OPTIONAL_ANSWER_S
            )

    def require_hands(self) -> None:
        """Raise unless the hands that the settings name have answered."""
        if not self.hands.are_heard:
            kind = self._settings.hands
            raise SetupError(
                f"no {kind} hands answer; {_HAND_REMEDIES[kind]}, or set hands to those fitted: "
                f"{', '.join(g1.HANDS)}"
            )

    def read(self, stamp_ns: int) -> tuple[SensorReading, Health]:
        """The newest state, which may be an old one, and what else is known of the robot."""
        self._listen(stamp_ns)
        reading = self.decoder.reading(self.hands.read(stamp_ns))
        return reading, replace(
            self.decoder.health(),
            battery_share=self._battery_share,
            hand_trouble=self.hands.trouble,
            factory_active=self.factory.is_active,
            factory_fsm_id=self.factory.fsm_id,
            arm_service_on=bool(self.factory.arm_service_on),
            others_writing=stamp_ns - self._others_heard_ns < _RIVAL_MEMORY_NS,
        )

    def carry_out(self, command: MotorCommand, supervisor: Supervisor) -> bytes | None:
        """Do what the supervisor has decided. Returns the LowCmd, if one was sent."""
        message = None
        if supervisor.is_writing:
            message = self._encode(command, supervisor.weight)
            self._port.write_command(message)
            self.hands.follow(command)
        elif supervisor.may_have_restarted:
            self.hands.forget_grip()
        else:
            self.hands.keep_grip()
        self.factory.walk(supervisor.base_velocity)
        if supervisor.mode is Mode.RELEASING:
            self.factory.release()
        self.factory.ask(is_armed=supervisor.is_writing)
        return message

    def hand_back(self) -> bool:
        """At the end, in real time: relax the fingers, and restart what was stopped.

        Returns whether the robot is known to have all back.
        """

        def is_handed_back() -> bool:
            self.hands.let_go()
            self.factory.restore()
            return self.factory.is_restored

        self.factory.mode_name = self.factory.arm_service_on = None  # a release may be on its way
        may_be_unheard = bool(self._encoder) and self.decoder.silent_s > STATE_TIMEOUT_S
        return self._ask_until(is_handed_back, _RESTORING_S) and not may_be_unheard

    def _encode(self, command: MotorCommand, weight: float) -> bytes:
        locked_joints = BODIES[self._settings.body].locked_joints
        self._encoder = self._encoder or CommandEncoder(self.mode_machine, locked_joints)
        return self._encoder.encode(command, weight if self._settings.control == "arms" else 0.0)

    def _listen(self, stamp_ns: int) -> None:
        self._now_ns = stamp_ns
        self.decoder.feed(self._port.take_low_state(), stamp_ns)
        if self.decoder.has_restarted:
            self.factory.forget_robot()
        self.factory.listen(stamp_ns, is_linked=self.decoder.silent_s <= STATE_TIMEOUT_S)
        if (battery_share := self._port.take_battery_share()) is not None:
            self._battery_share = battery_share
        if self._port.take_others_command():
            self._others_heard_ns = stamp_ns

    def _has_state(self) -> bool:
        finger_rad = self.hands.read(self._now_ns)
        return self.decoder.record is not None and is_valid(self.decoder.reading(finger_rad))

    def _ask_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        for _ in range(round(seconds / g1.TICK_S)):
            self._listen(self._now_ns + g1.TICK_NS)
            self.hands.read(self._now_ns)
            holds = condition()
            self.factory.ask(is_armed=False)
            time.sleep(g1.TICK_S)
            if holds:
                return True
        return False
