"""A choreography: cues that switch and steer skills at set times. One skill is the shortest."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mpact_core.errors import InputError, require_choice
from mpact_core.motion import MotionClip
from mpact_core.settings import checked_number
from mpact_core.yaml_file import reading_yaml

LOOP_S = 10.0  # how long a loop plays when no time is given
MAX_CUES, MAX_SECONDS = 1000, 3600.0

_CUE_KEYS = {
    "at": "at_s",
    "skill": "skill",
    "mix": "mix",
    "weight": "weight",
    "transition": "transition_s",
    "steer": "steer",
}


@dataclass(frozen=True)
class Cue:
    """At a time, a change of skill, of steering, or of both."""

    at_s: float = 0.0
    skill: str = ""  # empty leaves the skill as it is
    mix: str = ""
    weight: float = 0.5  # the share of `mix`
    transition_s: float = 0.0  # zero: as long as the change needs
    steer: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        checked_number("at", self.at_s, 0, MAX_SECONDS)
        checked_number("weight", self.weight, 0, 1)
        checked_number("transition", self.transition_s, 0, 5)
        for name, amount in self.steer.items():
            checked_number(name, amount, -math.inf, math.inf)
        if not (self.skill or self.steer) or (self.mix and not self.skill):
            raise InputError("a cue needs a skill or something to steer, and a mix needs a skill")


@dataclass(frozen=True)
class Choreography:
    """Cues in the order of their times."""

    cues: list[Cue]
    seconds: float = 0.0  # zero: until the last cue's clip ends, or a while after the last cue
    clips: Mapping[str, MotionClip] = field(default_factory=dict)  # further skills, played once
    # When each of those begins in its file, for the times in messages.
    clip_starts_s: Mapping[str, float] = field(default_factory=dict, compare=False)

    @property
    def title(self) -> str:
        """What to call it in a message."""
        skills = list(dict.fromkeys(cue.skill for cue in self.cues if cue.skill))
        return f"the skill {skills[0]}" if len(skills) == 1 else "a choreography"

    def __post_init__(self) -> None:
        checked_number("seconds", self.seconds, 0, MAX_SECONDS)
        times_s = [cue.at_s for cue in self.cues]
        if not 0 < len(times_s) <= MAX_CUES or times_s != sorted(times_s):
            raise InputError(
                f"a choreography has 1 to {MAX_CUES} cues, in the order of their times"
            )
        if 0 < self.seconds <= times_s[-1]:
            raise InputError(
                f"the cue at {times_s[-1]:g} s comes after the end, at {self.seconds:g} s"
            )

    def lasting(self, seconds: float) -> "Choreography":
        """The same, ended after this time. Later cues are left out."""
        cues = [cue for cue in self.cues if cue.at_s < seconds]
        if not cues:
            raise InputError(f"nothing happens in the first {seconds:g} s")
        return replace(self, cues=cues, seconds=seconds)


def read_choreography(path: Path) -> Choreography:
    """From a YAML file. Raises an InputError that names the file and the mistake."""
    with reading_yaml(path) as document:
        top = _fields("the file", document, ("seconds", "cues"))
        if not isinstance(top.get("cues"), list):
            raise InputError("it needs a list of cues")
        return Choreography(
            [_cue(entry) for entry in top["cues"] if entry], top.get("seconds", 0.0)
        )


def _cue(entry: Any) -> Cue:
    values = {_CUE_KEYS[key]: value for key, value in _fields("a cue", entry, _CUE_KEYS).items()}
    for key in values.keys() & {"skill", "mix"}:
        values[key] = skill_name(str(values[key]))
    values["steer"] = _fields("steer", values.get("steer", {}))
    return Cue(**values)


def skill_name(text: str) -> str:
    """Case, spaces and hyphens make no difference."""
    return "_".join(text.lower().replace("-", " ").split())


def _fields(what: str, entry: Any, allowed: Any = None) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise InputError(f"{what} must hold names with values, not {entry!r}")
    values = {skill_name(str(key)): value for key, value in entry.items()}
    if len(values) < len(entry):
        raise InputError(f"{what} gives a name twice")
    for key in values if allowed else ():
        require_choice(f"key of {what}:", key, allowed)
    return values
