"""A file or folder of recordings, read one at a time."""

import logging
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from mpact_core.errors import InputError
from mpact_core.files import NPZ_ERRORS
from mpact_planner.embodiment import G1_WITH_DEX3, Embodiment
from mpact_training.hands.options import HandOptions
from mpact_training.hands.recording import Recording

# What libraries raise when a file is cut short, or holds something else than its format says.
_DAMAGE = (OSError, TypeError, IndexError, AttributeError, ArithmeticError, RuntimeError)
_MAX_DEPTH = 4

_log = logging.getLogger("mpact")


class Source(ABC):
    """Opening lists the recordings and reads none."""

    format: ClassVar[str]
    is_robot = False  # a G1, whose recordings have an `episode`

    def __init__(self, path: Path, options: HandOptions) -> None:
        self.path, self.options = path, options
        self.name = path.resolve().name
        self.skipped = 0
        with naming_damage(str(path)):
            self.names = self._list()
            if not self.names:
                raise InputError("it holds no recordings")

    @classmethod
    @abstractmethod
    def recognises(cls, path: Path) -> bool: ...

    @abstractmethod
    def _list(self) -> list[str]:
        """The name of each recording."""

    @abstractmethod
    def _read(self, index: int) -> Recording: ...

    @property
    def simulated(self) -> bool:
        return False

    @property
    def embodiment(self) -> Embodiment | None:
        """The map from a robot's episodes to its tracks."""
        return G1_WITH_DEX3 if self.is_robot else None

    def __len__(self) -> int:
        return len(self.names)

    def read(self, index: int) -> Recording:
        """Raises an InputError that names the recording if it is damaged."""
        if not 0 <= index < len(self):
            raise InputError(f"{self.path} has recordings 0 to {len(self) - 1}, and no {index}")
        with naming_damage(f"{self.names[index]} of {self.path}"):
            return self._read(index)

    def recordings(self) -> Iterator[tuple[int, Recording]]:
        """Every readable recording with its index. `skipped` counts the others of this pass."""
        self.skipped = 0
        for index in range(len(self)):
            try:
                recording = self.read(index)
            except InputError as error:
                self.skipped += 1
                if self.skipped == len(self):
                    raise InputError(f"no recording is readable; {error}") from error
                _log.warning("skipped %s", error)
            else:
                yield index, recording
        if self.skipped:
            _log.warning("%s: skipped %d of %d recordings", self.path, self.skipped, len(self))

    def summary(self) -> str:
        kind = "simulated" if self.simulated else "real"
        skipped = f", of which {self.skipped} damaged" if self.skipped else ""
        return f"{self.name}: {len(self)} {kind} recordings{skipped}"

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, so that a source is cheap to send to a worker."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


class FileSource(Source):
    """A format with a file for each recording. The path is one such file, or any folder above."""

    pattern: ClassVar[str]

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return next(find_files(path, cls.pattern), None) is not None

    def _list(self) -> list[str]:
        root = self._root()
        start = len(os.fspath(root / "_")) - 1
        return [name[start:] for name in find_files(self.path, self.pattern)]

    def _root(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def _file(self, index: int) -> Path:
        return self._root() / self.names[index]


def find_files(path: Path, pattern: str, depth: int = _MAX_DEPTH) -> Iterator[str]:
    """In natural order: episode_2 comes before episode_10. Hidden files are not data."""
    if not path.is_dir():
        yield from [str(path)] if fnmatch(path.name.lower(), pattern) else []
        return
    with os.scandir(path) as listing:
        entries = [entry for entry in listing if not entry.name.startswith(".")]
    files = [e.name for e in entries if fnmatch(e.name.lower(), pattern) and not e.is_dir()]
    yield from (str(path / name) for name in sorted(files, key=_natural))
    if depth:
        for name in sorted((entry.name for entry in entries if entry.is_dir()), key=_natural):
            yield from find_files(path / name, pattern, depth - 1)


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


@contextmanager
def naming_damage(what: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{what}: {error}") from error
    except KeyError as error:
        raise InputError(f"{what}: an entry is missing: {error.args[0]}") from error
    except (*NPZ_ERRORS, *_DAMAGE) as error:
        raise InputError(f"{what}: it is damaged: {str(error)[:200]}") from error
