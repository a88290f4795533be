"""Steps: what a sentence means, and what a program may ask for directly.

In JSON a step is an object whose `do` names its kind.
"""

from typing import Literal

import msgspec

from mpact_core import g1


class _Step(
    msgspec.Struct, frozen=True, tag_field="do", forbid_unknown_fields=True, omit_defaults=True
):
    pass


class Move(_Step, tag="move", frozen=True):
    """Walk by a distance, and turn. Left is positive."""

    forward_m: float = 0.0
    left_m: float = 0.0
    turn_deg: float = 0.0


class Go(_Step, tag="go", frozen=True):
    """Walk to a named place."""

    place: str


class Skill(_Step, tag="skill", frozen=True):
    """Play a whole-body skill, for a time or a number of times if either is given."""

    name: str
    seconds: float | None = None
    times: int | None = None


class Touch(_Step, tag="touch", frozen=True):
    """Touch an object, with the hand that suits unless one is named."""

    object: str
    hand: g1.Side | None = None


class Pick(_Step, tag="pick", frozen=True):
    """Pick an object up, with the hand that suits unless one is named."""

    object: str
    hand: g1.Side | None = None


class Place(_Step, tag="place", frozen=True):
    """Put what is held in, on or beside a target, or just down."""

    relation: Literal["in", "on", "beside", "down"]
    target: str | None = None


class Arm(_Step, tag="arm", frozen=True):
    """Raise, lower or move an arm, or open or close its hand."""

    side: Literal["left", "right", "both"]
    action: Literal["raise", "lower", "open", "close", "move"]
    forward_m: float = 0.0
    left_m: float = 0.0
    up_m: float = 0.0


class Task(_Step, tag="task", frozen=True):
    """Carry out a task that the user taught."""

    name: str


class Stop(_Step, tag="stop", frozen=True):
    """End all motion, and stand."""


Step = Move | Go | Skill | Touch | Pick | Place | Arm | Task | Stop
