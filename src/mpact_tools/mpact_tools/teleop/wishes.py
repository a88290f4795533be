"""What a browser sends about thirty times a second, whichever device is behind it.

Vectors are in the robot's level axes: x ahead, y to its left and z up.
"""

from typing import Annotated, Literal

import msgspec

from mpact_core import g1

_Step = Annotated[float, msgspec.Meta(ge=-10, le=10)]
_Share = Annotated[float, msgspec.Meta(ge=-1, le=1)]
EpisodeWish = Literal["begin", "keep", "discard"]


class HandWish(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the point between a hand's fingertips has been moved since the last wish."""

    move_m: tuple[_Step, _Step, _Step] = (0.0, 0.0, 0.0)
    turn_rad: tuple[_Step, _Step, _Step] = (0.0, 0.0, 0.0)  # a rotation vector
    opening: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None  # None leaves the fingers


class BaseWish(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Shares of the top speeds."""

    walk: tuple[_Share, _Share, _Share] = (0.0, 0.0, 0.0)  # forward, left, and turning left
    rise: _Share = 0.0


class Wish(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """It has only those parts of the body whose clutches are held."""

    hands: dict[g1.Side, HandWish] = {}
    base: BaseWish | None = None
    is_attended: bool = True  # false while the operator cannot see the robot or be tracked
    episode: EpisodeWish | None = None

    @property
    def has_clutch(self) -> bool:
        """Whether it asks for any part of the body."""
        return bool(self.hands or self.base)
