"""The port to a real robot, or to the emulator's process."""

import json
import time
from collections import deque
from typing import Any

from typing_extensions import override

from mpact_g1_bridge import dds
from mpact_g1_bridge.hand_ports import open_hand_port
from mpact_g1_bridge.port import SERVICES, Api, Port, Reply
from mpact_g1_bridge.settings import G1Settings

_MOST_OPEN_CALLS = 64


class DdsPort(Port):
    """Unitree's topics and services.

    The SDK's own service clients block, and run threads that would compete with the control loop.
    """

    def __init__(self, settings: G1Settings) -> None:
        self.bus = bus = dds.Bus(settings.interface, settings.dds_domain)
        from mpact_g1_bridge.dds_types import SportModeState

        self.hands = open_hand_port(bus, settings)
        self._states = bus.reader(dds.LOW_STATE, bus.hg.LowState_)
        self._batteries = bus.reader(dds.BATTERY, bus.hg.BmsState_)
        self._fsm_states = bus.reader(dds.FSM_STATE, SportModeState)
        self._others = bus.reader(dds.COMMAND[settings.control], bus.hg.LowCmd_)
        self._commands = bus.writer(dds.COMMAND[settings.control], bus.hg.LowCmd_)
        self._requests = {
            service: bus.writer(f"rt/api/{service}/request", bus.api.Request_)
            for service in SERVICES
        }
        # Every program's answers come on the one topic, so the newest alone would not do.
        self._responses = [
            bus.reader(f"rt/api/{service}/response", bus.api.Response_, depth=16)
            for service in SERVICES
        ]
        self._open_calls: deque[tuple[int, Api]] = deque(maxlen=_MOST_OPEN_CALLS)

    @override
    def take_low_state(self) -> bytes | None:
        return self._states.take_bytes()

    @override
    def take_battery_share(self) -> float | None:
        battery = self._batteries.take()
        return battery.soc / 100 if battery else None

    @override
    def take_fsm_id(self) -> int | None:
        state = self._fsm_states.take()
        return state.fsm_id if state else None

    @override
    def take_others_command(self) -> bool:
        return self._others.take_bytes() is not None

    @override
    def take_replies(self) -> list[Reply]:
        replies = []
        for reader in self._responses:
            while response := reader.take():
                api = dict(self._open_calls).get(response.header.identity.id)
                if api and response.header.status.code == 0:
                    replies.append(Reply(api, response.data))
        return replies

    @override
    def write_command(self, message: bytes) -> None:
        self._commands.write_bytes(message)

    @override
    def call(self, api: Api, parameters: dict[str, Any]) -> None:
        types, call_id = self.bus.api, time.monotonic_ns()
        header = types.RequestHeader_(
            types.RequestIdentity_(call_id, api.number),
            types.RequestLease_(0),
            types.RequestPolicy_(priority=0, noreply=False),
        )
        self._open_calls.append((call_id, api))
        self._requests[api.service].write(types.Request_(header, json.dumps(parameters), []))
