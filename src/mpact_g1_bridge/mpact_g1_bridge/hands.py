"""The hands, which have topics of their own.

All take and give the 14 joints of g1.FINGER_JOINTS.
"""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import MotorCommand
from mpact_g1_bridge.dds import Bus

DEX3_TOPIC = "rt/dex3/{side}/{direction}"
INSPIRE_COMMAND, INSPIRE_STATE = "rt/inspire/cmd", "rt/inspire/state"

_DEX3_ENABLED = 1 << 4  # above the motor's number in the mode byte
_OPEN_RAD, _CLOSED_RAD = (
    np.array([g1.PINCH_SIGN[side] * np.array(end) for side in g1.SIDES])
    for end in (g1.OPEN_PINCH_RAD, g1.CLOSED_PINCH_RAD)
)


class Hands:
    """No hands."""

    def __init__(self) -> None:
        self.is_heard = True
        self._finger_rad: Floats = np.zeros((2, 7))

    def read(self) -> Floats:
        return self._finger_rad.flatten()

    def write(self, command: MotorCommand) -> None:
        pass


class Dex3(Hands):
    def __init__(self, bus: Bus, *, index_first: bool, read_only: bool) -> None:
        super().__init__()
        self.is_heard, self._unheard, self._hg = False, {0, 1}, bus.hg
        self._slots = [0, 1, 2, 5, 6, 3, 4] if index_first else list(range(7))  # its own inverse
        self._readers = [
            bus.reader(DEX3_TOPIC.format(side=s, direction="state"), bus.hg.HandState_)
            for s in g1.SIDES
        ]
        commands = (
            [] if read_only else [DEX3_TOPIC.format(side=s, direction="cmd") for s in g1.SIDES]
        )
        self._writers = [bus.writer(topic, bus.hg.HandCmd_) for topic in commands]

    def read(self) -> Floats:
        for hand, reader in enumerate(self._readers):
            if (state := reader.take()) and len(state.motor_state) >= len(self._slots):
                self._finger_rad[hand] = [state.motor_state[slot].q for slot in self._slots]
                self._unheard.discard(hand)
        self.is_heard = not self._unheard
        return super().read()

    def write(self, command: MotorCommand) -> None:
        servos = np.column_stack([command.target_rad, command.kp_nm_rad, command.kd_nm_s_rad])
        for side, writer in zip(g1.SIDES, self._writers, strict=True):
            motors = [
                self._hg.MotorCmd_(slot | _DEX3_ENABLED, target, 0.0, 0.0, kp, kd, 0)
                for slot, (target, kp, kd) in enumerate(servos[g1.HAND[side]][self._slots].tolist())
            ]
            writer.write(self._hg.HandCmd_(motors, [0] * 4))


class Inspire(Hands):
    """Six motors a hand, right hand first: little, ring, middle, index, thumb bend, thumb turn.

    The first five follow the pinch together. The thumb keeps the turn that it had at the start.
    """

    def __init__(self, bus: Bus, *, read_only: bool) -> None:
        super().__init__()
        self.is_heard, self._go = False, bus.go
        self._thumb_turns = np.ones(2)
        self._reader = bus.reader(INSPIRE_STATE, bus.go.MotorStates_)
        self._writer = None if read_only else bus.writer(INSPIRE_COMMAND, bus.go.MotorCmds_)

    def read(self) -> Floats:
        if (state := self._reader.take()) and len(state.states) >= 12:
            openings = np.reshape([motor.q for motor in state.states[:12]], (2, 6))[::-1]
            self._finger_rad = pinch_rad(openings[:, 3])
            if not self.is_heard:
                self.is_heard, self._thumb_turns = True, openings[:, 5]
        return super().read()

    def write(self, command: MotorCommand) -> None:
        if self._writer and command.kp_nm_rad[g1.FINGERS].any():  # it has no damping: leave it be
            bends = np.repeat(pinch_opening(command.target_rad[g1.FINGERS])[:, None], 5, axis=1)
            openings = np.column_stack([bends, self._thumb_turns])[::-1].ravel().tolist()
            motors = [self._go.MotorCmd_(0, q, 0.0, 0.0, 0.0, 0.0, [0] * 3) for q in openings]
            self._writer.write(self._go.MotorCmds_(motors))


def pinch_rad(openings: Floats) -> Floats:
    """(2, 7) finger joints for the left and the right opening, each 0 closed to 1 open."""
    finger_rad: Floats = _CLOSED_RAD + openings[:, None] * (_OPEN_RAD - _CLOSED_RAD)
    return finger_rad


def pinch_opening(finger_rad: Floats) -> Floats:
    stroke_rad = _OPEN_RAD - _CLOSED_RAD
    along = ((finger_rad.reshape(2, 7) - _CLOSED_RAD) * stroke_rad).sum(1) / (stroke_rad**2).sum(1)
    openings: Floats = along.clip(0, 1)
    return openings


def open_hands(bus: Bus, kind: g1.Hands, *, index_first: bool, read_only: bool) -> Hands:
    if kind == "dex3":
        return Dex3(bus, index_first=index_first, read_only=read_only)
    return Inspire(bus, read_only=read_only) if kind == "inspire" else Hands()
