"""Rehearsal: users' motion is tried in simulation, and repaired or refused, before a robot moves.

It runs in the program that asks for the motion, and never in a node. The simulator comes through
an entry point, since a robot's own packages do not depend on it.
"""

import hashlib
import logging
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Protocol

from mpact.choreographies import choreography_of_clip
from mpact_core.bodies import RobotSettings
from mpact_core.errors import MotionError, SetupError
from mpact_core.motion import MotionClip
from mpact_core.processes import temporary_environment
from mpact_policy.settings import SHIPPED_TRACKER, TrackerSettings
from mpact_policy.skills.choreography import LOOP_S, MAX_SECONDS, Choreography, Cue
from mpact_policy.skills.clips import (
    OwnSkills,
)
from mpact_policy.skills.foreign import ForeignSource

if TYPE_CHECKING:
    from mpact.clip_draft import ClipDraft

_LEAST_ATTEMPTS, _SECONDS_AN_ATTEMPT = 6, 1.5
_TUNING_CORE_MINUTES = 10

_log = logging.getLogger("mpact")


@dataclass(frozen=True)
class Mishap:
    """What went wrong in a rehearsal."""

    at_s: float  # from the start of the choreography
    cause: str  # in words, with the simulated robot that it happened to


class SimulatedRobots(Protocol):
    """What the entry point `rehearsal` makes from a stack's parameters."""

    def first_mishap(self, choreography: Choreography) -> Mishap | None:
        """Play it on a few varied robots. None if all get through."""


@dataclass(frozen=True)
class Rehearsed:
    """A choreography that every simulated robot got through, and how it differs from the wish."""

    choreography: Choreography
    changes: list[str]
    at_full_speed: bool = True


class Rehearsal:
    """Rehearses for one robot: its hands and body, its tracker and its skills."""

    def __init__(self, robot: RobotSettings, tracker: TrackerSettings) -> None:
        self._robot, self._tracker = robot, tracker

    def passed(self, choreography: Choreography) -> Rehearsed:
        """The choreography as it can be played, with its clips repaired where they must be.

        Raises a MotionError with the time, the cause and a remedy if it cannot be, an InputError
        for a clip that no robot could play, and a SetupError if there is no simulator.
        """
        own = OwnSkills(Path(self._tracker.own_skills))
        own_names = {cue.skill for cue in choreography.cues}.intersection(own.names())
        if not self._is_needed(choreography, has_own_skills=bool(own_names)):
            return Rehearsed(choreography, [])
        from mpact.clip_draft import ClipDraft  # slow to load, and a library skill needs none of it

        clips, stored = dict(choreography.clips), dict[str, MotionClip]()
        for name in own_names - clips.keys():
            clip, loops = own.load(name)
            # A request carries one clip, to be played once. Others play as they were added.
            can_be_sent = not (loops or clips or len(own_names) > 1)
            (clips if can_be_sent else stored)[name] = clip
        drafts = {
            name: ClipDraft(clip, choreography.clip_starts_s.get(name, 0.0), self._robot.hands)
            for name, clip in clips.items()
        }
        seconds = sum(clip.duration_s for clip in clips.values())
        attempts = _LEAST_ATTEMPTS + round(seconds / _SECONDS_AN_ATTEMPT)
        _log.info("Rehearsing %s in simulation.", choreography.title)
        while True:
            attempt = replace(choreography, clips={name: d.clip for name, d in drafts.items()})
            if not (mishap := self._robots.first_mishap(_as_long_as_needed(attempt, stored))):
                break
            cue, attempts = _cue_at(choreography, mishap.at_s), attempts - 1
            draft = drafts.get(cue.skill)
            if not (draft and draft.ease(mishap.at_s - cue.at_s, mishap.cause) and attempts):
                raise MotionError(self._refusal(mishap, cue, draft, stored.get(cue.skill)))
        changes = [str(change) for draft in drafts.values() for change in draft.changes()]
        for change in changes:
            _log.info("%s.", change)
        return Rehearsed(attempt, changes, not any(draft.is_eased for draft in drafts.values()))

    def passed_as_skill(
        self, name: str, clip: MotionClip, start_s: float, *, loops: bool
    ) -> Rehearsed:
        """As `passed`, for a clip that is to be kept. The result has it under `name`."""
        if not loops:
            return self.passed(choreography_of_clip(name, clip, start_s))
        from mpact.clip_draft import ClipDraft

        # A loop has no ends to add to, and keeps its rhythm: it is mended, and then tried as it is.
        draft = ClipDraft(clip, start_s, self._robot.hands, loops=True)
        with TemporaryDirectory() as folder:
            OwnSkills(Path(folder)).add(name, draft.clip, loops=True)
            rehearsal = Rehearsal(self._robot, replace(self._tracker, own_skills=folder))
            rehearsal.passed(Choreography([Cue(skill=name)], MAX_SECONDS))
        changes = list(map(str, draft.changes()))
        return Rehearsed(choreography_of_clip(name, draft.clip, 0), changes, not draft.is_eased)

    def _is_needed(self, choreography: Choreography, *, has_own_skills: bool) -> bool:
        """Not for one skill of the library, nor on a stack that plays no whole-body motion."""
        if self._tracker.control != "whole-body" or not self._tracker.library:
            return False
        first, *later = choreography.cues
        is_foreign = first.skill == ForeignSource.name
        return bool(later or first.steer or is_foreign or choreography.clips or has_own_skills)

    @cached_property
    def _robots(self) -> SimulatedRobots:
        installed = entry_points(group="mpact.backends", name="rehearsal")
        if not installed:
            raise SetupError(
                "a clip, a choreography or a policy is rehearsed in simulation before it is "
                "played, and there is no simulator here; install the package mpact_sim_bridge"
            )
        parameters: dict[str, Any] = {n: getattr(self._robot, n) for n in RobotSettings.names()}
        for name in ("tracker", "library", "own_skills", "policy", "odometry"):
            parameters[name] = getattr(self._tracker, name)
        with temporary_environment({}):  # MuJoCo sets variables as it loads
            robots: SimulatedRobots = installed["rehearsal"].load()(parameters)
        return robots

    def _refusal(
        self, mishap: Mishap, cue: Cue, draft: "ClipDraft | None", stored: MotionClip | None
    ) -> str:
        cause = mishap.cause
        if draft:
            at_s, cause = draft.first_failure
            where, remedy = f"{at_s:.1f} s of {draft.name}", self._tuning(draft.unaltered())
            remedy = f"Slowing it did not help. {remedy}"
        else:
            where = f"{mishap.at_s:.1f} s" + (f", in {cue.skill}" if cue.skill else "")
            if stored:
                remedy = self._tuning(stored)
            elif cue.skill == ForeignSource.name:
                remedy = (
                    f"Train the policy again for this robot (hands: {self._robot.hands}), or play "
                    "its motion file with mpact's own tracker"
                )
            else:
                remedy = "Steer less there, or give the change of skill more time"
        return f"refused, since it fails in rehearsal: at {where}, {cause}. {remedy}"

    def _tuning(self, clip: MotionClip) -> str:
        """Keep the clip as it was rehearsed, and give the command that tunes the tracker to it."""
        from mpact_data.motions.corpus import write_corpus

        state_folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        digest = hashlib.sha256(clip.qpos.tobytes() + self._tracker.tracker.encode()).hexdigest()
        name = f"{re.sub(r'[^A-Za-z0-9]+', '_', Path(clip.name).stem)[:40]}_{digest[:6]}"
        path = state_folder / "mpact" / "refused" / f"{name}.npz"
        write_corpus(path, [clip])
        command = ["mpact", "train", "tracker", str(path), "--focus"]
        command += ["--core-minutes", str(_TUNING_CORE_MINUTES), "--out", f"tracker_{name}"]
        if Path(self._tracker.tracker) != SHIPPED_TRACKER:
            command += ["--tracker", self._tracker.tracker]
        return (
            f"Tune the tracker to it with: {shlex.join(command)} ; then give "
            f"--tracker tracker_{name} to mpact sim, mpact robot or mpact skill --add"
        )


def _as_long_as_needed(
    choreography: Choreography, stored: Mapping[str, MotionClip]
) -> Choreography:
    """What repeats until the end has shown all it will after two rounds and a while."""
    last = choreography.cues[-1]
    playing = _cue_at(choreography, last.at_s).skill
    if playing in choreography.clips or playing == ForeignSource.name:
        return choreography
    round_s = stored[playing].duration_s if playing in stored else 0.0
    return replace(
        choreography, seconds=min(choreography.seconds, last.at_s + 2 * round_s + LOOP_S)
    )


def _cue_at(choreography: Choreography, time_s: float) -> Cue:
    """The last cue with a skill, up to this time."""
    begun = [cue for cue in choreography.cues if cue.skill and cue.at_s <= time_s]
    return begun[-1] if begun else choreography.cues[0]
