"""A test site: an emulated robot under a supervisor, and an operator who follows the manual."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_core.errors import MpactError
from mpact_policy.skills.choreography import Choreography, Cue

_WATCH_S = 2.0  # a robot that is going to fall has done so by then
WALK = Choreography([Cue(skill="walk_forward")], seconds=20)


class Mishandled(MpactError):
    """The stack did not do what docs/safety.md says."""


class Site(ABC):
    """What a trial can do and see, whether the robot runs in this process or in its own."""

    control: g1.Control

    @property
    @abstractmethod
    def status(self) -> Any:
        """The supervisor's `mode`, `faults` and `prompt`."""

    @abstractmethod
    def send(self, line: str) -> dict[str, Any]:
        """Operate the emulator, and return its ground truth."""

    @abstractmethod
    def passes(self, condition: Callable[[], object], seconds: float) -> bool:
        """Let time pass until a condition holds, for at most so long."""

    @abstractmethod
    def perform(self, choreography: Choreography) -> None:
        """Start a choreography, and return at once."""

    def truth(self, key: str) -> Any:
        """One value of the emulator's status."""
        return self.send("status")[key]

    def pause(self, seconds: float) -> None:
        """Let time pass."""
        self.passes(lambda: False, seconds)

    def expect(self, condition: Callable[[], object], what: str, seconds: float = 0.0) -> None:
        """Raise Mishandled unless a condition holds within so long."""
        if not self.passes(condition, seconds):
            raise Mishandled(
                f"expected {what}; the mode is {self.status.mode}, the faults "
                f"{list(self.status.faults)}, and the conditions {list(self.status.conditions)}"
            )

    def press(self, buttons: str) -> None:
        """Hold buttons of the remote for over a second, and let them go."""
        self.send(f"press {buttons}")
        self.expect(lambda: not self.truth("pressing"), "the buttons' release", 30)
        self.pause(0.1)

    def arm(self) -> None:
        """From idle to tracking."""
        self.expect(
            lambda: self.status.mode == "idle" and "hold f1" in self.status.prompt.lower(),
            "an offer to arm",
            60,
        )
        if self.control == "whole-body":
            self.press("F1+DOWN")
            self.press("F1+UP")
            self.expect(lambda: self.status.mode == "holding", "the standing pose", 15)
            self.send("gantry lower")
            self.pause(1.5)
            self.expect(lambda: "engage" in self.status.prompt, "weight on the feet", 5)
        self.press("F1+UP")
        self.expect(lambda: self.status.mode == "tracking", "tracking", 5)
        self.send("gantry off")
        self.pause(0.5)

    def start_walking(self) -> None:
        """Return once the robot is under way."""
        self.perform(WALK)
        self.pause(1.5)
        start_m = self.truth("pelvis_m")
        self.pause(0.3)
        moved_m = np.linalg.norm(np.subtract(self.truth("pelvis_m"), start_m))
        self.expect(lambda: moved_m > 0.05 and self.status.mode == "tracking", "a walking robot")

    def expect_standing(self) -> None:
        """It is still up, and not damped, a while from now."""
        self.pause(_WATCH_S)
        self.expect(
            lambda: not (self.truth("fell") or self.truth("damping")), "a robot on its feet"
        )

    def expect_let_go(self) -> None:
        """Arms mode's every ending: the factory controller has the arms, and the robot is up."""
        self.expect(lambda: self.truth("arm_weight") == 0, "a weight of zero", 15)
        self.expect(
            lambda: self.truth("factory_active") and not self.truth("fell"), "a robot on its feet"
        )

    def support_and_damp(self) -> None:
        """End whole-body mode as the manual says."""
        self.send("gantry lower")
        self.send("press F1+DOWN")
        self.expect(lambda: self.truth("damping"), "damping once supported", 5)
