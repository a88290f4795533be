"""From the fields of each clause to steps, keeping track of what "it" and "the other hand" mean."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.steps import (
    MAX_TIMES,
    Arm,
    Skill,
    Step,
    Stop,
    Task,
    check_steps,
)
from mpact_planner.sentences.clause import Clause, Unclear, along
from mpact_planner.sentences.errands import Errands
from mpact_planner.sentences.names import Name
from mpact_planner.sentences.walks import travel_step, turn_step

_OTHER: dict[str | None, g1.Side] = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Order:
    """What a sentence asks for. `must_hold` names what it takes to be in a hand already."""

    steps: tuple[Step, ...]
    must_hold: str = ""


class Interpreter:
    """Turns the clauses of one sentence into steps, in order."""

    def __init__(self, skills: Collection[str], places: Collection[str]) -> None:
        self._steps: list[Step] = []
        self._skills, self._errands = skills, Errands(self._steps, places)
        self._previous, self._clause_count = Clause(""), 0
        self._side = ""  # the last hand that was named
        self._leading_side = ""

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
        clause = replace(clause, hand=clause.side or self._leading_side or None)
        if clause.first and self._steps:
            raise Unclear('the order of its parts is not clear; join them with "then"')
        if clause.times is not None:
            self._check_count(clause)
        first = len(self._steps)
        self._append_steps(clause)
        if clause.times is not None and clause.do != "skill":
            self._steps += self._steps[first:] * (clause.times - 1)
        self._previous, self._side = clause, clause.side or self._side
        self._clause_count += 1

    def finish(self) -> Order:
        """What the whole sentence asks for. Raises Unclear if it has left something open."""
        self._errands.require_finished()
        try:
            check_steps(self._steps)
        except InputError as error:
            raise Unclear(str(error)) from error
        return Order(tuple(self._steps), self._errands.must_hold)

    def _append_steps(self, clause: Clause) -> None:
        match clause.do:
            case "stop":
                self._stop(clause)
            case "travel":
                self._append(travel_step(clause, self._previous))
            case "turn":
                self._append(turn_step(clause))
            case "skill":
                self._skill(clause)
            case "task":
                self._task(clause)
            case "arm":
                self._arm(clause)
            case "go":
                self._errands.go(clause)
            case "touch":
                self._errands.touch(clause)
            case "pick":
                self._errands.pick(clause)
            case "put":
                self._errands.put(clause)
            case "carry":
                self._errands.carry(clause)
            case _:
                raise ValueError(f"the grammar gave the unknown kind of clause {clause.do!r}")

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
        if self._steps[-1:] != [Stop()]:
            if clause.retracts and self._steps:
                raise Unclear("it seems to take back what it began with", "stop")
            self._steps.append(Stop())

    def _task(self, clause: Clause) -> None:
        assert isinstance(clause.name, Name)
        self._steps.append(Task(clause.name.text))
        self._errands.it = "unclear"

    def _skill(self, clause: Clause) -> None:
        name = clause.name.text if isinstance(clause.name, Name) else clause.name
        if name == "wave" and not isinstance(clause.name, Name):
            is_raised = self._previous.action == "raise" and not clause.side
            side = self._arm_side(clause) if clause.it or is_raised else clause.hand
            if side == "both":
                raise Unclear("the robot waves with one hand", "wave your right hand")
            name = f"wave_{side or 'right'}"
            if side:
                self._errands.mention_arm()
        elif clause.side in _OTHER and (name, clause.side) != ("point", "right"):
            raise Unclear(f"{name} cannot be done with a chosen hand", name.replace("_", " "))
        self._append(Skill(name, clause.seconds, clause.times))

    def _append(self, step: Step) -> None:
        if isinstance(step, Skill) and step.name not in self._skills:
            raise Unclear(f"the skill library has no {step.name}")
        self._steps.append(step)

    def _arm(self, clause: Clause) -> None:
        side = self._arm_side(clause)
        if clause.action != "move":
            self._steps.append(Arm(side, clause.action))
            if clause.undo:
                self._steps.append(Arm(side, clause.undo))
        elif (way := clause.way or clause.usual) and clause.distance is not None:
            self._steps.append(Arm(side, "move", **along(way, clause.distance)))
        else:
            raise Unclear("a hand needs a way and a distance", "move your right hand up 10 cm")
        self._errands.mention_arm()

    def _arm_side(self, clause: Clause) -> Any:
        if clause.it and self._errands.it != "arm":
            instead = "put it down" if clause.action == "lower" else ""
            raise Unclear('it is not clear what "it" is', instead)
        if not (side := clause.side or self._side):
            verb = "raise" if clause.action == "move" else clause.action
            raise Unclear("it does not say which hand", f"{verb} your right hand")
        return side
