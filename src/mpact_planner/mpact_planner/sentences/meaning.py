"""From the fields of each clause to steps, keeping track of what "it" and "the other hand" mean."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.steps import MAX_TIMES, Arm, Go, Move, Pick, Place, Skill, Step, Stop, Task, Touch
from mpact_planner.sentences import names
from mpact_planner.sentences.names import Name
from mpact_planner.sentences.words import Sentence

_AXES = {
    "forward": ("forward_m", 1),
    "back": ("forward_m", -1),
    "left": ("left_m", 1),
    "right": ("left_m", -1),
    "up": ("up_m", 1),
    "down": ("up_m", -1),
}
_OTHER: dict[str | None, g1.Side] = {"left": "right", "right": "left"}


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


class Interpreter:
    """Turns the clauses of one sentence into `steps`, in order."""

    def __init__(self, skills: Collection[str], places: Collection[str]) -> None:
        self.steps: list[Step] = []
        self.must_hold = ""  # what "put the cup down" takes to be in the hand already
        self._skills = skills
        self._places = {Sentence.split(place).words for place in places}
        self._previous, self._clause_count = Clause(""), 0
        self._object: Name | None = None  # the last that was named
        self._picks: list[int] = []  # where in `steps` the things now held were picked up
        self._it = ""  # what "it" would mean: "object", "arm", "unclear" or, at first, nothing
        self._side = ""  # the last hand that was named
        self._leading_side = ""
        self._is_fetching = False

    def add(self, clause: Clause) -> None:
        """Append the steps of the next clause, or raise Unclear."""
        if clause.do == "fragment":
            clause = self._completed(clause)
        if clause.side == "other":
            if self._side not in _OTHER:
                raise Unclear("it does not say which hand is the other one")
            clause = replace(clause, side=_OTHER[self._side])
        if clause.leading:
            self._leading_side = clause.side
        if clause.first and self.steps:
            raise Unclear('the order of its parts is not clear; join them with "then"')
        if clause.times is not None:
            self._check_count(clause)
        first = len(self.steps)
        getattr(self, f"_{clause.do}")(clause)
        if clause.times is not None and clause.do != "skill":
            self.steps += self.steps[first:] * (clause.times - 1)
        self._previous, self._side = clause, clause.side or self._side
        self._clause_count += 1

    def finish(self) -> None:
        """Raise Unclear if the sentence has left something open."""
        if self._is_fetching and self._object:
            instead = f"pick up the {self._object.text}"
            raise Unclear("it does not say where to bring it", instead)

    def _check_count(self, clause: Clause) -> None:
        if not 0 < (clause.times or 0) <= MAX_TIMES:
            raise Unclear(f"a step may be repeated from 1 to {MAX_TIMES} times")
        if clause.seconds is not None:
            raise Unclear("give either a time or a count, not both")
        if clause.do in ("pick", "put", "carry"):
            raise Unclear("a pick or a place cannot be repeated; name each thing")
        if {clause.do, self._previous.do} <= {"travel", "turn", "arm"}:
            raise Unclear("the count could be for the last part or for all; say each part")

    def _completed(self, fragment: Clause) -> Clause:
        """Give a clause with no verb that of the one before."""
        before = self._previous
        match fragment.kind, before.do:
            case "distance", "arm" if before.action == "move":
                return replace(fragment, do="arm", side=self._side)
            case "distance", "" | "travel" | "turn" | "go" if fragment.way not in ("up", "down"):
                return replace(fragment, do="travel", gait=before.gait)
            case "duration", "travel" | "turn" if before.do == "travel" or fragment.way in _OTHER:
                return replace(fragment, do=before.do, gait=before.gait)
            case "angle", "" | "travel" | "turn" | "go":
                return replace(fragment, do="turn")
            case ("object", "touch" | "pick") | ("put", "put") if not before.it:
                return replace(fragment, do=before.do, side=fragment.side or before.side)
            case "hand", "arm" | "skill" if before.side:
                times = fragment.times or before.times
                return replace(before, side=fragment.side, times=times, it=False, leading=False)
            case "again", "travel" | "turn" | "skill" | "touch" if self._clause_count == 1:
                return before
            case "place", "go":
                return replace(fragment, do="go")
        raise Unclear("a part of it has no verb")

    def _stop(self, clause: Clause) -> None:
        if self.steps[-1:] != [Stop()]:
            if clause.retracts and self.steps:
                raise Unclear("it seems to take back what it began with", "stop")
            self.steps.append(Stop())

    def _travel(self, clause: Clause) -> None:
        way = clause.way or clause.usual
        if not way or (clause.axis and way not in _OTHER):
            raise Unclear("it does not say which way", "move 1 m to the left")
        if clause.hurry and clause.gait != "jog":
            raise Unclear("the robot walks at one speed", "jog forward for 3 seconds")
        if clause.distance is not None:
            if clause.any_part and self._previous.do == "arm" and self._previous.distance:
                instead = f"walk {way} {clause.distance:g} m"
                raise Unclear('"move" could mean the hand again, or the whole robot', instead)
            if clause.seconds is not None or clause.awhile:
                raise Unclear("give either a distance or a time, not both")
            if clause.gait:
                instead = f"walk {way} {clause.distance:g} m"
                raise Unclear("only a plain walk can be given a distance", instead)
            self.steps.append(Move(**_along(way, clause.distance)))
        elif clause.times is not None:
            raise Unclear("a walk takes a distance or a time, not a count", f"walk {way} 1 m")
        elif clause.loose_verb and clause.loose_way and clause.seconds is None:
            raise Unclear("it does not say how far, or to what place", f"walk {way} 1 m")
        elif clause.gait == "sneak":
            if way != "forward":
                raise Unclear("the robot can sneak only forward", "sneak forward")
            self._play("crouch_walk", clause)
        else:
            self._play(f"{clause.gait or 'walk'}_{way.replace('back', 'backward')}", clause)

    def _turn(self, clause: Clause) -> None:
        degrees = clause.angle
        if clause.turns is not None:
            if degrees is not None:
                raise Unclear("it gives two angles")
            degrees = 360 * clause.turns
        if degrees is None and clause.around and clause.seconds is None:
            if clause.times and not clause.spin:
                raise Unclear("that could mean half turns or whole ones", "turn left 360 degrees")
            degrees = 360.0 if clause.spin else 180.0
        if not clause.way and (degrees is None or degrees % 180):
            raise Unclear("it does not say which way", f"turn left {degrees or 90:g} degrees")
        if degrees is None:
            if clause.times is not None:
                raise Unclear("a turn takes an angle or a time", f"turn {clause.way} 90 degrees")
            self._play(f"turn_{clause.way}", clause)
        elif clause.seconds is not None:
            raise Unclear("give either an angle or a time, not both")
        else:
            self.steps.append(
                Move(turn_deg=round(-degrees if clause.way == "right" else degrees, 3))
            )

    def _go(self, clause: Clause) -> None:
        self.steps.append(Go(clause.place.text if clause.place else "home"))
        if not self._picks and self._it:
            self._it = "unclear"

    def _task(self, clause: Clause) -> None:
        assert isinstance(clause.name, Name)
        self.steps.append(Task(clause.name.text))
        self._it = "unclear"

    def _skill(self, clause: Clause) -> None:
        name = clause.name.text if isinstance(clause.name, Name) else clause.name
        if name == "wave" and not isinstance(clause.name, Name):
            is_raised = self._previous.action == "raise" and not clause.side
            side = self._arm_side(clause) if clause.it or is_raised else self._hand(clause)
            if side == "both":
                raise Unclear("the robot waves with one hand", "wave your right hand")
            name = f"wave_{side or 'right'}"
            if side:
                self._mention_arm()
        elif clause.side in _OTHER and (name, clause.side) != ("point", "right"):
            raise Unclear(f"{name} cannot be done with a chosen hand", name.replace("_", " "))
        self._play(name, clause)

    def _play(self, name: str, clause: Clause) -> None:
        if name not in self._skills:
            raise Unclear(f"the skill library has no {name}")
        self.steps.append(Skill(name, clause.seconds, clause.times))

    def _arm(self, clause: Clause) -> None:
        side = self._arm_side(clause)
        if clause.action != "move":
            self.steps.append(Arm(side, clause.action))
            if clause.undo:
                self.steps.append(Arm(side, clause.undo))
        elif (way := clause.way or clause.usual) and clause.distance is not None:
            self.steps.append(Arm(side, "move", **_along(way, clause.distance)))
        else:
            raise Unclear("a hand needs a way and a distance", "move your right hand up 10 cm")
        self._mention_arm()

    def _mention_arm(self) -> None:
        self._it = "unclear" if self._picks else "arm"

    def _arm_side(self, clause: Clause) -> Any:
        if clause.it and self._it != "arm":
            raise Unclear('it is not clear what "it" is')
        if not (side := clause.side or self._side):
            verb = "raise" if clause.action == "move" else clause.action
            raise Unclear("it does not say which hand", f"{verb} your right hand")
        return side

    def _touch(self, clause: Clause) -> None:
        for thing in self._things(clause):
            self.steps.append(Touch(self._find(thing, clause), self._hand(clause)))

    def _pick(self, clause: Clause) -> None:
        if clause.it and self._picks:
            raise Unclear("it would already be in the hand")
        for thing in self._things(clause):
            self._take(thing, clause)
        self._is_fetching |= clause.fetch

    def _put(self, clause: Clause) -> None:
        target = clause.target
        if target and target.noun in names.ROOMS and not target.is_own:
            raise Unclear(
                f"the {target.text} is a place", f"go to the {target.text} and put it down"
            )
        is_first_thing = self._object is None and self._it != "unclear"
        if clause.it and is_first_thing and self._it != "arm":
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

    def _carry(self, clause: Clause) -> None:
        assert clause.place
        place = clause.place
        if not clause.it or self._it:
            self._have(self._things(clause)[0], clause)
        else:
            self._use_held(clause)
        noun = "" if place.is_own else place.noun
        is_furniture = noun in names.FURNITURE
        if (is_furniture and not clause.leave) or noun not in names.THINGS | names.FURNITURE:
            self.steps.append(Go(place.text))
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
            is_clear = self._it == "object" or (clause.again and self._it == "unclear")
            if not (self._object and is_clear) or len(self._picks) > 1:
                raise Unclear('it is not clear what "it" is', "pick up the red block")
            return [self._object]
        things = []
        for thing in filter(None, (clause.object, clause.second, clause.third)):
            if thing.text in ("thing", "stuff"):
                raise Unclear("it does not say which thing", "pick up the red block")
            self._object = self._spelled_out(thing)
            things.append(self._object)
        self._it = "object" if len(things) == 1 else "unclear"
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
            self.steps.append(Go(source.text))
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
        self.steps.append(Pick(self._find(thing, clause), self._hand(clause)))
        self._picks.append(len(self.steps) - 1)

    def _have(self, thing: Name, clause: Clause) -> None:
        """Pick a thing up, unless this sentence already has. A hand goes on that pick."""
        if not self._picks:
            self._take(thing, clause)
            return
        pick = self.steps[self._picks[-1]]
        assert isinstance(pick, Pick)
        is_held = names.is_called(pick.object, thing.text)
        if len(self._picks) > 1 or not is_held or clause.source or clause.chooser:
            raise Unclear("put each thing down before picking up the next")
        if hand := self._hand(clause):
            if pick.hand not in (None, hand):
                raise Unclear("the robot cannot pass a thing from hand to hand")
            self.steps[self._picks[-1]] = msgspec.structs.replace(pick, hand=hand)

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
            self.steps.append(Place(relation, target.text if target else None))
        self._picks, self._is_fetching = [], False
        self._it = "object" if self._object and not target else "unclear"

    def _release_at_place(self, relation: Any, place: Name) -> None:
        """To the camera one table is like another, so the one that is named is walked to."""
        if relation == "beside":
            raise Unclear(f"the {place.text} is a place", f"go to the {place.text} and put it down")
        walked_to = [step.place for step in self.steps if isinstance(step, Go)]
        if not walked_to or Sentence.split(walked_to[-1]).words != place.words:
            self.steps.append(Go(place.text))
        is_on_top = relation == "on" or place.noun not in names.FURNITURE
        self.steps.append(Place("down") if is_on_top else Place(relation, place.text))

    def _hand(self, clause: Clause) -> Any:
        return clause.side or self._leading_side or None


def _along(way: str, distance_m: float) -> dict[str, float]:
    axis, sign = _AXES[way]
    return {axis: round(sign * distance_m, 6)}
