"""From the name of a skill or of a file to a choreography."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from mpact_core.errors import InputError
from mpact_core.motion import MotionClip
from mpact_policy.skills.choreography import Choreography, Cue, read_choreography, skill_name


@dataclass(frozen=True)
class ClipChoice:
    """How to read a motion file, and which part of it to take."""

    fps: float | None = None
    quaternion: Literal["xyzw", "wxyz"] | None = None
    only: str | None = None  # the name of one clip among several, or a pattern
    start_s: float = 0.0
    end_s: float | None = None


def choreography_for(
    what: str, seconds: float | None, choice: ClipChoice, **cue: Any
) -> Choreography:
    """`what` is a skill's name, a choreography's YAML file, or a motion file.

    `seconds` is how long it lasts; of a motion file, at most that much is taken.
    """
    path = Path(what)
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    if (is_yaml or not path.suffix) and (choice.only or choice.start_s or choice.end_s):
        raise InputError(f"--only, --start and --end are for a motion file, which {what} is not")
    if is_yaml:
        choreography = read_choreography(path)
        return choreography.lasting(seconds) if seconds else choreography
    if not path.suffix:
        return Choreography([Cue(skill=skill_name(what), **cue)], seconds or 0)
    if seconds and not (choice.end_s and choice.end_s < choice.start_s + seconds):
        choice = replace(choice, end_s=choice.start_s + seconds)
    return choreography_of_clip(path.name, one_clip(path, choice), choice.start_s, **cue)


def choreography_of_clip(name: str, clip: MotionClip, start_s: float, **cue: Any) -> Choreography:
    """Play a clip once. `start_s` is when it begins in its file, for the times in messages."""
    return Choreography([Cue(skill=name, **cue)], clips={name: clip}, clip_starts_s={name: start_s})


def one_clip(path: Path, choice: ClipChoice) -> MotionClip:
    """The chosen part of a motion file, put on the floor."""
    from mpact_data.motions import load_clips
    from mpact_data.motions.cleaning import grounded
    from mpact_data.motions.editing import chosen, listed_names, trimmed

    clips = chosen(load_clips([path], choice.fps, choice.quaternion), choice.only)
    if len(clips) != 1:
        raise InputError(
            f"{path} holds {len(clips)} clips, and a skill is one; name it with --only: "
            f"{listed_names(clips)}"
        )
    # The floor is found first, since the part that is taken may begin in the air.
    on_floor = replace(clips[0], qpos=grounded(clips[0].qpos)[0])
    return trimmed(on_floor, choice.start_s, choice.end_s)
