"""The hands, of any make. Whatever goes wrong with one stays out of the robot's state."""

import math

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import MotorCommand
from mpact_g1_bridge.port import FingerServos, HandPort, HandReport
from mpact_safety.findings import Finding

_SILENCE_S = 0.25  # a hand on a serial line reports only 20 times a second
_HOT_C = 80  # no maker gives a limit; this is the casing's of the body's motors
_BEYOND_ANY_FINGER_RAD = 2 * np.pi
_FINGER_NAMES = {side: g1.JOINTS[g1.HAND[side]] for side in g1.SIDES}


class HandDriver:
    """Reads and commands both hands once a tick. Without a port, there are none."""

    def __init__(self, port: HandPort | None) -> None:
        self._port = port
        self._sides = g1.SIDES if port else ()
        self._finger_rad: dict[g1.Side, Floats] = {side: np.zeros(7) for side in g1.SIDES}
        self._reports: dict[g1.Side, HandReport] = {}
        self._heard_ns: dict[g1.Side, int] = {}
        self._now_ns = 0
        self._grip: dict[g1.Side, FingerServos] = {}

    @property
    def are_heard(self) -> bool:
        """Whether each hand has reported at least once."""
        return len(self._reports) == len(self._sides)

    @property
    def trouble(self) -> Finding | None:
        """What is wrong with the hands, if anything."""
        return next(filter(None, map(self._trouble_of, self._sides)), None)

    def read(self, stamp_ns: int) -> Floats:
        """The 14 finger joints. A hand that is silent or talks nonsense keeps its last reading."""
        self._now_ns = stamp_ns
        for side in self._sides:
            if self._port and (report := self._port.take(side)):
                self._reports[side], self._heard_ns[side] = report, stamp_ns
                if (np.abs(report.finger_rad) < _BEYOND_ANY_FINGER_RAD).all():
                    self._finger_rad[side] = report.finger_rad
        return np.concatenate([self._finger_rad[side] for side in g1.SIDES])

    def follow(self, command: MotorCommand) -> None:
        """Send the fingers their part of a command."""
        for side in self._sides:
            hand = g1.HAND[side]
            self._grip[side] = FingerServos(
                command.target_rad[hand], command.kp_nm_rad[hand], command.kd_nm_s_rad[hand]
            )
        self.keep_grip()

    def keep_grip(self) -> None:
        """Repeat the last command, so that what a hand holds is not dropped. A hot hand lets go."""
        for side in self._grip:
            if self._reports[side].hottest_c >= _HOT_C:
                self._grip[side] = self._limp(side)
        if self._port and self._grip:
            self._port.write(self._grip)

    def let_go(self) -> None:
        """Take the stiffness away from fingers that were given any."""
        self._grip = {side: self._limp(side) for side in self._grip}
        self.keep_grip()

    def forget_grip(self) -> None:
        """Send nothing more until the next `follow`."""
        self._grip = {}

    def _limp(self, side: g1.Side) -> FingerServos:
        zeros = np.zeros_like(self._finger_rad[side])
        return FingerServos(self._finger_rad[side], zeros, zeros)

    def _trouble_of(self, side: g1.Side) -> Finding | None:
        silent_s = (self._now_ns - self._heard_ns.get(side, -math.inf)) / 1e9
        if silent_s > _SILENCE_S:
            return Finding("hand_fault", f"{side} hand's silence", silent_s, _SILENCE_S, "s")
        report = self._reports[side]
        for joint, angle_rad in zip(_FINGER_NAMES[side], report.finger_rad, strict=True):
            if not abs(angle_rad) < _BEYOND_ANY_FINGER_RAD:
                return Finding("hand_fault", "position", angle_rad, unit="rad", joint=joint)
        if report.hottest_c >= _HOT_C:
            return Finding("hand_fault", f"{side} hand's heat", report.hottest_c, _HOT_C, "C")
        if report.error_code:
            return Finding("hand_fault", f"{side} hand's error code", report.error_code)
        return None
