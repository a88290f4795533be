"""Steering: directions added to the skill, by amounts that ramp."""

from collections.abc import Mapping

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_policy.observation import SKILL_SIZE
from mpact_policy.skills.library import Control

_RAMP_S = 0.9  # from nothing to a control's largest amount
_FULL_CONTROLS = 2.0  # controls are checked alone and in pairs; more share that budget


class Steering:
    """The amounts of the library's controls: those that are wanted, and those that apply."""

    def __init__(self, controls: Mapping[str, Control]) -> None:
        self._names = list(controls)
        self._directions = np.reshape([c.direction for c in controls.values()], (-1, SKILL_SIZE))
        self._lowest, self._highest = (
            np.array([getattr(c, end) for c in controls.values()]) for end in ("lowest", "highest")
        )
        self._largest = np.maximum(self._highest, -self._lowest).clip(min=1e-6)
        self._step = self._largest * g1.TICK_S / _RAMP_S
        self._wanted, self._amounts = np.zeros((2, len(controls)))
        self._offset: Floats = np.zeros(SKILL_SIZE)

    @property
    def is_active(self) -> bool:
        """Whether any amount is wanted, or still ramping down."""
        return bool(np.count_nonzero(self._wanted) or np.count_nonzero(self._amounts))

    @property
    def wanted(self) -> dict[str, float]:
        """The amounts that are not zero, by control."""
        return {
            name: float(amount)
            for name, amount in zip(self._names, self._wanted, strict=True)
            if amount
        }

    def check(self, amounts: Mapping[str, float]) -> None:
        """Raise an InputError for an unknown control, or an amount that is no number."""
        for name, amount in amounts.items():
            if name not in self._names:
                named = ", ".join(name for name in self._names if not name[1:].isdecimal())
                raise InputError(
                    f"unknown control {name!r}; the choices are: {named}, and d0 to d63"
                )
            if not np.isfinite(amount):
                raise InputError(f"the amount of {name} is not finite")

    def set(self, amounts: Mapping[str, float]) -> None:
        """Controls that are not named keep their amounts. All are held to the safe range."""
        self.check(amounts)
        for name, amount in amounts.items():
            self._wanted[self._names.index(name)] = amount
        self._wanted = self._wanted.clip(self._lowest, self._highest)
        self._wanted /= max(1.0, (np.abs(self._wanted) / self._largest).sum() / _FULL_CONTROLS)

    def release(self, *, at_once: bool = False) -> None:
        """Take every amount to zero."""
        self._wanted[:] = 0
        if at_once:
            self._amounts[:], self._offset = 0, np.zeros(SKILL_SIZE)

    def next(self) -> Floats:
        """Ramp on by a tick, and return what to add to the skill."""
        if self._amounts.tobytes() != self._wanted.tobytes():  # the quickest test of equality
            lowest, highest = self._amounts - self._step, self._amounts + self._step
            self._amounts = np.minimum(np.maximum(self._wanted, lowest), highest)
            self._offset = self._amounts.dot(self._directions)
        return self._offset
