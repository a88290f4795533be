"""Unitree's software as its developer guide describes it: states, buttons and services."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from mpact_core.arrays import Floats
from mpact_safety.remote import Button

# These are written out here, and not imported, so that the emulator can disagree with the driver.
ZERO_TORQUE, DAMPING, LOCKED_STAND, WALKING, WALKING_WITH_WAIST, RUNNING = 0, 1, 4, 500, 501, 801
BALANCING = (WALKING, WALKING_WITH_WAIST, RUNNING)
DAMPING_CHORD = Button.L2 | Button.B

_MODE_NAME, _ARM_SERVICE = "ai", "g1_arm_example"
_UPRIGHT = (LOCKED_STAND, *BALANCING)
# Each chord's state, and the states from which it may be entered.
_CHORDS = {
    DAMPING_CHORD: (DAMPING, (ZERO_TORQUE, *_UPRIGHT)),
    Button.L2 | Button.Y: (ZERO_TORQUE, (DAMPING,)),
    Button.L2 | Button.UP: (LOCKED_STAND, (DAMPING, *BALANCING)),
    Button.R1 | Button.X: (WALKING, _UPRIGHT),
    Button.R1 | Button.Y: (WALKING_WITH_WAIST, _UPRIGHT),
    Button.R2 | Button.A: (RUNNING, _UPRIGHT),
}
_NOT_IMPLEMENTED = 3203  # the SDK's status for a call that a service lacks


class Firmware:
    """`has_fault` tells which injected faults are on, and `clock_s` the robot's time."""

    def __init__(
        self, fsm_id: int, has_fault: Callable[[str], bool], clock_s: Callable[[], float]
    ) -> None:
        self.fsm_id = fsm_id
        self.is_active = True  # until it is released for low-level control
        self.arm_service_on = True
        self._has_fault, self._clock_s = has_fault, clock_s
        self._velocity: Floats = np.zeros(3)
        self._velocity_until_s = 0.0

    @property
    def lends_arms(self) -> bool:
        """Whether commands on rt/arm_sdk count."""
        has_state = self.fsm_id in (LOCKED_STAND, WALKING, WALKING_WITH_WAIST)
        return self.is_active and has_state and not self.arm_service_on

    @property
    def reports_fsm(self) -> bool:
        """Whether it tells its state, by topic and by service."""
        return self.is_active and not self._has_fault("old_firmware")

    @property
    def velocity(self) -> Floats:
        """What its locomotion service was last asked for, until that request runs out."""
        return self._velocity if self._clock_s() < self._velocity_until_s else np.zeros(3)

    def press(self, buttons: Button) -> None:
        """Act on a chord of the remote."""
        fsm_id, allowed_from = _CHORDS.get(buttons, (self.fsm_id, ()))
        if self.is_active and self.fsm_id in allowed_from:
            self.fsm_id = fsm_id

    def answer(self, service: str, api_id: int, parameters: str) -> tuple[int, str]:
        """A service's status code, which is 0 for success, and its answer."""
        answer = self._answer(service, api_id, json.loads(parameters))
        return (_NOT_IMPLEMENTED, "") if answer is None else (0, json.dumps(answer))

    def _answer(self, service: str, api_id: int, parameters: dict[str, Any]) -> object:
        match service, api_id:
            case "motion_switcher", 1001:
                return {"form": "0", "name": _MODE_NAME if self.is_active else ""}
            case "motion_switcher", 1002 if parameters["name"] == _MODE_NAME:
                if not self.is_active:
                    self.is_active, self.fsm_id = True, DAMPING
                return {}
            case "motion_switcher", 1003:
                self.is_active &= self._has_fault("stuck_factory")
                return {}
            case "sport", 7001 if self.reports_fsm:
                return {"data": self.fsm_id}
            case "sport", 7105 if self.is_active:
                self._velocity = np.array(parameters["velocity"], float)
                self._velocity_until_s = self._clock_s() + parameters["duration"]
                return {}
            case "robot_state", 1001 if parameters["name"] == _ARM_SERVICE:
                if not self._has_fault("stuck_factory"):
                    self.arm_service_on = bool(parameters["switch"])
                return self._arm_service()
            case "robot_state", 1003:
                return [{"name": "basic_service", "status": 0, "protect": 1}, self._arm_service()]
        return None

    def _arm_service(self) -> dict[str, object]:
        return {"name": _ARM_SERVICE, "status": 0 if self.arm_service_on else 1, "protect": 0}
