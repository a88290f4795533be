"""What the grammar finds in one clause, before it is given a meaning."""

from dataclasses import dataclass
from typing import Any, Literal

from mpact_core.errors import InputError
from mpact_planner.sentences.names import Name

_AXES = {
    "forward": ("forward_m", 1),
    "back": ("forward_m", -1),
    "left": ("left_m", 1),
    "right": ("left_m", -1),
    "up": ("up_m", 1),
    "down": ("up_m", -1),
}


class Unclear(InputError):
    """The words fit the grammar, but do not say one thing that the robot can do."""

    def __init__(self, why: str, instead: str = "") -> None:
        super().__init__(why)
        self.instead = instead


@dataclass(frozen=True)
class Clause:
    """What the grammar found in one clause. grammar.yaml shows which words set each field."""

    do: str
    kind: str = ""  # of a fragment
    first: bool = False
    retracts: bool = False  # a stop that may take back what was said before it
    # Quantities, in metres, degrees and seconds.
    distance: float | None = None
    angle: float | None = None
    turns: float | None = None
    seconds: float | None = None
    times: int | None = None
    awhile: bool = False
    # Walking and turning.
    way: str = ""
    usual: str = ""  # the way that the verb implies if none is said
    loose_verb: bool = False  # with a loose way it is an idiom: "go back", "go ahead"
    loose_way: bool = False
    any_part: bool = False  # the verb suits a hand too
    axis: str = ""
    gait: str = ""
    hurry: bool = False
    spin: bool = False
    around: bool = False
    place: Name | None = None
    home: bool = False
    # Things.
    object: Name | None = None
    second: Name | None = None
    third: Name | None = None
    it: bool = False
    again: bool = False
    at: str = ""  # how the object lies at its source
    source: Name | None = None
    chooser: str = ""
    relation: Literal["in", "on", "beside", "down"] = "down"
    target: Name | None = None
    fetch: bool = False
    leave: bool = False  # what is carried is also put down
    # Arms and skills.
    side: str = ""
    hand: Any = None  # the side, or else one that an earlier clause led with
    leading: bool = False  # the hand was named before the verb, so it holds for what follows
    action: Literal["raise", "lower", "open", "close", "move"] = "move"
    undo: Literal["lower", "open", "close"] | None = None
    name: Name | str = ""

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Clause":
        """Tags are text in the grammar, and become flags and numbers here."""
        values: dict[str, Any] = {
            field: True if value == "yes" else value for field, value in fields.items()
        }
        for field, kind in (("times", int), ("turns", float)):
            if field in values:
                values[field] = kind(values[field])
        return cls(**values)


def along(way: str, distance_m: float) -> dict[str, float]:
    """A distance in some way, such as "back", as the field of a step."""
    axis, sign = _AXES[way]
    return {axis: round(sign * distance_m, 6)}
