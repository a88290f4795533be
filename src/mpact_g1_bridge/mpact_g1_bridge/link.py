"""Everything that is read from the robot."""

import math
import time

from mpact_core import g1
from mpact_core.errors import SetupError
from mpact_core.state import SensorReading
from mpact_g1_bridge import dds
from mpact_g1_bridge.factory import FactoryController
from mpact_g1_bridge.hands import open_hands
from mpact_g1_bridge.low_state import LowStateDecoder
from mpact_g1_bridge.settings import G1Settings
from mpact_safety.guards import is_valid
from mpact_safety.health import Health

_DISCOVERY_S = 5.0
_RIVAL_MEMORY_NS = 500_000_000


class RobotLink:
    def __init__(self, settings: G1Settings, *, read_only: bool = False) -> None:
        self.bus = bus = dds.Bus(settings.interface, settings.dds_domain)
        self.decoder = LowStateDecoder(settings.body)
        self.hands = open_hands(
            bus, settings.hands, index_first=settings.dex3_index_first, read_only=read_only
        )
        self._settings = settings
        self._states = bus.reader(dds.LOW_STATE, bus.hg.LowState_)
        self._batteries = bus.reader(dds.BATTERY, bus.hg.BmsState_)
        self._others = bus.reader(dds.COMMAND[settings.control], bus.hg.LowCmd_)
        self._battery_share = math.nan
        self._others_heard_ns = -_RIVAL_MEMORY_NS
        self._await_robot()
        self.factory = FactoryController()

    @property
    def mode_machine(self) -> int:
        assert self.decoder.record is not None
        return int(self.decoder.record["mode_machine"])

    def require_hands(self) -> None:
        if not self.hands.is_heard:
            raise SetupError(
                f"no {self._settings.hands} hands answer; set hands to those fitted: "
                f"{', '.join(g1.HANDS)}"
            )

    def read(self, stamp_ns: int) -> tuple[SensorReading, Health]:
        self.decoder.feed(self._states.take_bytes(), stamp_ns)
        if battery := self._batteries.take():
            self._battery_share = battery.soc / 100
        if self._others.take_bytes():
            self._others_heard_ns = stamp_ns
        health = self.decoder.health(
            self._battery_share,
            factory_active=self.factory.is_active,
            others_writing=stamp_ns - self._others_heard_ns < _RIVAL_MEMORY_NS,
        )
        return self.decoder.reading(self.hands.read()), health

    def _await_robot(self) -> None:
        deadline, has_state = time.monotonic() + _DISCOVERY_S, False
        while not (has_state and self.hands.is_heard) and time.monotonic() < deadline:
            time.sleep(g1.TICK_S)
            self.decoder.feed(self._states.take_bytes(), time.time_ns())
            finger_rad = self.hands.read()
            has_state = self.decoder.record is not None and is_valid(
                self.decoder.reading(finger_rad)
            )
        if not has_state:
            damaged = self.decoder.rejected or self.decoder.record is not None
            raise SetupError(
                f"{'only damaged states' if damaged else 'no state'} came on {dds.LOW_STATE} over "
                f"{self._settings.interface}; check the cable, the address and that the robot is on"
            )
