"""The page's Stop, which is repeated until the supervisor confirms it."""

import threading
from contextlib import suppress

from mpact import MpactError, Robot


class StopButton:
    """Any thread may press it. One thread, with a `Robot` of its own, delivers it."""

    def __init__(self) -> None:
        self.presses = 0
        self.is_latched = False  # whether the robot's present stop is this button's
        self._confirmed = 0  # of the presses
        self._changed = threading.Condition()

    @property
    def is_pending(self) -> bool:
        """Whether a press has yet to be confirmed."""
        return self._confirmed < self.presses

    def press(self) -> None:
        """Ask for a stop, and return at once."""
        with self._changed:
            self.presses += 1
            self._changed.notify_all()

    def await_press(self, timeout_s: float) -> None:
        """Return as soon as there is a stop to deliver, or after the timeout."""
        with self._changed:
            self._changed.wait_for(lambda: self.is_pending, timeout_s)

    def await_confirmation(self, timeout_s: float) -> bool:
        """Whether every press so far is confirmed within the timeout."""
        with self._changed:
            return self._changed.wait_for(lambda: not self.is_pending, timeout_s)

    def deliver(self, robot: Robot) -> None:
        """Try once. A stop that is not confirmed stays pending."""
        presses = self.presses
        if self._confirmed < presses:
            with suppress(MpactError):
                robot.stop()
                with self._changed:
                    self._confirmed, self.is_latched = presses, True
                    self._changed.notify_all()
