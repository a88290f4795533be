"""What a browser may ask for. Stop is not among these, since it has a socket of its own."""

import msgspec


class _Order(msgspec.Struct, frozen=True, tag_field="do", forbid_unknown_fields=True):
    pass


class Poll(_Order, tag="poll", frozen=True):
    """Send what has changed since the last poll."""


class Instruct(_Order, tag="instruct", frozen=True):
    """Carry out a sentence."""

    text: str


class Play(_Order, tag="play", frozen=True):
    """Play a skill."""

    skill: str


class Steer(_Order, tag="steer", frozen=True):
    """Set some controls."""

    amounts: dict[str, float]


class RaiseHands(_Order, tag="raise_hands", frozen=True):
    """Bring both hands in front of the chest, round any table."""


class Cancel(_Order, tag="cancel", frozen=True):
    """End one command of the history."""

    number: int


class Push(_Order, tag="push", frozen=True):
    """Shove the simulated robot, in any direction."""


class Resume(_Order, tag="resume", frozen=True):
    """Clear the stop and other faults."""

    stop_presses: int  # as the tab had last heard; a Stop may overtake this on its own socket


class Reset(_Order, tag="reset", frozen=True):
    """Stand the simulated robot in a fresh scene."""


class NameObject(_Order, tag="name", frozen=True):
    """Find words that mean this object and no other."""

    object_id: int


Order = Instruct | Play | Steer | RaiseHands | Cancel | Push | Resume | Reset | NameObject
SLOW_ORDERS = (Resume, Reset, NameObject)  # these keep their caller for a second or more
