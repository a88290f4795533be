"""Everything that passes between mpact and a robot, as plain data.

`DdsPort` is the real thing. The emulator has a port without DDS, for trials on simulated time.
"""

from enum import Enum
from typing import Any, NamedTuple, Protocol

from mpact_core import g1
from mpact_core.arrays import Floats


class Api(Enum):
    """The calls that mpact makes to Unitree's services: the service's name, and the call's id."""

    CHECK_MODE = "motion_switcher", 1001
    SELECT_MODE = "motion_switcher", 1002
    RELEASE_MODE = "motion_switcher", 1003
    GET_FSM_ID = "sport", 7001
    SET_VELOCITY = "sport", 7105
    SWITCH_SERVICE = "robot_state", 1001
    LIST_SERVICES = "robot_state", 1003

    def __init__(self, service: str, number: int) -> None:
        self.service, self.number = service, number


SERVICES = sorted({api.service for api in Api})


class Reply(NamedTuple):
    """The answer to a call that succeeded."""

    api: Api
    json_text: str


class HandReport(NamedTuple):
    """One hand's state."""

    finger_rad: Floats  # its seven joints, in the order of g1.FINGER_JOINTS
    hottest_c: float = 0.0
    error_code: int = 0


class FingerServos(NamedTuple):
    """What one hand's seven joints are told. Without any stiffness, the hand is to let go."""

    target_rad: Floats
    kp_nm_rad: Floats
    kd_nm_s_rad: Floats


class HandPort(Protocol):
    """A pair of hands, of any make."""

    def take(self, side: g1.Side) -> HandReport | None:
        """The newest report, if one has come since the last call."""

    def write(self, servos: dict[g1.Side, FingerServos]) -> None:
        """Command both hands."""


class Port(Protocol):
    """No method blocks. Each `take` gives what has come since its last call."""

    hands: HandPort | None

    def take_low_state(self) -> bytes | None:
        """The newest LowState, as it came over the wire."""

    def take_battery_share(self) -> float | None:
        """The battery's charge, from 0 to 1."""

    def take_fsm_id(self) -> int | None:
        """The state of Unitree's controller, on firmware that publishes it."""

    def take_others_command(self) -> bool:
        """Whether another program has written to the topic that `write_command` writes to."""

    def take_replies(self) -> list[Reply]:
        """The answers to `call`."""

    def write_command(self, message: bytes) -> None:
        """Send a LowCmd."""

    def call(self, api: Api, parameters: dict[str, Any]) -> None:
        """Send a request, which may get lost."""
