"""The steps that clauses about things and places mean, and what "it" stands for after each."""

from collections.abc import Collection
from typing import Any, Literal

import msgspec

from mpact_core.steps import Go, Pick, Place, Step, Touch
from mpact_planner.sentences import names
from mpact_planner.sentences.clause import Clause, Unclear
from mpact_planner.sentences.names import Name
from mpact_planner.sentences.words import Sentence


class Errands:
    """Follows what the hands would hold through one sentence, and appends to its `steps`."""

    def __init__(self, steps: list[Step], places: Collection[str]) -> None:
        self.it: Literal["", "object", "arm", "unclear"] = ""  # what that word would mean now
        self.must_hold = ""  # what "put the cup down" takes to be in the hand already
        self._steps = steps
        self._places = {Sentence.split(place).words for place in places}
        self._object: Name | None = None  # the last that was named
        self._picks: list[int] = []  # where in `steps` the things now held were picked up
        self._is_fetching = False

    def mention_arm(self) -> None:
        """Let "it" mean an arm from now on, unless it could also be what a hand holds."""
        self.it = "unclear" if self._picks else "arm"

    def require_finished(self) -> None:
        """Raise Unclear if a thing was to be fetched, but to nowhere."""
        if self._is_fetching and self._object:
            instead = f"pick up the {self._object.text}"
            raise Unclear("it does not say where to bring it", instead)

    def go(self, clause: Clause) -> None:
        """Walk to a place."""
        self._steps.append(Go(clause.place.text if clause.place else "home"))
        if not self._picks and self.it:
            self.it = "unclear"

    def touch(self, clause: Clause) -> None:
        """Touch each thing that is named."""
        for thing in self._things(clause):
            self._steps.append(Touch(self._find(thing, clause), clause.hand))

    def pick(self, clause: Clause) -> None:
        """Pick up each thing that is named."""
        if clause.it and self._picks:
            raise Unclear("it would already be in the hand")
        for thing in self._things(clause):
            self._take(thing, clause)
        self._is_fetching |= clause.fetch

    def put(self, clause: Clause) -> None:
        """Put a thing somewhere, after picking it up if need be."""
        target = clause.target
        if target and target.noun in names.ROOMS and not target.is_own:
            raise Unclear(
                f"the {target.text} is a place", f"go to the {target.text} and put it down"
            )
        is_first_thing = self._object is None and self.it != "unclear"
        if clause.it and is_first_thing and self.it != "arm":
            self._use_held(clause)
            self._release(clause.relation, target)
        elif clause.object and clause.relation == "down" and is_first_thing:
            self._use_held(clause)
            self._object = clause.object
            if clause.object.text not in ("object", "item", "thing"):
                self.must_hold = clause.object.text
            self._release("down", None)
        else:
            for thing in self._things(clause):
                self._have(thing, clause)
                self._release(clause.relation, target)

    def carry(self, clause: Clause) -> None:
        """Take a thing to a place, or to another thing."""
        assert clause.place
        place = clause.place
        if not clause.it or self.it:
            self._have(self._things(clause)[0], clause)
        else:
            self._use_held(clause)
        noun = "" if place.is_own else place.noun
        is_furniture = noun in names.FURNITURE
        if (is_furniture and not clause.leave) or noun not in names.THINGS | names.FURNITURE:
            self._steps.append(Go(place.text))
            self._is_fetching = False
            if clause.leave:
                self._release("down", None)
        elif noun in names.CONTAINERS:
            self._release("in", place)
        elif noun in names.DISHES or is_furniture:
            self._release("on", place)
        else:
            instead = f"put it beside the {place.text}"
            raise Unclear(f"it does not say where at the {place.text}", instead)

    def _things(self, clause: Clause) -> list[Name]:
        """The objects of a clause, with "it" and "the blue one" spelled out."""
        if clause.it:
            is_clear = self.it == "object" or (clause.again and self.it == "unclear")
            if not (self._object and is_clear) or len(self._picks) > 1:
                raise Unclear('it is not clear what "it" is', "pick up the red block")
            return [self._object]
        things = []
        for thing in filter(None, (clause.object, clause.second, clause.third)):
            if thing.text in ("thing", "stuff"):
                raise Unclear("it does not say which thing", "pick up the red block")
            self._object = self._spelled_out(thing)
            things.append(self._object)
        self.it = "object" if len(things) == 1 else "unclear"
        return things

    def _spelled_out(self, thing: Name) -> Name:
        if thing.words[1:] == ("one",) and thing.words[0] not in names.NOUNS - names.COLOURS:
            words = (thing.words[0], self._object.noun if self._object else "one")
            return Name(" ".join(words), words)
        return thing

    def _find(self, thing: Name, clause: Clause) -> str:
        """The name to look for. If its source is a place to walk to, go there first."""
        if not (source := clause.source):
            return f"{thing.text} {clause.chooser.replace('_', ' ')}".rstrip()
        at = clause.at.replace("_", " ")
        if source.noun in names.ROOMS or (source.is_own and source.noun not in names.THINGS):
            if at not in ("from", "in", "on"):
                raise Unclear(f"the {source.text} is a place", f"go to the {source.text}")
            self._steps.append(Go(source.text))
            return thing.text
        if at == "from":
            if source.noun not in names.CONTAINERS | names.DISHES | names.FURNITURE:
                instead = f"go to the {source.text} and pick up the {thing.text}"
                raise Unclear(f"the {source.text} is not a known place or container", instead)
            at = "in" if source.noun in names.CONTAINERS else "on"
        return f"{thing.text} {at} the {source.text}"

    def _take(self, thing: Name, clause: Clause) -> None:
        if thing.noun in names.TOO_BIG | names.FURNITURE and not thing.is_toy:
            raise Unclear(f"the {thing.text} is too big to pick up")
        if len(self._picks) == 2:
            raise Unclear("both hands would be full")
        self._steps.append(Pick(self._find(thing, clause), clause.hand))
        self._picks.append(len(self._steps) - 1)

    def _have(self, thing: Name, clause: Clause) -> None:
        """Pick a thing up, unless this sentence already has. A hand goes on that pick."""
        if not self._picks:
            self._take(thing, clause)
            return
        pick = self._steps[self._picks[-1]]
        assert isinstance(pick, Pick)
        is_held = names.is_called(pick.object, thing.text)
        if len(self._picks) > 1 or not is_held or clause.source or clause.chooser:
            raise Unclear("put each thing down before picking up the next")
        if hand := clause.hand:
            if pick.hand not in (None, hand):
                raise Unclear("the robot cannot pass a thing from hand to hand")
            self._steps[self._picks[-1]] = msgspec.structs.replace(pick, hand=hand)

    def _use_held(self, clause: Clause) -> None:
        if clause.side:
            raise Unclear("what is held is put down by the hand that holds it", "put it down")

    def _release(self, relation: Any, target: Name | None) -> None:
        if target:
            target = self._spelled_out(target)
            if self._object and target.text == self._object.text:
                raise Unclear(f"the {target.text} cannot be put {relation} itself")
        if target and target.words in self._places and target.noun not in names.THINGS:
            self._release_at_place(relation, target)
        else:
            self._steps.append(Place(relation, target.text if target else None))
        self._picks, self._is_fetching = [], False
        self.it = "object" if self._object and not target else "unclear"

    def _release_at_place(self, relation: Any, place: Name) -> None:
        """To the camera one table is like another, so the one that is named is walked to."""
        if relation == "beside":
            raise Unclear(f"the {place.text} is a place", f"go to the {place.text} and put it down")
        walked_to = [step.place for step in self._steps if isinstance(step, Go)]
        if not walked_to or Sentence.split(walked_to[-1]).words != place.words:
            self._steps.append(Go(place.text))
        is_on_top = relation == "on" or place.noun not in names.FURNITURE
        self._steps.append(Place("down") if is_on_top else Place(relation, place.text))
