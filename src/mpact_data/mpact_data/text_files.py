"""Text and JSON files, as people and crashed programs leave them."""

import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.errors import InputError

MAX_TEXT_BYTES = 2**28


@cache
def warn_once(message: str) -> None:
    """For what is true of every file of a set."""
    logging.getLogger("mpact").warning(message)


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark."""
    if (size := path.stat().st_size) > MAX_TEXT_BYTES:
        raise InputError(f"{path.name} holds {size >> 20} MiB, and the limit is 256 MiB; split it")
    content = path.read_bytes()
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} of {path.name} is not UTF-8; save it as that") from error


def opening_text(path: Path) -> str:
    """Enough of a file to tell its format; nothing if it cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        content = file.read(2**16)
        return content.decode(json.detect_encoding(content), errors="replace")
    return ""


def read_json(path: Path) -> Any:
    return _parsed(read_text(path), path.name, 1)


def read_json_lines(path: Path) -> list[Any]:
    lines = enumerate(read_text(path).split("\n"), start=1)
    return [_parsed(line, path.name, number) for number, line in lines if line.strip()]


def _parsed(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            raise InputError(f"{name} ends early, as when its writer is interrupted") from error
        line = first_line + error.lineno - 1
        raise InputError(f"{name} is not valid JSON at line {line}: {error.msg}") from error


def number_rows(what: str, rows: Iterable[Any]) -> Floats:
    """(frames, values) from a list of numbers for each frame; NaN where it is null or empty."""
    rows = [[] if row is None else row for row in rows]
    width = next((len(row) for row in rows if isinstance(row, list) and row), 0)
    values = np.full((len(rows), width), np.nan)
    for frame, row in enumerate(rows):
        try:
            if not isinstance(row, list) or len(row) not in (0, width):
                raise ValueError
            values[frame, : len(row)] = row
        except (ValueError, TypeError, OverflowError):
            raise InputError(
                f"{what} of frame {frame + 1} is {str(row)[:60]}; it must be a list of numbers, "
                "as long in every frame"
            ) from None
    return values
