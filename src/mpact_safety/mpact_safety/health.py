"""What a bridge knows about the robot beyond its motion. The defaults describe a healthy one."""

from dataclasses import dataclass, field

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_safety.remote import Button


def _per_motor(value: float) -> Floats:
    return np.full(len(g1.BODY_JOINTS), value)


@dataclass(frozen=True)
class Health:
    silent_s: float = 0.0  # since the last state arrived
    frozen_s: float = 0.0  # since the robot's own clock last advanced
    casing_c: Floats = field(default_factory=lambda: _per_motor(25.0))
    winding_c: Floats = field(default_factory=lambda: _per_motor(25.0))
    motor_errors: Ints = field(default_factory=lambda: _per_motor(0).astype(int))
    battery_share: float = float("nan")  # NaN until the robot reports it
    buttons: Button | None = Button.NONE  # None while the remote is silent
    sticks: Floats = field(default_factory=lambda: np.zeros(3))  # forward, left and turn
    factory_active: bool = False
    others_writing: bool = False  # on the topic that we write to


HEALTHY = Health()
