"""Steps: what a sentence means, and what a program may ask for directly.

In JSON a step is an object whose `do` names its kind.
"""

import math
from collections.abc import Sequence
from typing import Literal

import msgspec

from mpact_core import g1
from mpact_core.errors import InputError

MAX_STEPS, MAX_NAME_CHARACTERS = 50, 100
MIN_DISTANCE_M, MAX_MOVE_M, MAX_HAND_M = 0.005, 20.0, 0.6
MAX_TURN_DEG, MAX_SKILL_S, MAX_TIMES = 720.0, 3600.0, 50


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


def read_steps(text: str | bytes) -> list[Step]:
    """Steps from JSON: a list of them, one alone, or what `mpact plan --json` printed."""
    try:
        document = msgspec.json.decode(text)
        if isinstance(document, dict):
            document = [document] if "do" in document else document.get("steps", [document])
        steps = msgspec.convert(document, list[Step])
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(f"the steps are not valid: {error}") from error
    check_steps(steps)
    return steps


def write_steps(steps: Sequence[object]) -> str:
    """Steps, or the dictionaries that stand for them, as JSON."""
    try:
        return msgspec.json.encode(steps, enc_hook=float).decode()  # NumPy's numbers
    except (TypeError, ValueError) as error:
        raise InputError(f"the steps are not valid: {error}") from error


def check_steps(steps: Sequence[Step]) -> None:
    """Raise an InputError unless every step is whole and within the limits."""
    _require_within("an order", len(steps), 1, MAX_STEPS, "steps")
    for step in steps:
        for field, value in msgspec.structs.asdict(step).items():
            if isinstance(value, str) and not (value.strip() and len(value) <= MAX_NAME_CHARACTERS):
                raise InputError(f"a step's {field} has from 1 to {MAX_NAME_CHARACTERS} characters")
        match step:
            case Move():
                if (distance_m := math.hypot(step.forward_m, step.left_m)) or not step.turn_deg:
                    _require_within("a move", distance_m, MIN_DISTANCE_M, MAX_MOVE_M, "m")
                if step.turn_deg:
                    _require_within("a turn", abs(step.turn_deg), 1, MAX_TURN_DEG, "degrees")
            case Skill():
                if step.seconds is not None and step.times is not None:
                    raise InputError("a skill takes seconds or times, not both")
                if step.seconds is not None:
                    _require_within("a skill", step.seconds, 0.1, MAX_SKILL_S, "seconds")
                if step.times is not None:
                    _require_within("a skill", step.times, 1, MAX_TIMES, "times")
            case Place() if (step.target is None) != (step.relation == "down"):
                raise InputError('a place has a target, unless its relation is "down"')
            case Arm():
                distance_m = math.hypot(step.forward_m, step.left_m, step.up_m)
                if step.action == "move":
                    _require_within("a hand's move", distance_m, MIN_DISTANCE_M, MAX_HAND_M, "m")
                elif distance_m:
                    raise InputError('an arm takes distances only with the action "move"')


def describe(step: Step) -> str:
    """A step in plain words, for people."""
    match step:
        case Move():
            walk = _offsets(step.forward_m, step.left_m, 0.0)
            turn = f"{'left' if step.turn_deg > 0 else 'right'} {abs(step.turn_deg):g} degrees"
            parts = {"move": walk, "turn": turn if step.turn_deg else ""}
            return " and ".join(f"{verb} {amount}" for verb, amount in parts.items() if amount)
        case Go():
            return f"go to the {step.place}"
        case Skill(seconds=None, times=None) | Task():
            return f"do {step.name}"
        case Skill(times=None):
            return f"do {step.name} for {step.seconds:g} seconds"
        case Skill():
            return f"do {step.name} " + ("once" if step.times == 1 else f"{step.times} times")
        case Touch() | Pick():
            verb = "touch" if isinstance(step, Touch) else "pick up"
            return f"{verb} the {step.object}" + (
                f" with the {step.hand} hand" if step.hand else ""
            )
        case Place():
            return f"put it {step.relation}" + (f" the {step.target}" if step.target else "")
        case Arm():
            hands = "both hands" if step.side == "both" else f"the {step.side} hand"
            offsets = _offsets(step.forward_m, step.left_m, step.up_m)
            return f"{step.action} {hands} {offsets}".rstrip()
        case Stop():
            return "stop"


def _offsets(forward_m: float, left_m: float, up_m: float) -> str:
    axes = ((forward_m, "forward", "back"), (left_m, "left", "right"), (up_m, "up", "down"))
    return " and ".join(
        f"{abs(offset_m):g} m {positive if offset_m > 0 else negative}"
        for offset_m, positive, negative in axes
        if offset_m
    )


def _require_within(what: str, value: float, least: float, most: float, unit: str) -> None:
    if not least <= value <= most:
        given = f"{value:g}" if isinstance(value, float) else value
        raise InputError(f"{what} may have from {least:g} to {most:g} {unit}, not {given}")
