"""Every skill that can be asked for by name, wherever it comes from."""

import math
from dataclasses import dataclass
from pathlib import Path

from mpact_core.errors import InputError, require_choice
from mpact_core.motion import MotionClip
from mpact_core.state import RobotState
from mpact_policy.model import TrackerModel
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.choreography import LOOP_S, Choreography, Cue
from mpact_policy.skills.clips import ClipSource, Encode, OwnSkills, check_playable
from mpact_policy.skills.foreign import ForeignSource
from mpact_policy.skills.foreign_policy import ForeignPolicy
from mpact_policy.skills.library import STAND, SkillLibrary
from mpact_policy.skills.sources import Looping, Source
from mpact_policy.skills.steering import Steering


@dataclass(frozen=True)
class LoadedChoreography:
    """A choreography that has been checked and has all it needs, so that it cannot fail halfway."""

    cues: list[Cue]
    seconds: float  # infinite if it ends with its last clip
    clips: dict[str, tuple[MotionClip, bool]]  # by name, each with whether it loops
    steered: set[str]  # the controls that it sets


class Repertoire:
    """The library's loops, the user's own skills, and another project's policy."""

    def __init__(
        self, model: TrackerModel, library: SkillLibrary, settings: TrackerSettings, encode: Encode
    ) -> None:
        self.library, self._model, self._encode = library, model, encode
        model.frames(library.loops[STAND].skills)  # loads the decoder now, not within a tick
        self._own = OwnSkills(Path(settings.own_skills))
        self._policy = ForeignPolicy(Path(settings.policy)) if settings.policy else None
        self._controls = Steering(library.controls)

    def names(self) -> list[str]:
        """Every skill that a cue may name."""
        names = [*self.library.loops, *self._own.names()]
        return [*names, ForeignSource.name] if self._policy else names

    def load(self, choreography: Choreography) -> LoadedChoreography:
        """Read and check all that a choreography needs. This is too slow for the 50 Hz thread."""
        cues = choreography.cues
        clips = {name: (clip, False) for name, clip in choreography.clips.items()}
        names, own_names = [*clips, *self.names()], self._own.names()
        for cue in cues:
            self._controls.check(cue.steer)
            if cue.mix and not {cue.skill, cue.mix} <= self.library.loops.keys():
                raise InputError(f"only these skills can be mixed: {', '.join(self.library.loops)}")
            if cue.skill:
                require_choice("skill", cue.skill, names)
            if cue.skill in own_names and cue.skill not in clips:
                clips[cue.skill] = self._own.load(cue.skill)
        for clip, _ in clips.values():
            check_playable(clip)
        last = cues[-1]
        if last.skill in clips:
            has_end = not clips[last.skill][1]
        else:
            policy = self._policy if last.skill == ForeignSource.name else None
            has_end = bool(policy and policy.has_clip)
        seconds = choreography.seconds or (math.inf if has_end else last.at_s + LOOP_S)
        return LoadedChoreography(cues, seconds, clips, {name for c in cues for name in c.steer})

    def source(self, cue: Cue, choreography: LoadedChoreography, state: RobotState) -> Source:
        """What plays a cue's skill."""
        if cue.skill in choreography.clips:
            clip, loops = choreography.clips[cue.skill]
            return ClipSource(clip, self._encode, state, loops=loops)
        if cue.skill == ForeignSource.name and self._policy:
            return ForeignSource(self._policy, self._model)
        by_name = self.library.loops
        return Looping(by_name[cue.skill], by_name.get(cue.mix), cue.weight)
