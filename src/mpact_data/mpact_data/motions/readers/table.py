"""A table of numbers in text, as programs and spreadsheets save it."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.errors import InputError

_SEPARATORS = ";\t|, "  # a comma comes late, as it may be the decimal mark
_LEAST_COLUMNS = 8


@dataclass(frozen=True)
class _Row:
    line: int
    values: Floats  # of the cells that are numbers
    text: dict[int, str]  # the other cells, by column

    @property
    def width(self) -> int:
        return len(self.values) + len(self.text)


def read_table(lines: Sequence[str]) -> tuple[list[str], Floats]:
    """The header, which may be empty, and the rows.

    Titles, comments, empty rows and columns without any number are left out.
    """
    header: list[str] = []
    rows: list[_Row] = []
    reader = csv.reader(lines, delimiter=_separator(lines), skipinitialspace=True)
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        row = _parsed(reader.line_num, cells)
        has_numbers = len(row.values) >= _LEAST_COLUMNS
        # "#" begins a comment, but also a spreadsheet's error in a row of numbers.
        comment = bool(cells) and cells[0].startswith("#")
        if not cells or (comment and (_is_number(cells[0][1:]) or (rows and not has_numbers))):
            continue
        if rows:
            _require_alike(rows[0], row)
            rows.append(row)
        elif not has_numbers:
            # A row of units, or of group titles, repeats itself; names do not.
            header = cells if len(set(cells)) >= max(_LEAST_COLUMNS, len(set(header))) else header
        elif not np.array_equal(row.values, range(len(row.values))):  # pandas' unnamed headings
            rows.append(row)
    if not rows:
        raise InputError("it holds no rows of numbers; save it as UTF-8 text with a frame a line")
    header = [name for column, name in enumerate(header) if column not in rows[0].text]
    return header, np.array([row.values for row in rows])


def _parsed(line: int, cells: list[str]) -> _Row:
    try:
        return _Row(line, np.array(numbers(cells)), {})
    except ValueError:
        text = {column: cell for column, cell in enumerate(cells) if not _is_number(cell)}
        values = numbers([cell for column, cell in enumerate(cells) if column not in text])
        return _Row(line, np.array(values), text)


def _require_alike(first: _Row, row: _Row) -> None:
    for one, other in ((row, first), (first, row)):
        for column, cell in one.text.items():
            if column not in other.text and column < other.width:
                raise InputError(
                    f"line {one.line} has {cell[:40]!r} in column {column + 1}, where a number "
                    "belongs; mend or remove that line"
                )
    if len(row.values) != len(first.values):
        raise InputError(
            f"line {row.line} has {len(row.values)} numbers and line {first.line} has "
            f"{len(first.values)}; mend or remove one of them"
        )


def numbers(cells: Sequence[str]) -> list[float]:
    """Motion never reaches the thousands, so a comma is a decimal mark."""
    return [float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")) for cell in cells]


def _separator(lines: Sequence[str]) -> str:
    longest = max(lines[:100], key=lambda line: sum(map(str.isdigit, line)), default="")
    return next((mark for mark in _SEPARATORS if longest.count(mark) >= _LEAST_COLUMNS - 1), ",")


def _is_number(cell: str) -> bool:
    try:
        numbers([cell])
    except ValueError:
        return False
    return True
