"""Scoring the sentence parser on labelled sentences, one JSON object to a line."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from mpact_core.errors import InputError
from mpact_core.steps import Skill, Step, Task
from mpact_planner.sentences import Declined, Known, parse

HELD_OUT = Path(__file__).with_name("sentences.jsonl")
MAX_BYTES = 10_000_000

_TOLERANCE_SHARE, _TOLERANCE = 0.02, 0.005  # a label may round a foot to 0.3 m

Verdict = Literal["understood", "declined", "misread"]


class Labelled(msgspec.Struct):
    """A sentence and the steps that it means. With none, it must be declined."""

    text: str
    steps: list[Step] | None


@dataclass(frozen=True)
class Scored:
    """What the parser made of a labelled sentence."""

    label: Labelled
    verdict: Verdict
    steps: Sequence[Step] = ()
    reason: str = ""  # why it was declined


def read_labelled(path: Path) -> list[Labelled]:
    """The sentences of a file. Empty lines are skipped."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} may have at most {MAX_BYTES} bytes")
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text") from error
    labels = []
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                labels.append(msgspec.json.decode(line, type=Labelled))
        except (msgspec.MsgspecError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {error}") from error
    if not labels:
        raise InputError(f"{path} holds no sentences")
    return labels


def score(labels: Sequence[Labelled], library: Collection[str]) -> list[Scored]:
    """Parse each sentence. Every skill and task that the labels name counts as taught."""
    steps = [step for label in labels for step in label.steps or ()]
    known = Known(
        skills={*library, *(step.name for step in steps if isinstance(step, Skill))},
        tasks={step.name for step in steps if isinstance(step, Task)},
    )
    return [_scored(label, known) for label in labels]


def _scored(label: Labelled, known: Known) -> Scored:
    try:
        steps = parse(label.text, known).steps
    except Declined as declined:
        return Scored(label, "declined", reason=str(declined))
    wanted = label.steps or []
    is_right = len(steps) == len(wanted) and all(map(_is_same, steps, wanted))
    return Scored(label, "understood" if is_right else "misread", steps)


def _is_same(step: Step, wanted: Step) -> bool:
    values = map(msgspec.structs.astuple, (step, wanted))
    return type(step) is type(wanted) and all(map(_is_same_value, *values))


def _is_same_value(value: object, wanted: object) -> bool:
    if isinstance(value, float) and isinstance(wanted, float):
        return math.isclose(value, wanted, rel_tol=_TOLERANCE_SHARE, abs_tol=_TOLERANCE)
    if isinstance(value, str) and isinstance(wanted, str):
        return value.lower() == wanted.lower()
    return value == wanted
