"""Unitree's own controller, through the MotionSwitcher service.

Its calls block, so a thread makes them.
"""

import threading
import time

from mpact_core.errors import SetupError

_TIMEOUT_S, _PERIOD_S, _ATTEMPTS = 1.0, 0.2, 5


class FactoryController:
    """Needs an open Bus. The fast loop only reads `is_active` and sets the two wishes."""

    def __init__(self) -> None:
        from unitree_sdk2py.comm.motion_switcher.motion_switcher_client import MotionSwitcherClient

        self._client = MotionSwitcherClient()
        self._client.SetTimeout(_TIMEOUT_S)
        self._client.Init()
        self._name = self._released_name = ""
        self.should_watch, self.should_release = True, False
        if not any(self._check() for _ in range(_ATTEMPTS)):
            raise SetupError(
                "the robot's motion_switcher service does not answer; has it finished booting?"
            )

    @property
    def is_active(self) -> bool:
        return bool(self._name)

    def start(self) -> None:
        threading.Thread(target=self._serve, daemon=True).start()

    def restore(self) -> None:
        """Give the robot back to the controller that we released, if we did."""
        self.should_watch = self.should_release = False
        if self._released_name:
            self._client.SelectMode(self._released_name)

    def _serve(self) -> None:
        while True:
            if self.should_release and self._name:
                self._released_name = self._name
                self._client.ReleaseMode()
            if self.should_watch:
                self._check()
            time.sleep(_PERIOD_S)

    def _check(self) -> bool:
        _, answer = self._client.CheckMode()
        if answer is not None:  # a failed check is no proof of release
            self._name = answer["name"]
        return answer is not None
