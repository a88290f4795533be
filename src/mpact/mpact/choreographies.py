"""From the name of a skill or of a file to a choreography."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mpact_core.errors import InputError
from mpact_core.motion import MotionClip
from mpact_policy.skills.choreography import Choreography, Cue, read_choreography, skill_name
from mpact_policy.skills.clips import check_playable


def choreography_for(
    what: str, seconds: float | None, fps: float | None, quaternion: Any, **cue: Any
) -> Choreography:
    """`what` is a skill's name, a choreography's YAML file, or a motion file."""
    path = Path(what)
    if path.suffix.lower() in (".yaml", ".yml"):
        return read_choreography(path)
    if not path.suffix:
        return Choreography([Cue(skill=skill_name(what), **cue)], seconds or 0)
    clip = one_clip(path, fps, quaternion)
    return Choreography([Cue(skill=path.name, **cue)], seconds or 0, {path.name: clip})


def one_clip(path: Path, fps: float | None, quaternion: Any) -> MotionClip:
    """The single clip in a motion file, put on the floor and checked for playing."""
    from mpact_data.motions import load_clips
    from mpact_data.motions.cleaning import grounded

    clips = load_clips([path], fps, quaternion)
    if len(clips) != 1:
        raise InputError(f"{path} holds {len(clips)} clips, and a skill is one")
    clip = replace(clips[0], qpos=grounded(clips[0].qpos)[0])
    check_playable(clip)
    return clip
