"""Who has each part of the body, and why those who lost it did."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal
from uuid import uuid4

from mpact_core import g1
from mpact_core.errors import MotionError

Part = Literal["base", "left_arm", "right_arm"]
PARTS: tuple[Part, ...] = ("base", "left_arm", "right_arm")
ARM_PART: dict[g1.Side, Part] = {"left": "left_arm", "right": "right_arm"}
FINISHED = "finished"
_REMEMBERED_ENDINGS = 16


@dataclass(eq=False)
class Claim:
    """One command's hold on the body. Losing any part of it ends the whole claim."""

    name: str  # what others are told that it is
    id: str = field(default_factory=lambda: uuid4().hex)
    ends_with_motion: bool = False  # nobody will release it, so it ends when its part is idle
    outcome: str = ""  # why it ended; empty while it lasts


class Ownership:
    """Each part has one owner at a time, and the newest command wins."""

    def __init__(self) -> None:
        self.owners: dict[Part, Claim] = {}
        self.open_claims: dict[str, Claim] = {}  # by id; a claim may hold no part for a while
        self.ended = deque[Claim](maxlen=_REMEMBERED_ENDINGS)

    def take(self, claim: Claim, *parts: Part) -> None:
        """Give parts to a claim, and end whichever claims had them."""
        if claim.outcome:
            raise MotionError(claim.outcome)
        self.open_claims[claim.id] = claim
        for part in parts:
            if self.owners.get(part) is not claim:
                self.evict(part, claim.name)
                self.owners[part] = claim

    def evict(self, part: Part, newcomer: str) -> None:
        """End the claim that has a part, if any, and tell it who wanted the part."""
        if owner := self.owners.get(part):
            self.end(owner, f"{newcomer} took over the {part.replace('_', ' ')}")

    def give_up(self, claim: Claim, *parts: Part) -> None:
        """Free those of the parts that the claim has."""
        for part in parts:
            if self.owners.get(part) is claim:
                del self.owners[part]

    def end(self, claim: Claim, outcome: str) -> None:
        """End a claim, unless it has ended already."""
        if not claim.outcome:
            claim.outcome = outcome
            self.give_up(claim, *PARTS)
            self.open_claims.pop(claim.id, None)
            self.ended.append(claim)

    def end_all(self, outcome: str) -> None:
        """End every claim."""
        for claim in list(self.open_claims.values()):
            self.end(claim, outcome)

    def find(self, claim_id: str) -> Claim | None:
        """The open or lately ended claim with an id."""
        lately_ended = (claim for claim in self.ended if claim.id == claim_id)
        return self.open_claims.get(claim_id) or next(lately_ended, None)
