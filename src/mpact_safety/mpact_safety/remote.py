"""The operator's gestures on Unitree's remote."""

from enum import Enum, IntFlag

from mpact_core import g1

_HOLD_TICKS = round(1.0 / g1.TICK_S)


class Button(IntFlag):
    """The bits of the remote's button word."""

    NONE = 0
    R1, L1, START, SELECT, R2, L2, F1, F2 = (1 << bit for bit in range(8))
    A, B, X, Y, UP, RIGHT, DOWN, LEFT = (1 << bit for bit in range(8, 16))


# These act at once. Some remotes print F3 on the stop key. L2+B is Unitree's own: its firmware
# damps every motor, and the robot falls, whatever mpact does.
STOP, EMERGENCY = Button.F2, Button.L2 | Button.B
DRIVE = Button.R1  # the sticks count only while it is held


class Gesture(Enum):
    """Held for a second, with nothing else. The factory controller binds none of them."""

    ARM = Button.F1 | Button.UP
    SUPPORT = Button.F1 | Button.DOWN
    CLEAR = Button.F1 | Button.LEFT


_GESTURES = {gesture.value: gesture for gesture in Gesture}


class GestureReader:
    """Finds gestures in the stream of buttons."""

    def __init__(self) -> None:
        self._held: Button | None = None
        self._ticks = 0
        self._released = False  # a button that is stuck from the start must not arm the robot

    def read(self, buttons: Button | None) -> Gesture | None:
        """Call every tick. A gesture counts once; the next needs the buttons let go in between."""
        self._ticks = self._ticks + 1 if buttons == self._held else 1
        self._held = buttons
        self._released |= buttons == Button.NONE
        if buttons not in _GESTURES or self._ticks != _HOLD_TICKS or not self._released:
            return None
        self._released = False
        return _GESTURES[buttons]
