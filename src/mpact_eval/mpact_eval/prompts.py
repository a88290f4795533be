"""A list of prompts: a CSV file with the columns instruction and skill."""

import csv
from collections.abc import Collection
from pathlib import Path
from typing import Any

from mpact_core.errors import InputError, require_choice
from mpact_core.instruction import checked_instruction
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
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        return _prompts(lines, skills)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error


def _prompts(lines: list[str], skills: Collection[str]) -> list[tuple[str, str]]:
    def rows(lines: list[str], separator: str) -> Any:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    def as_header(cells: list[str]) -> list[str]:
        return [cell.strip().lower() for cell in cells]

    headers = (
        (number, separator, header)
        for number, line in enumerate(lines, start=1)
        for separator in ",;\t|"
        if set(_COLUMNS) <= set(header := as_header(next(rows([line], separator))))
    )
    if not (found := next(headers, None)):
        raise InputError("no row names the columns instruction and skill")
    first, separator, header = found
    prompts, reader = [], rows(lines[first:], separator)
    for cells in reader:
        row = [cell.strip() for cell in cells]
        if not any(row) or as_header(row) == header:
            continue
        try:
            if len(row) <= max(map(header.index, _COLUMNS)) or any(row[len(header) :]):
                raise InputError(f"it has {len(row)} cells, and the header {len(header)}")
            instruction, skill = (row[header.index(column)] for column in _COLUMNS)
            if (skill := skill_name(skill)) not in _DECLINE:
                require_choice("skill", skill, skills)
            prompts.append((checked_instruction(instruction), "" if skill in _DECLINE else skill))
        except InputError as error:
            raise InputError(f"line {first + reader.line_num}: {error}") from error
    if not prompts:
        raise InputError("it holds no prompts")
    return prompts
