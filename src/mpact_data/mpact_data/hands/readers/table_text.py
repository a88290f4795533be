"""The columns of a table of hand motion, from text as programs and spreadsheets save it."""

import csv
import io
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_data.hands.joint_names import LIMB_NAMES, plain
from mpact_data.motions.readers.table import numbers
from mpact_data.text_files import read_text, warn_once

if TYPE_CHECKING:
    from _csv import Reader

POSE = ("x", "y", "z", "qw", "qx", "qy", "qz")
COMMAND = "command"
_TEXTS = ("episode", "task", "image")
_POSES = [[f"{body}_{part}" for part in POSE] for body in ("head", *g1.SIDES)]
_JOINTS = [
    [prefix + name for name in group] for prefix in ("", COMMAND + "_") for group in LIMB_NAMES
]
_ARMS = [g1.JOINTS[g1.ARM[side]] for side in g1.SIDES]
_NUMBERS = {
    plain(name)
    for group in (["time", "left_aperture", "right_aperture"], *_POSES, *_JOINTS)
    for name in group
}
_LOST = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_SEPARATORS = ",;\t| "
_MAX_TITLE_LINES = 50


@dataclass(frozen=True)
class Header:
    line: int  # from 0
    separator: str
    names: list[str]

    @property
    def has_joints(self) -> bool:
        return _has_joints(list(map(plain, self.names)))


@dataclass(frozen=True)
class Columns:
    keys: list[str]  # plain names of the columns of `values`
    values: Floats  # NaN where a cell is empty
    texts: dict[str, list[str]]

    @property
    def has_joints(self) -> bool:
        return _has_joints(self.keys)

    def numbers(self, *keys: str) -> Floats:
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


def find_header(text: str) -> Header | None:
    """The first line that some separator splits into several of the known names."""
    for number, line in enumerate(islice(io.StringIO(text, newline=""), _MAX_TITLE_LINES)):
        line = line[: csv.field_size_limit()].replace("\0", "")
        splits = [(mark, next(_reader([line], mark), [])) for mark in _SEPARATORS]
        known = [len(_NUMBERS.intersection(map(plain, names))) for _, names in splits]
        if max(known) >= 3:
            return Header(number, *splits[np.argmax(known)])
    return None


def read_columns(path: Path) -> Columns:
    text = read_text(path)
    if not (header := find_header(text)):
        raise InputError(
            f"it has no header with columns such as {', '.join(_POSES[2])}, or the G1's joints"
        )
    places = _places(header.names, path)
    keys = [key for key in places if key in _NUMBERS]
    columns = [places[key] for key in keys]
    values, texts = array("d"), {key: list[str]() for key in places if key in _TEXTS}
    for line, cells in _rows(text, header):
        wanted = [cells[column] for column in columns]
        try:
            values.extend(list(map(float, wanted)))
        except ValueError:
            values.extend(_number(cells[n], line, header.names[n]) for n in columns)
        for key, column in texts.items():
            column.append(cells[places[key]].strip())
    if not values:
        raise InputError("it has a header but no rows")
    table = np.frombuffer(values).reshape(-1, len(keys))
    return Columns(keys, np.where(np.isfinite(table), table, np.nan), texts)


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


def _rows(text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells, without empty rows, comments and repeats of the header."""
    lines = islice(io.StringIO(text, newline=""), header.line + 1, None)
    reader, width = _reader(lines, header.separator), len(header.names)
    try:
        for cells in reader:
            line = header.line + 1 + reader.line_num
            is_comment = bool(cells) and cells[0].startswith("#") and not any(cells[3:])
            if is_comment or cells == header.names or not "".join(cells).strip():
                continue
            if "".join(cells[width:]).strip():
                raise InputError(f"line {line} has {len(cells)} cells, and the header has {width}")
            yield line, cells + [""] * (width - len(cells))
    except csv.Error as error:
        raise InputError(f"line {header.line + 1 + reader.line_num}: {error}") from error


def _reader(lines: Iterable[str], separator: str) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _number(cell: str, line: int, name: str) -> float:
    try:
        return np.nan if cell.strip().lower() in _LOST else numbers([cell])[0]
    except ValueError:
        raise InputError(
            f"line {line} has {cell[:40]!r} under {name.strip()!r}, where a number belongs; "
            "leave the cell empty if tracking was lost"
        ) from None
