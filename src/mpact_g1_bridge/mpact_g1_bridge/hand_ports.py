"""Each make of hand on its own DDS topics. An Inspire hand follows the Dex3's pinch."""

import time
from functools import reduce
from operator import or_

import numpy as np
from typing_extensions import override

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_g1_bridge.dds import Bus
from mpact_g1_bridge.port import FingerServos, HandPort, HandReport
from mpact_g1_bridge.settings import G1Settings

DEX3_TOPIC = "rt/dex3/{side}/{direction}"
DFX_COMMAND, DFX_STATE = "rt/inspire/cmd", "rt/inspire/state"
FTP_TOPIC = "rt/inspire_hand/{direction}/{side[0]}"

# Which motor drives each joint, and also which joint each motor drives.
DEX3_MOTORS = {"middle-first": [0, 1, 2, 3, 4, 5, 6], "index-first": [0, 1, 2, 5, 6, 3, 4]}
# The bits of a Dex3 motor's mode byte, above its number. With the second, a motor lets go a second
# after its last command. One that has done so works again only after a command without that bit.
_DEX3_ENABLED, _DEX3_TIMEOUT = 1 << 4, 1 << 7
_DEX3_PAUSE_S, _DEX3_WAKING_COMMANDS = 0.5, 3
_NOT_COMMANDED_ERROR = 0x4000_0000  # "PC connection timeout", which an unarmed hand may report

# An Inspire hand's motors are the little, ring, middle and index finger, thumb bend, thumb turn.
_INSPIRE_MOTORS, _INDEX_FINGER, _THUMB_TURN = 6, 3, 5
_FTP_OPEN, _FTP_BY_ANGLE = 1000, 1


class Dex3(HandPort):
    """Unitree's Dex3-1."""

    def __init__(self, bus: Bus, settings: G1Settings) -> None:
        self._types = bus.hg
        self._motors = {side: DEX3_MOTORS[settings.finger_order(side)] for side in g1.SIDES}
        self._readers = {
            side: bus.reader(DEX3_TOPIC.format(side=side, direction="state"), bus.hg.HandState_)
            for side in g1.SIDES
        }
        self._writers = {
            side: bus.writer(DEX3_TOPIC.format(side=side, direction="cmd"), bus.hg.HandCmd_)
            for side in g1.SIDES
        }
        self._timed_out = dict.fromkeys(g1.SIDES, False)
        self._written_s, self._commands_in_a_row = -np.inf, 0

    @override
    def take(self, side: g1.Side) -> HandReport | None:
        state = self._readers[side].take()
        if not state or len(state.motor_state) < len(self._motors[side]):
            return None
        motors = [state.motor_state[number] for number in self._motors[side]]
        self._timed_out[side] = any(motor.mode & _DEX3_TIMEOUT for motor in motors)
        errors = reduce(or_, [*state.error, *(motor.motorstate for motor in motors)])
        return HandReport(
            np.array([motor.q for motor in motors]),
            max(max(motor.temperature) for motor in motors),
            errors & ~_NOT_COMMANDED_ERROR,
        )

    @override
    def write(self, servos: dict[g1.Side, FingerServos]) -> None:
        if time.monotonic() - self._written_s > _DEX3_PAUSE_S:
            self._commands_in_a_row = 0
        self._written_s = time.monotonic()
        self._commands_in_a_row += 1
        for side, servo in servos.items():
            may_sleep = self._timed_out[side] or self._commands_in_a_row <= _DEX3_WAKING_COMMANDS
            must_wake = may_sleep and servo.kp_nm_rad.any()
            flags = _DEX3_ENABLED if must_wake else _DEX3_ENABLED | _DEX3_TIMEOUT
            rows = np.column_stack(servo)[self._motors[side]].tolist()
            motors = [
                self._types.MotorCmd_(number | flags, target_rad, 0.0, 0.0, kp, kd, 0)
                for number, (target_rad, kp, kd) in enumerate(rows)
            ]
            self._writers[side].write(self._types.HandCmd_(motors, [0] * 4))


class _InspirePinch:
    """Between the Dex3's joints and an Inspire hand's six openings, each 0 closed to 1 open.

    The fingers and the thumb bend together. The thumb keeps the turn that it had at the start.
    """

    def __init__(self) -> None:
        self._thumb_turns: dict[g1.Side, float] = {}

    def finger_rad(self, side: g1.Side, openings: Floats) -> Floats:
        if not np.isfinite(openings).all():
            return pinch_rad(side, np.nan)
        self._thumb_turns.setdefault(side, openings[_THUMB_TURN])
        return pinch_rad(side, openings[_INDEX_FINGER])

    def openings(self, side: g1.Side, servo: FingerServos) -> list[float]:
        bend = pinch_opening(side, servo.target_rad)
        return [*[bend] * _THUMB_TURN, self._thumb_turns.get(side, 1.0)]


class InspireDfx(HandPort):
    """Inspire's RH56DFX. One message holds both hands, the right one first."""

    _ORDER: tuple[g1.Side, ...] = ("right", "left")

    def __init__(self, bus: Bus) -> None:
        self._types, self._pinch = bus.go, _InspirePinch()
        self._reader = bus.reader(DFX_STATE, bus.go.MotorStates_)
        self._writer = bus.writer(DFX_COMMAND, bus.go.MotorCmds_)
        self._unread: dict[g1.Side, HandReport] = {}

    @override
    def take(self, side: g1.Side) -> HandReport | None:
        if (state := self._reader.take()) and len(state.states) >= 2 * _INSPIRE_MOTORS:
            both = np.reshape([motor.q for motor in state.states[: 2 * _INSPIRE_MOTORS]], (2, -1))
            for hand, openings in zip(self._ORDER, both, strict=True):
                self._unread[hand] = HandReport(self._pinch.finger_rad(hand, openings))
        return self._unread.pop(side, None)

    @override
    def write(self, servos: dict[g1.Side, FingerServos]) -> None:
        # Its screw drives cannot go limp, so a hand that is to let go is left as it is.
        if any(servo.kp_nm_rad.any() for servo in servos.values()):
            motors = [
                self._types.MotorCmd_(0, opening, 0.0, 0.0, 0.0, 0.0, [0] * 3)
                for side in self._ORDER
                for opening in self._pinch.openings(side, servos[side])
            ]
            self._writer.write(self._types.MotorCmds_(motors))


class InspireFtp(HandPort):
    """Inspire's RH56DFTP, behind the driver of Inspire's SDK."""

    def __init__(self, bus: Bus) -> None:
        from mpact_g1_bridge.dds_types import InspireFtpCommand, InspireFtpState

        self._command_type, self._pinch = InspireFtpCommand, _InspirePinch()
        self._readers = {
            side: bus.reader(FTP_TOPIC.format(side=side, direction="state"), InspireFtpState)
            for side in g1.SIDES
        }
        self._writers = {
            side: bus.writer(FTP_TOPIC.format(side=side, direction="ctrl"), InspireFtpCommand)
            for side in g1.SIDES
        }

    @override
    def take(self, side: g1.Side) -> HandReport | None:
        state = self._readers[side].take()
        if not state or len(state.angle_act) != _INSPIRE_MOTORS:
            return None
        return HandReport(
            self._pinch.finger_rad(side, np.array(state.angle_act) / _FTP_OPEN),
            max(state.temperature, default=0),
            reduce(or_, state.err, 0),
        )

    @override
    def write(self, servos: dict[g1.Side, FingerServos]) -> None:
        unused = [0] * _INSPIRE_MOTORS
        for side, servo in servos.items():
            if servo.kp_nm_rad.any():  # like the DFX, it cannot go limp
                angles = [round(_FTP_OPEN * share) for share in self._pinch.openings(side, servo)]
                command = self._command_type(unused, angles, unused, unused, _FTP_BY_ANGLE)
                self._writers[side].write(command)


def pinch_rad(side: g1.Side, opening: float) -> Floats:
    """The Dex3's seven joints at an opening from 0, closed, to 1."""
    closed_rad, open_rad = np.array([g1.CLOSED_PINCH_RAD, g1.OPEN_PINCH_RAD])
    finger_rad: Floats = g1.PINCH_SIGN[side] * (closed_rad + opening * (open_rad - closed_rad))
    return finger_rad


def pinch_opening(side: g1.Side, finger_rad: Floats) -> float:
    """The opening whose pinch is nearest to these seven joints."""
    closed_rad = pinch_rad(side, 0.0)
    stroke_rad = pinch_rad(side, 1.0) - closed_rad
    return float(np.clip((finger_rad - closed_rad) @ stroke_rad / (stroke_rad @ stroke_rad), 0, 1))


def open_hand_port(bus: Bus, settings: G1Settings) -> HandPort | None:
    """The port for the hands that the settings name."""
    match settings.hands:
        case "dex3":
            return Dex3(bus, settings)
        case "inspire":
            return InspireDfx(bus)
        case "inspire_ftp":
            return InspireFtp(bus)
        case "none":
            return None
