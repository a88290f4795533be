"""Open hand recordings of any format (docs/hand-data.md)."""

from pathlib import Path

from mpact_core.errors import InputError
from mpact_data.hands.dataset import FolderDataset, HandDataset, walk
from mpact_data.hands.options import DEFAULT_OPTIONS, HandOptions
from mpact_data.hands.readers.csv_files import CsvFiles
from mpact_data.hands.readers.egodex import EgoDex
from mpact_data.hands.readers.episode_folder import EpisodeFolder
from mpact_data.hands.readers.holoassist import HoloAssist
from mpact_data.hands.readers.humanoid_everyday import HumanoidEveryday, HumanoidEverydayLeRobot
from mpact_data.hands.readers.lerobot import LeRobot
from mpact_data.hands.readers.packed_npz import PackedNpz
from mpact_data.hands.readers.xr_teleoperate import XrTeleoperate

_WHOLE_SETS: tuple[type[HandDataset], ...] = (HumanoidEverydayLeRobot, LeRobot, PackedNpz)
_TREES: tuple[type[FolderDataset], ...] = (
    EpisodeFolder, EgoDex, HoloAssist, XrTeleoperate, HumanoidEveryday, CsvFiles,
)  # fmt: skip


def open_dataset(path: Path, options: HandOptions = DEFAULT_OPTIONS) -> HandDataset:
    """The first thing under `path` that has a known format decides how all of it is read."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    by_name = None
    for entry in walk(path):
        if whole := next((kind for kind in _WHOLE_SETS if kind.recognises(entry)), None):
            if entry != path:
                raise InputError(f"{path} holds whole data sets; name each one, such as {entry}")
            return whole(path, options)
        for tree in _TREES:
            if tree.lists(entry):
                if tree.recognises(entry):
                    return tree(path, options)
                by_name = by_name or tree
    if by_name:  # its reader can say what is wrong
        return by_name(path, options)
    formats = ", ".join(kind.format for kind in (*_TREES, *_WHOLE_SETS))
    raise InputError(f"{path} holds no hand recordings in a known format; those are: {formats}")
