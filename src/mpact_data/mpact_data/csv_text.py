"""The one reader of CSV text, as programs and spreadsheets save it.

Python's `csv` splits the rows. The caller says how to recognise the first row of its data, and
that finds both the separator and the end of any titles above.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from mpact_core.errors import InputError

_SEPARATORS = ";\t|, "  # a comma comes late, as it may be the decimal mark
_MAX_TITLE_LINES = 100
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")


@dataclass(frozen=True)
class CsvRow:
    """A row that is not empty, without the empty cells at its end."""

    line: int  # counted from 1, as an editor does
    cells: list[str]
    written_cells: int  # how many it had with the empty ones

    @property
    def is_comment(self) -> bool:
        """Whether it begins with "#", other than as a spreadsheet's error does."""
        return self.cells[0].startswith("#") and not _SPREADSHEET_ERROR.match(self.cells[0])

    def padded(self, width: int) -> list[str]:
        """As many cells as the header has. Raises an InputError if the row has more."""
        if len(self.cells) > width:
            raise InputError(
                f"line {self.line} has {len(self.cells)} cells, and the header has {width}"
            )
        return self.cells + [""] * (width - len(self.cells))


@dataclass(frozen=True)
class CsvText:
    """The rows of a text, around the one that was looked for."""

    above: list[CsvRow]
    found: CsvRow
    below: Iterator[CsvRow]  # read as they are asked for; repeats of `found` stay in


def split_csv(text: str, is_wanted: Callable[[CsvRow], bool]) -> CsvText | None:
    """Split the text by the separator that gives the earliest wanted row; None if none does."""
    titles: list[str] = []
    lines = io.StringIO(text, newline="")
    for line in islice(lines, _MAX_TITLE_LINES):
        line = line[: csv.field_size_limit()].replace("\0", "")
        for separator in _SEPARATORS:
            row = next(_rows([line], separator, len(titles)), None)
            if row and is_wanted(row):
                # Titles are split one by one, since a stray quotation mark would swallow the rest.
                above = [
                    title
                    for before, title_line in enumerate(titles)
                    for title in _rows([title_line], separator, before)
                ]
                return CsvText(above, row, _rows(lines, separator, row.line))
        titles.append(line)
    return None


def numbers(cells: Sequence[str]) -> list[float]:
    """The cells as numbers, or a ValueError. A comma is a decimal mark: no motion has thousands."""
    try:
        return list(map(float, cells))
    except ValueError:
        return [float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")) for cell in cells]


def _rows(lines: Iterable[str], separator: str, lines_before: int) -> Iterator[CsvRow]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            written = len(cells)
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield CsvRow(lines_before + reader.line_num, cells, written)
    except csv.Error as error:
        raise InputError(f"line {lines_before + reader.line_num}: {error}") from error
