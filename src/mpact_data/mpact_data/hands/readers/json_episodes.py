"""What xr_teleoperate and Humanoid Everyday share: a folder an episode, with a data.json."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

from mpact_core.errors import InputError
from mpact_data.hands.dataset import FolderDataset
from mpact_data.text_files import opening_text, read_json


class JsonEpisodes(FolderDataset):
    is_robot = True
    opens_with: ClassVar[str]  # the bracket that tells the two formats apart

    @classmethod
    def lists(cls, path: Path) -> bool:
        """A recorder that crashes leaves the folder without its data.json."""
        if path.is_dir():
            return bool(re.fullmatch(r"episode_\d+", path.name)) or (path / "data.json").is_file()
        # Other JSON files, such as labels, often lie beside the episodes.
        return path.name == "data.json" or (path.suffix.lower() == ".json" and cls.recognises(path))

    @classmethod
    def recognises(cls, path: Path) -> bool:
        text = opening_text(_data_file(path)).lstrip()
        return text.startswith(cls.opens_with) and '"states"' in text

    def _content(self, index: int) -> tuple[Path, Any]:
        """The episode's folder, and what its JSON file holds."""
        path = _data_file(self._place(index))
        if not path.is_file():
            raise InputError("it has no data.json, as when its recorder is interrupted")
        return path.parent, read_json(path)


def _data_file(episode: Path) -> Path:
    return episode / "data.json" if episode.is_dir() else episode


def entry(holder: Any, *keys: str) -> Any:
    """`holder[key][key]...`, or None where a step is absent or null."""
    for key in keys:
        if holder is not None and not isinstance(holder, dict):
            raise InputError(f"{str(holder)[:40]!r} stands where an object with {key!r} belongs")
        holder = None if holder is None else holder.get(key)
    return holder


def entries(frames: Iterable[Any], *keys: str) -> list[Any]:
    return [entry(frame, *keys) for frame in frames]
