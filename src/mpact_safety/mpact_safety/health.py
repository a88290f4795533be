"""What a bridge knows about the robot beyond its motion. The defaults describe a healthy one."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_safety.findings import Finding
from mpact_safety.remote import Button


class Fsm(IntEnum):
    """The states of Unitree's controller that its developer guide lists."""

    ZERO_TORQUE = 0
    DAMPING = 1
    SQUATTING = 2
    SITTING = 3
    LOCKED_STAND = 4
    WALKING = 500
    WALKING_WITH_WAIST = 501
    RUNNING = 801


WALKING_FSM_IDS = (Fsm.WALKING, Fsm.WALKING_WITH_WAIST)
ARM_LENDING_FSM_IDS = (Fsm.LOCKED_STAND, *WALKING_FSM_IDS)  # only these listen to rt/arm_sdk
LIMP_FSM_IDS = (Fsm.ZERO_TORQUE, Fsm.DAMPING)


def fsm_name(fsm_id: int) -> str:
    """Such as "state 1 (damping)"."""
    names = {state.value: f" ({state.name.lower().replace('_', ' ')})" for state in Fsm}
    return f"state {fsm_id:d}{names.get(fsm_id, '')}"


def _per_motor(value: float) -> Floats:
    return np.full(len(g1.BODY_JOINTS), value)


@dataclass(frozen=True)
class Health:
    """One tick's."""

    silent_s: float = 0.0  # since the last state arrived
    frozen_s: float = 0.0  # since the robot's own clock last advanced
    has_restarted: bool = False  # the robot has, since its last state
    casing_c: Floats = field(default_factory=lambda: _per_motor(25.0))
    winding_c: Floats = field(default_factory=lambda: _per_motor(25.0))
    motor_errors: Ints = field(default_factory=lambda: _per_motor(0).astype(int))
    battery_share: float = float("nan")  # NaN until the robot reports it
    buttons: Button | None = Button.NONE  # None while the remote is silent
    sticks: Floats = field(default_factory=lambda: np.zeros(3))  # forward, left and turn
    hand_trouble: Finding | None = None
    factory_active: bool = False
    factory_fsm_id: int | None = None  # None while it is not known
    arm_service_on: bool = False  # Unitree's own, which must be off in arms mode
    others_writing: bool = False  # on the topic that we write to


HEALTHY = Health()
