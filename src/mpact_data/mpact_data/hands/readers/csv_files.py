"""CSV files with a frame a row, for any source without a reader (docs/hand-data.md)."""

from array import array
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from typing_extensions import override

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_data.csv_text import CsvRow, numbers, split_csv
from mpact_data.hands import timing
from mpact_data.hands.dataset import FolderDataset
from mpact_data.hands.images import image_files
from mpact_data.hands.joint_names import LIMB_NAMES, named_limbs, plain
from mpact_data.hands.options import OptionError
from mpact_data.hands.poses import Poses, axes, level_frame, shared_hand
from mpact_data.hands.recording import HandRecording
from mpact_data.hands.robot import robot_motion
from mpact_data.text_files import opening_text, read_text, warn_once

_POSE = ("x", "y", "z", "qw", "qx", "qy", "qz")
_COMMAND = "command"
_TEXTS = ("episode", "task", "image")
_POSES = [[f"{body}_{part}" for part in _POSE] for body in ("head", *g1.SIDES)]
_JOINTS = [
    [prefix + name for name in group] for prefix in ("", _COMMAND + "_") for group in LIMB_NAMES
]
_ARMS = [g1.JOINTS[g1.ARM[side]] for side in g1.SIDES]
_NUMBERS = {
    plain(name)
    for group in (["time", "left_aperture", "right_aperture"], *_POSES, *_JOINTS)
    for name in group
}
_LOST = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_STEADY_S = 1.0
_OPEN_HAND_M = 0.11


@dataclass(frozen=True)
class Columns:
    """The known columns of a file."""

    keys: list[str]  # plain names of the columns of `values`
    values: Floats  # NaN where a cell is empty
    texts: dict[str, list[str]]

    @property
    def has_joints(self) -> bool:
        """Whether it gives a G1's joints, and not the poses of wrists."""
        return _has_joints(self.keys)

    def numbers(self, *keys: str) -> Floats:
        """(rows, keys); NaN under a key that the file does not have."""
        absent = np.full(len(self.values), np.nan)
        return np.column_stack(
            [self.values[:, self.keys.index(key)] if key in self.keys else absent for key in keys]
        )

    def episodes(self) -> list[tuple[str, "Columns"]]:
        """By the episode column, in which an empty cell means the same as above."""
        rows: dict[str, list[int]] = {}
        name = ""
        for row, cell in enumerate(self.texts.get("episode", [""] * len(self.values))):
            name = f"episode {cell}" if cell else name
            rows.setdefault(name, []).append(row)
        return [(name, self._of_rows(own)) for name, own in rows.items()]

    def _of_rows(self, rows: list[int]) -> "Columns":
        texts = {key: [cells[row] for row in rows] for key, cells in self.texts.items()}
        return Columns(self.keys, self.values[rows], texts)


class CsvFiles(FolderDataset):
    """In a folder each file is one recording, so that opening need not read them all."""

    format = "table (CSV)"

    @classmethod
    @override
    def lists(cls, path: Path) -> bool:
        suffix = path.suffix.lower()
        return suffix in (".csv", ".tsv") or (suffix == ".txt" and cls.recognises(path))

    @classmethod
    @override
    def recognises(cls, path: Path) -> bool:
        return bool(_header_names(path))

    def _list(self) -> list[str]:
        self.names = super()._list()
        if self._is_single:
            self.is_robot = self._episodes[0][1].has_joints
            return [name or self.name for name, _ in self._episodes]
        headers = (_header_names(self._place(index)) for index in range(len(self)))
        self.is_robot = _has_joints(next(filter(None, headers), []))
        return self.names

    @cached_property
    def _episodes(self) -> list[tuple[str, Columns]]:
        return _read_columns(self.path).episodes()

    def _read(self, index: int) -> HandRecording:
        if self._is_single:
            folder, (_, columns) = self.path.parent, self._episodes[index]
        else:
            folder, columns = self._place(index).parent, _read_columns(self._place(index))
            if len(columns.episodes()) > 1:
                raise InputError("it holds several episodes; name the file itself, not its folder")
            if columns.has_joints != self.is_robot:
                raise InputError("of the folder's files, some have joints and some have poses")
        name, times_s = self.names[index], self._times_s(columns)
        task = next(filter(None, columns.texts.get("task", [])), "")
        images = image_files(folder, columns.texts.get("image", []))
        if not columns.has_joints:
            return HandRecording(name, task, times_s, self._hands(columns, times_s), images)
        commands = [key.removeprefix(_COMMAND) if _COMMAND in key else "" for key in columns.keys]
        measured, commanded = (
            named_limbs(keys, columns.values, self.options) for keys in (columns.keys, commands)
        )
        robot = robot_motion(measured, commanded, self.options)
        return HandRecording.of_robot(name, task, times_s, robot, images)

    def _times_s(self, columns: Columns) -> Floats:
        if "time" in columns.keys:
            timing.require_times(times_s := columns.numbers("time")[:, 0])
            return times_s
        if self.options.fps is None:
            raise OptionError(f"{self.path} has no column 'time', in seconds; add it or give --fps")
        return timing.regular_times_s(len(columns.values), self.options.fps)

    def _hands(self, columns: Columns, times_s: Floats) -> dict[g1.Side, HandState]:
        frames, options = len(times_s), self.options
        level = Poses(np.zeros((frames, 3)), np.tile(np.eye(3), (frames, 1, 1)))
        if head := _poses(columns, "head"):
            level = level_frame(head, _STEADY_S * timing.rate_hz(times_s))
        closed, opened = options.finger_range or (0.0, _OPEN_HAND_M)
        hands = {}
        for side in g1.SIDES:
            if wrist := _poses(columns, side):
                reading = columns.numbers(f"{side}aperture")[:, 0]
                aperture_m = (reading - closed) / (opened - closed) * _OPEN_HAND_M
                wrist = wrist.with_axes(axes(*options.wrist_axes.split(",")))
                hand = shared_hand(level, wrist, aperture_m, side)
                position_m = hand.position_m / options.arm_scale
                hands[side] = HandState(position_m, hand.rotation, hand.aperture_m)
        return hands


def _poses(columns: Columns, body: str) -> Poses | None:
    if f"{body}x" not in columns.keys:
        return None
    values = columns.numbers(*(body + part for part in _POSE))
    return Poses.of_quaternions(body, values[:, :3], values[:, 3:])


def _is_header(row: CsvRow) -> bool:
    return len(_NUMBERS.intersection(map(plain, row.cells))) >= 3


def _header_names(path: Path) -> list[str]:
    """The plain names in a file's header; none if it has no header."""
    text = split_csv(opening_text(path), _is_header)
    return list(map(plain, text.found.cells)) if text else []


def _read_columns(path: Path) -> Columns:
    if not (text := split_csv(read_text(path), _is_header)):
        raise InputError(
            f"it has no header with columns such as {', '.join(_POSES[2])}, or the G1's joints"
        )
    header = text.found
    places = _places(header.cells, path)
    keys = [key for key in places if key in _NUMBERS]
    columns = [places[key] for key in keys]
    values, texts = array("d"), {key: list[str]() for key in places if key in _TEXTS}
    for row in text.below:
        if (row.is_comment and len(row.cells) <= 3) or row.cells == header.cells:
            continue
        cells = row.padded(len(header.cells))
        try:
            values.extend(numbers([cells[column] for column in columns]))
        except ValueError:
            values.extend(_number(cells[n], row.line, header.cells[n]) for n in columns)
        for key, column in texts.items():
            column.append(cells[places[key]].strip())
    if not values:
        raise InputError("it has a header but no rows")
    rows = np.frombuffer(values).reshape(-1, len(keys))
    return Columns(keys, np.where(np.isfinite(rows), rows, np.nan), texts)


def _has_joints(keys: list[str]) -> bool:
    return any(plain(arm[0]) in keys for arm in _ARMS)


def _places(names: list[str], path: Path) -> dict[str, int]:
    """Where each known column stands. One that is misspelt must not pass for one that is absent."""
    places: dict[str, int] = {}
    for column, name in enumerate(names):
        if (key := plain(name)) in places:
            raise InputError(f"it has two columns {name.strip()!r}")
        if key in _NUMBERS or key in _TEXTS:
            places[key] = column
    for group in (*_POSES, *_ARMS):
        missing = [name for name in group if plain(name) not in places]
        if 0 < len(missing) < len(group):
            raise InputError(f"it lacks the columns {', '.join(missing)}")
    if unused := [name.strip() for name in names if plain(name) not in (*places, "")]:
        warn_once(f"{path.parent}: these columns are not used: {', '.join(unused)}")
    return places


def _number(cell: str, line: int, name: str) -> float:
    try:
        return np.nan if cell.strip().lower() in _LOST else numbers([cell])[0]
    except ValueError:
        raise InputError(
            f"line {line} has {cell[:40]!r} under {name.strip()!r}, where a number belongs; "
            "leave the cell empty if tracking was lost"
        ) from None
