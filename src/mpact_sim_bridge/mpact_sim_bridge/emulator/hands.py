"""The emulated hands. Whatever their make, they are simulated as Dex3s."""

import math
from collections.abc import Callable

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import MotorCommand
from mpact_g1_bridge.port import FingerServos, HandReport
from mpact_sim_bridge.world import World

_TIMEOUT_NS = 1_000_000_000
_AMBIENT_C, _HOT_C, _OVERCURRENT = 35, 90, 0x1


class EmulatedHands:
    """Like a Dex3, a hand keeps its last command for ever, unless that asks for the timeout.

    One that has timed out is limp, and ignores all commands until one comes without the timeout.
    """

    def __init__(self, world: World, rest: MotorCommand, has_fault: Callable[[str], bool]) -> None:
        self._world, self._rest, self._has_fault = world, rest, has_fault
        self._servos: dict[g1.Side, FingerServos] = {}
        self._expiry_ns = dict.fromkeys(g1.SIDES, math.inf)

    @property
    def powered(self) -> list[g1.Side]:
        """The hands that are running a command with any stiffness."""
        return [
            side
            for side, servo in list(self._servos.items())
            if servo.kp_nm_rad.any() and not self.has_timed_out(side)
        ]

    def has_timed_out(self, side: g1.Side) -> bool:
        """Whether the timeout has made that hand limp."""
        return self._world.stamp_ns > self._expiry_ns[side]

    def command(self, side: g1.Side, servo: FingerServos, *, timeout: bool) -> None:
        """Take in one hand's command."""
        if not (timeout and self.has_timed_out(side)):
            self._servos[side] = servo
            self._expiry_ns[side] = self._world.stamp_ns + _TIMEOUT_NS if timeout else math.inf

    def servo(self, side: g1.Side) -> FingerServos:
        """What the motors run. Before any command, that stands in for the gears' friction."""
        hand, rest = g1.HAND[side], self._rest
        if side not in self._servos:
            return FingerServos(rest.target_rad[hand], rest.kp_nm_rad[hand], rest.kd_nm_s_rad[hand])
        if side not in self.powered:
            return FingerServos(rest.target_rad[hand], np.zeros(7), rest.kd_nm_s_rad[hand])
        return self._servos[side]

    def report(self, side: g1.Side) -> HandReport | None:
        """What the hand says of itself. The injected faults are the right hand's."""
        finger_rad: Floats = self._world.sense().joint_rad[g1.HAND[side]].copy()
        if side == "left":
            return HandReport(finger_rad, _AMBIENT_C)
        if self._has_fault("silent_hand"):
            return None
        if self._has_fault("finger_nan"):
            finger_rad[1] = np.nan
        return HandReport(
            finger_rad,
            _HOT_C if self._has_fault("finger_hot") else _AMBIENT_C,
            _OVERCURRENT if self._has_fault("finger_error") else 0,
        )
