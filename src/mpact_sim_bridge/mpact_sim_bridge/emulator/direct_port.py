"""A port straight to an emulated robot in the same process, for trials on simulated time."""

import json
from typing import Any

from typing_extensions import override

from mpact_core import g1
from mpact_g1_bridge.port import Api, FingerServos, HandPort, HandReport, Port, Reply
from mpact_sim_bridge.emulator.robot import EmulatedG1


class _DirectHands:
    def __init__(self, robot: EmulatedG1) -> None:
        self._robot = robot

    def take(self, side: g1.Side) -> HandReport | None:
        return self._robot.hands.report(side) if self._robot.is_linked else None

    def write(self, servos: dict[g1.Side, FingerServos]) -> None:
        if self._robot.is_linked:
            for side, servo in servos.items():
                self._robot.hands.command(side, servo, timeout=False)


class DirectPort(Port):
    """A `Port` without DDS. States and commands still pass through their wire format."""

    def __init__(self, robot: EmulatedG1, control: g1.Control) -> None:
        self.hands: HandPort | None = None if robot.world.hands == "none" else _DirectHands(robot)
        self._robot, self._control = robot, control
        self._replies: list[Reply] = []

    @override
    def take_low_state(self) -> bytes | None:
        return self._robot.low_state()

    @override
    def take_battery_share(self) -> float | None:
        return self._robot.battery_percent / 100 if self._robot.is_linked else None

    @override
    def take_fsm_id(self) -> int | None:
        return None  # it is left to the service, whose answer comes later

    @override
    def take_others_command(self) -> bool:
        return self._robot.is_linked and self._robot.has_other_writer(self._control)

    @override
    def take_replies(self) -> list[Reply]:
        replies, self._replies = self._replies, []
        return replies

    @override
    def write_command(self, message: bytes) -> None:
        self._robot.receive(self._control, message)

    @override
    def call(self, api: Api, parameters: dict[str, Any]) -> None:
        status, answer = self._robot.answer(api.service, api.number, json.dumps(parameters))
        if status == 0:
            self._replies.append(Reply(api, answer))
