"""Unitree's own controller and its services: what state they are in, and what mpact asks of them.

Nothing here waits for an answer. A request is repeated until the robot's state shows its effect.
"""

from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_g1_bridge.port import Api, Port, Reply
from mpact_g1_bridge.settings import G1Settings
from mpact_safety.health import Fsm

ARM_SERVICE = "g1_arm_example"  # plays Unitree's own gestures, on the topic that arms mode needs
SERVICE_ON, SERVICE_OFF = 0, 1  # as a service's status; the switch counts the other way round
VELOCITY_LIFETIME_S = 0.3  # the robot stops by itself so long after mpact has fallen silent

_PERIOD_NS = {
    Api.SET_VELOCITY: 3 * g1.TICK_NS,
    Api.CHECK_MODE: 200_000_000,
    Api.GET_FSM_ID: 200_000_000,
    Api.LIST_SERVICES: 500_000_000,
    Api.RELEASE_MODE: 1_000_000_000,
    Api.SELECT_MODE: 1_000_000_000,
    Api.SWITCH_SERVICE: 1_000_000_000,
}
_STOPS = 3  # in case one is lost


class _Mode(msgspec.Struct):
    name: str


class _FsmId(msgspec.Struct):
    data: int


class _Service(msgspec.Struct):
    name: str
    status: int


class FactoryController:
    """Each tick: `listen`, and then make any requests. What has not been heard yet is None."""

    def __init__(self, port: Port, settings: G1Settings) -> None:
        self._port, self._settings = port, settings
        self._now_ns = 0
        self._called_ns: dict[Api, int] = {}
        self._called_services: set[str] = set()
        self._stops_to_send = 0
        self.forget_robot()

    def forget_robot(self) -> None:
        """For a robot that has started afresh, with its own services back on."""
        self.mode_name: str | None = None  # empty once the controller has let go
        self.arm_service_on: bool | None = None
        self.reported_fsm_id: int | None = None
        self._released_name, self._stopped_arm_service = "", False

    @property
    def is_active(self) -> bool:
        """Whether it writes to the motors. It is taken to, until it says otherwise."""
        return self.mode_name != ""

    @property
    def fsm_id(self) -> int | None:
        """The controller's state: as reported, or else as the owner has vouched for."""
        if self.reported_fsm_id is None and self._settings.assume_standing:
            return Fsm.WALKING
        return self.reported_fsm_id

    @property
    def is_restored(self) -> bool:
        """Whether all that `release` took has been given back."""
        has_mode = bool(self.mode_name) or not self._released_name
        return has_mode and (bool(self.arm_service_on) or not self._stopped_arm_service)

    def listen(self, stamp_ns: int, *, is_linked: bool) -> None:
        """Take in what the robot has said."""
        self._now_ns = stamp_ns
        self._called_services.clear()
        for reply in self._port.take_replies():
            with suppress(msgspec.DecodeError):  # another firmware's wording is no answer
                self._take_in(reply)
        if (fsm_id := self._port.take_fsm_id()) is not None:
            self.reported_fsm_id = fsm_id
        if not is_linked:  # anything may be done to a robot that is out of reach
            self.reported_fsm_id = None

    def ask(self, *, is_armed: bool) -> None:
        """Ask for the state, which changes nothing. Call it after the tick's other requests."""
        if self._settings.control == "arms":
            self._call(Api.GET_FSM_ID)
            self._call(Api.CHECK_MODE)
            if not is_armed:
                self._call(Api.LIST_SERVICES)
        elif not is_armed:
            self._call(Api.CHECK_MODE)

    def release(self) -> None:
        """Clear the way for mpact: in arms mode of the arm service, else of the controller."""
        if self._settings.control == "arms":
            if self.arm_service_on:
                self._stopped_arm_service = True
                self._call(Api.SWITCH_SERVICE, name=ARM_SERVICE, switch=0)
        elif self.mode_name:
            self._released_name = self.mode_name
            self._call(Api.RELEASE_MODE)

    def restore(self) -> None:
        """Start again what `release` stopped."""
        if self._released_name and not self.is_active:
            self._call(Api.SELECT_MODE, name=self._released_name)
        if self._stopped_arm_service and self.arm_service_on is False:
            self._call(Api.SWITCH_SERVICE, name=ARM_SERVICE, switch=1)

    def walk(self, velocity: Floats) -> None:
        """Forward and left in m/s, and turning in rad/s.

        A stop is sent at once, and then nothing, which leaves the robot to the remote's sticks.
        """
        if velocity.any():
            self._stops_to_send = _STOPS
            self._set_velocity(velocity)
        elif self._stops_to_send:
            self._stops_to_send -= 1
            self._called_ns.pop(Api.SET_VELOCITY, None)
            self._set_velocity(np.zeros(3))

    def _set_velocity(self, velocity: Floats) -> None:
        self._call(Api.SET_VELOCITY, velocity=velocity.tolist(), duration=VELOCITY_LIFETIME_S)

    def _call(self, api: Api, **parameters: Any) -> None:
        """If it is due. A service may keep only its newest request, so each gets one a tick."""
        is_due = (
            api not in self._called_ns or self._now_ns - self._called_ns[api] >= _PERIOD_NS[api]
        )
        if is_due and api.service not in self._called_services:
            self._called_ns[api] = self._now_ns
            self._called_services.add(api.service)
            self._port.call(api, parameters)

    def _take_in(self, reply: Reply) -> None:
        match reply.api:
            case Api.CHECK_MODE:
                self.mode_name = msgspec.json.decode(reply.json_text, type=_Mode).name
            case Api.GET_FSM_ID:
                self.reported_fsm_id = msgspec.json.decode(reply.json_text, type=_FsmId).data
            case Api.LIST_SERVICES:
                services = msgspec.json.decode(reply.json_text, type=list[_Service])
                self.arm_service_on = _Service(ARM_SERVICE, SERVICE_ON) in services
            case Api.SWITCH_SERVICE:  # see at once whether it worked
                self._called_ns.pop(Api.LIST_SERVICES, None)
