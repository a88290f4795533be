"""A file or folder of recordings, read one at a time."""

import logging
import re
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from mpact_core.embodiment import G1_WITH_DEX3, Embodiment
from mpact_core.errors import InputError
from mpact_core.files import NPZ_ERRORS
from mpact_data.hands.options import HandOptions
from mpact_data.hands.recording import HandRecording

# What libraries raise when a file is cut short, or holds something else than its format says.
_DAMAGE = (OSError, TypeError, IndexError, AttributeError, ArithmeticError, RuntimeError)
_MAX_DEPTH = 5

_log = logging.getLogger("mpact")


class HandDataset(ABC):
    """The recordings of one file or folder. Opening it lists them and reads none."""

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
    def recognises(cls, path: Path) -> bool:
        """Whether this very file or folder has the format, by its content."""

    @abstractmethod
    def _list(self) -> list[str]:
        """The name of each recording."""

    @abstractmethod
    def _read(self, index: int) -> HandRecording: ...

    @property
    def simulated(self) -> bool:
        """Whether all of it was recorded in simulation."""
        return False

    @property
    def embodiment(self) -> Embodiment | None:
        """The map from a robot's episodes to its tracks."""
        return G1_WITH_DEX3 if self.is_robot else None

    def __len__(self) -> int:
        return len(self.names)

    def read(self, index: int) -> HandRecording:
        """Raises an InputError that names the recording if it is damaged."""
        if not 0 <= index < len(self):
            raise InputError(f"{self.path} has recordings 0 to {len(self) - 1}, and no {index}")
        # Lost tracking is NaN, so arithmetic on it is no cause for a warning.
        with naming_damage(f"{self.names[index]} of {self.path}"), np.errstate(all="ignore"):
            recording = self._read(index)
        text = self.options.task_text
        return recording if text is None else replace(recording, task=text)

    def recordings(self) -> Iterator[tuple[int, HandRecording]]:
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
        """One line on its size, for a report or a bundle's provenance."""
        kind = "simulated" if self.simulated else "real"
        skipped = f", of which {self.skipped} skipped" if self.skipped else ""
        return f"{self.name}: {len(self)} {kind} recordings{skipped}"

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, so that a source is cheap to send to a worker."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


class FolderDataset(HandDataset):
    """A format with a file or folder for each recording. The path is one, or any folder above."""

    @classmethod
    @abstractmethod
    def lists(cls, path: Path) -> bool:
        """Whether this is named like a recording; a damaged one is, though unrecognisable."""

    def _list(self) -> list[str]:
        found = [path for path in walk(self.path, stop_at=self.lists) if self.lists(path)]
        self._is_single = found == [self.path]
        depth = len(self.path.parts)
        return ["/".join(path.parts[depth:]) or self.name for path in found]

    def _place(self, index: int) -> Path:
        return self.path if self._is_single else self.path / self.names[index]


def walk(
    path: Path, stop_at: Callable[[Path], bool] = lambda _: False, depth: int = _MAX_DEPTH
) -> Iterator[Path]:
    """`path` and what is under it, episode_2 before episode_10. Hidden files are not data."""
    yield path
    if depth and not stop_at(path) and path.is_dir():
        for child in sorted(path.iterdir(), key=lambda child: _natural(child.name)):
            if not child.name.startswith("."):
                yield from walk(child, stop_at, depth - 1)


def npz_keys(path: Path) -> set[str]:
    """The names of the arrays in an npz file; none if it is damaged or something else."""
    if path.suffix.lower() == ".npz":
        with suppress(*NPZ_ERRORS, *_DAMAGE), zipfile.ZipFile(path) as archive:
            return {name.removesuffix(".npy") for name in archive.namelist()}
    return set()


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


@contextmanager
def naming_damage(what: str) -> Iterator[None]:
    """Whatever is wrong inside the block becomes an InputError that begins with `what`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{what}: {error}") from error
    except KeyError as error:
        raise InputError(f"{what}: an entry is missing: {error.args[0]}") from error
    except (*NPZ_ERRORS, *_DAMAGE) as error:
        raise InputError(f"{what}: it is damaged: {str(error)[:200]}") from error
