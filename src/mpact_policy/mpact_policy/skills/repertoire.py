"""Every skill that can be asked for by name, wherever it comes from."""

from pathlib import Path

from mpact_core.arrays import Floats
from mpact_core.errors import InputError, require_choice
from mpact_core.state import RobotState
from mpact_policy.model import TrackerModel
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.choreography import Choreography, Cue
from mpact_policy.skills.clips import ClipSource, Encode, OwnSkills, check_playable
from mpact_policy.skills.foreign import ForeignSource
from mpact_policy.skills.foreign_policy import ForeignPolicy
from mpact_policy.skills.library import STAND, SkillLibrary
from mpact_policy.skills.sources import Looping, Source


class Repertoire:
    def __init__(
        self, model: TrackerModel, library: SkillLibrary, settings: TrackerSettings, encode: Encode
    ) -> None:
        self.library, self._model, self._encode = library, model, encode
        model.frames(library.loops[STAND].skills)  # loads the decoder now, not within a tick
        self._own = OwnSkills(Path(settings.own_skills))
        self._policy = ForeignPolicy(Path(settings.policy)) if settings.policy else None

    def names(self) -> list[str]:
        return [*self.library.loops, *self._own.names(), *[ForeignSource.name] * bool(self._policy)]

    def prepare(self, show: Choreography) -> None:
        """Load and check all that a choreography needs, so that it cannot fail halfway."""
        clips = {name: (clip, False) for name, clip in show.clips.items()}
        names = [*clips, *self.names()]
        for cue in show.cues:
            if cue.mix and not {cue.skill, cue.mix} <= self.library.loops.keys():
                raise InputError(f"only these skills can be mixed: {', '.join(self.library.loops)}")
            if cue.skill:
                require_choice("skill", cue.skill, names)
            if cue.skill in self._own.names() and cue.skill not in clips:
                clips[cue.skill] = self._own.load(cue.skill)
        for clip, _ in clips.values():
            check_playable(clip)
        self._clips = clips

    def has_end(self, name: str) -> bool:
        if name in self._clips:
            return not self._clips[name][1]
        return bool(name == ForeignSource.name and self._policy and self._policy.has_clip)

    def source(self, cue: Cue, state: RobotState, before: Source | None, skill: Floats) -> Source:
        if cue.skill in self._clips:
            clip, loops = self._clips[cue.skill]
            return ClipSource(clip, self._encode, state, loops=loops)
        if cue.skill == ForeignSource.name and self._policy:
            return ForeignSource(self._policy, self._model)
        loops_by_name = self.library.loops
        return Looping(
            loops_by_name[cue.skill],
            before,
            skill,
            loops_by_name.get(cue.mix),
            cue.weight * bool(cue.mix),
        )
