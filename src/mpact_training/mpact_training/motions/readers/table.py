"""A table of numbers in text, as programs and spreadsheets save it."""

import csv
from collections.abc import Sequence

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.errors import InputError

_SEPARATORS = ";\t|, "  # a comma comes late, as it may be the decimal mark
_LEAST_COLUMNS = 8


def read_table(lines: Sequence[str]) -> tuple[list[str], Floats]:
    """The header, which may be empty, and the rows. Titles, comments and empty rows are skipped."""
    header: list[str] = []
    rows: list[list[float]] = []
    reader = csv.reader(lines, delimiter=_separator(lines), skipinitialspace=True)
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if not cells or cells[0].startswith("#"):
            continue
        margin = next(index for index, cell in enumerate(cells) if cell.strip())
        cells = cells[margin:]
        try:
            row = numbers(cells)
        except ValueError:
            if rows or sum(map(_is_number, cells)) > max(_LEAST_COLUMNS, len(cells) / 2):
                odd = next(cell for cell in cells if not _is_number(cell))
                where = f"line {reader.line_num}"
                raise InputError(f"{where} has {odd[:40]!r} where a number belongs") from None
            header = cells if len(cells) >= _LEAST_COLUMNS else header
            continue
        if rows and len(row) != len(rows[0]):
            raise InputError(
                f"line {reader.line_num} has {len(row)} values and the lines before it have "
                f"{len(rows[0])}; mend or remove it"
            )
        # pandas heads unnamed columns with their numbers.
        if rows or (len(row) >= _LEAST_COLUMNS and row != list(range(len(row)))):
            rows.append(row)
    if not rows:
        raise InputError("it holds no rows of numbers; save it as UTF-8 text with a frame a line")
    return header, np.array(rows)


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
