"""Open hand recordings of any format (docs/hand-data.md)."""

from pathlib import Path

from mpact_core.errors import InputError
from mpact_training.hands.options import DEFAULT_OPTIONS, HandOptions
from mpact_training.hands.readers.clips import Clips
from mpact_training.hands.readers.egodex import EgoDex
from mpact_training.hands.readers.episode_folder import EpisodeFolder
from mpact_training.hands.readers.lerobot import LeRobot
from mpact_training.hands.source import Source

__all__ = ["Source", "open_source"]

# The more telling a format's sign, the sooner it is tried.
_FORMATS: tuple[type[Source], ...] = (LeRobot, Clips, EpisodeFolder, EgoDex)


def open_source(path: Path, options: HandOptions = DEFAULT_OPTIONS) -> Source:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    for kind in _FORMATS:
        if kind.recognises(path):
            return kind(path, options)
    formats = ", ".join(kind.format for kind in _FORMATS)
    raise InputError(f"{path} holds no hand recordings in a known format; those are: {formats}")
