"""Motion files and folders, as clips."""

import csv
import pickle
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpact_core.errors import InputError
from mpact_core.motion import MotionClip
from mpact_data.motions.corpus import CORPUS_KEYS, corpus_clips
from mpact_data.motions.kinds import kind_from_words
from mpact_data.motions.readers.checks import require_size
from mpact_data.motions.readers.csv_file import read_csv
from mpact_data.motions.readers.gmr_pickle import read_gmr
from mpact_data.motions.readers.quaternion_order import QuaternionOrder
from mpact_data.motions.readers.simulator_npz import SIMULATOR_KEYS, simulator_qpos

_SUFFIXES = (".npz", ".csv", ".tsv", ".pkl")
# What the libraries raise on a cut-off file, or on arrays of the wrong shape or type.
_DAMAGE = (
    ValueError, TypeError, LookupError, AttributeError, EOFError, OverflowError, MemoryError,
    csv.Error, struct.error, pickle.UnpicklingError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def load_clips(
    paths: Sequence[Path], fps: float | None = None, quaternion: QuaternionOrder | None = None
) -> list[MotionClip]:
    """Every clip in these files and folders. `fps` and `quaternion` serve files that state none."""
    clips = []
    for name, path in find_files(paths, _SUFFIXES):
        with reading(path):
            clips += _read(name, path, fps, quaternion)
    return clips


def find_files(paths: Sequence[Path], suffixes: Collection[str]) -> list[tuple[str, Path]]:
    """Each file once, with a name for its clip: the stem, or as much more as tells it apart."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        files = [path]
        if path.is_dir():
            files = [
                file
                for file in sorted(path.rglob("*"))
                if file.suffix.lower() in suffixes and file.is_file() and file.name[0] != "."
            ]
            if not files:
                raise InputError(f"{path} holds no {', '.join(suffixes)} file")
        found |= {file.resolve(): file for file in files}
    stems = Counter(file.stem for file in found.values())
    return [(file.stem if stems[file.stem] == 1 else str(file), file) for file in found.values()]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever is wrong with a file becomes one message that names it."""
    try:
        require_size(path.stat().st_size)
        yield
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"cannot read {path}: it is damaged or laid out otherwise ({error}); export it again"
        ) from error


def _read(
    name: str, path: Path, fps: float | None, quaternion: QuaternionOrder | None
) -> list[MotionClip]:
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            qpos = read_csv(path, fps, quaternion)
        case ".pkl":
            qpos = read_gmr(path)
        case ".npz":
            arrays = _plain_arrays(path)
            if arrays.keys() >= CORPUS_KEYS:
                return corpus_clips(arrays)
            if not arrays.keys() >= SIMULATOR_KEYS:
                raise InputError(
                    f"it has the arrays {', '.join(arrays)}; a corpus has "
                    f"{', '.join(sorted(CORPUS_KEYS))}, and a simulator's clip has "
                    f"{', '.join(sorted(SIMULATOR_KEYS))}"
                )
            qpos = simulator_qpos(path.name, arrays, fps)
        case ".bvh":
            raise InputError("it is human motion; run mpact data retarget on it first")
        case _:
            raise InputError(f"G1 motion is read from {', '.join(_SUFFIXES)} files")
    return [MotionClip(name, kind_from_words(path.stem), qpos)]


def _plain_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Arrays of objects are pickles, so they are left unread."""
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        require_size(sum(member.file_size for member in archive.infolist()))
    with np.load(path) as stored:
        for key in stored:
            with suppress(ValueError):
                arrays[key] = stored[key]
    return arrays
