"""A list of prompts: a CSV file with the columns instruction and skill."""

from collections.abc import Collection
from pathlib import Path

from mpact_core.errors import InputError, require_choice
from mpact_core.instruction import checked_instruction
from mpact_data.csv_text import CsvRow, split_csv
from mpact_data.text_files import read_text
from mpact_policy.skills.choreography import skill_name

UNSEEN_PROMPTS = Path(__file__).with_name("unseen_prompts.csv")
MAX_BYTES = 1_000_000

_COLUMNS = ("instruction", "skill")
_DECLINE = ("", "none")


def read_prompts(path: Path, skills: Collection[str]) -> list[tuple[str, str]]:
    """Instructions with their skills. An empty skill, or "none", marks one to be declined."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it may have at most {MAX_BYTES} bytes")
        text = split_csv(read_text(path), lambda row: set(_COLUMNS) <= set(_names(row)))
        if not text:
            raise InputError("no row names the columns instruction and skill")
        header = _names(text.found)
        rows = [row for row in text.below if _names(row) != header]
        if not rows:
            raise InputError("it holds no prompts")
        return [_prompt(row, header, skills) for row in rows]
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _names(row: CsvRow) -> list[str]:
    return [cell.strip().lower() for cell in row.cells]


def _prompt(row: CsvRow, header: list[str], skills: Collection[str]) -> tuple[str, str]:
    columns = list(map(header.index, _COLUMNS))
    try:
        # A line without its separator is more likely a slip than a prompt to be declined.
        if row.written_cells <= max(columns) or len(row.cells) > len(header):
            raise InputError(f"it has {row.written_cells} cells, and the header {len(header)}")
        instruction, skill = (row.padded(len(header))[column].strip() for column in columns)
        if (skill := skill_name(skill)) not in _DECLINE:
            require_choice("skill", skill, skills)
        return checked_instruction(instruction), "" if skill in _DECLINE else skill
    except InputError as error:
        raise InputError(f"line {row.line}: {error}") from error
