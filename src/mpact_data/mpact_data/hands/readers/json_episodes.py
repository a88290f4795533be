"""What xr_teleoperate and Humanoid Everyday share: a folder an episode, with a data.json."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from typing_extensions import override

from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_data.hands.dataset import FolderDataset
from mpact_data.text_files import Content, opening_text, read_json

Numbers = list[float | None] | None


class JsonEpisodes(FolderDataset):
    """A format with a folder for each episode."""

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
    @override
    def recognises(cls, path: Path) -> bool:
        text = opening_text(_data_file(path)).lstrip()
        return text.startswith(cls.opens_with) and '"states"' in text

    def _content(self, index: int, kind: type[Content]) -> tuple[Path, Content]:
        """The episode's folder, and what its JSON file holds."""
        path = _data_file(self._place(index))
        if not path.is_file():
            raise InputError("it has no data.json, as when its recorder is interrupted")
        return path.parent, read_json(path, kind)


def _data_file(episode: Path) -> Path:
    return episode / "data.json" if episode.is_dir() else episode


def number_rows(what: str, rows: Sequence[Numbers]) -> Floats:
    """(frames, values) from a list of numbers for each frame; NaN where it is null or empty."""
    width = next((len(row) for row in rows if row), 0)
    values = np.full((len(rows), width), np.nan)
    for frame, row in enumerate(rows):
        if row and len(row) != width:
            raise InputError(f"{what} of frame {frame + 1} has {len(row)} values, not {width}")
        if row:
            values[frame] = np.array(row, dtype=np.float64)
    return values
