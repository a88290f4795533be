"""Text and JSON files, as people and crashed programs leave them."""

import json
import logging
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mpact_core.errors import InputError

MAX_TEXT_BYTES = 2**28

Content = TypeVar("Content")


@cache
def warn_once(message: str) -> None:
    """Log a warning only once, for what is true of every file of a set."""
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
        return lenient_text(file.read(2**16))
    return ""


def lenient_text(content: bytes) -> str:
    """As `read_text`, for files of numbers, in whose titles a stray byte does no harm."""
    return content.decode(json.detect_encoding(content), errors="replace")


def read_json(path: Path, kind: type[Content]) -> Content:
    """The content of a JSON file as that type, or an InputError that says where it is wrong."""
    try:
        # Parsed apart, since Python's recorders write NaN, which msgspec's own parser refuses.
        return msgspec.convert(_parsed(read_text(path), path.name, 1), kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{path.name} is not as its format says: {error}") from error


def read_json_lines(path: Path) -> list[Any]:
    """The value on each line that is not empty."""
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
