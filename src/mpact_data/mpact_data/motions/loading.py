"""Motion files and folders, as clips."""

import logging
import pickle
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mpact_core.errors import InputError
from mpact_core.motion import MotionClip, resampled
from mpact_data.limits import require_size
from mpact_data.motions.corpus import CORPUS_KEYS, corpus_clips, kind_from_words
from mpact_data.motions.editing import Change, without_jumps
from mpact_data.motions.readers.csv_file import read_csv
from mpact_data.motions.readers.npz_file import SIMULATOR_KEYS, NpzArrays, simulator_motion
from mpact_data.motions.readers.pickle_file import read_pickle, refuse_smpl
from mpact_data.motions.readers.stored_motion import QuaternionOrder, StoredMotion, settled_qpos

_SUFFIXES = (".npz", ".csv", ".tsv", ".pkl")
# What the libraries raise on a cut-off file, or on arrays of the wrong shape or type.
_DAMAGE = (
    ValueError, TypeError, LookupError, AttributeError, EOFError, OverflowError, MemoryError,
    RecursionError, struct.error, pickle.UnpicklingError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip
_LFS_POINTER = b"version https://git-lfs"

_log = logging.getLogger("mpact.motions")


class RateMissingError(InputError):
    """A sound file needs `--fps`. Unlike damage, this is no reason to go on to the next file."""


@dataclass
class LoadedMotion:
    """The clips of some files, with what was left out of them. All of it is also logged."""

    clips: list[MotionClip] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # why each file of a folder was
    glitches: list[Change] = field(default_factory=list)


def load_clips(
    paths: Sequence[Path], fps: float | None = None, quaternion: QuaternionOrder | None = None
) -> list[MotionClip]:
    """Every clip in these files and folders. `fps` and `quaternion` serve files that state none."""
    return load_motion(paths, fps, quaternion).clips


def load_motion(
    paths: Sequence[Path], fps: float | None = None, quaternion: QuaternionOrder | None = None
) -> LoadedMotion:
    """As `load_clips`, with the files that were skipped and the glitches that were cut.

    Nothing else is changed, so a score is a score on the file's own motion.
    """
    loaded = LoadedMotion()

    def read(name: str, path: Path) -> None:
        clips, glitches = _read(name, path, fps, quaternion)
        loaded.clips += clips
        loaded.glitches += glitches
        for glitch in glitches:
            _log.warning("%s", glitch)

    loaded.skipped = read_each(paths, _SUFFIXES, read)
    return loaded


def read_each(
    paths: Sequence[Path], suffixes: Collection[str], read: Callable[[str, Path], None]
) -> list[str]:
    """Call `read` with each file and the name for its clip. Returns why files were skipped.

    A bad file inside a folder is skipped with a warning. One that was named itself raises an
    InputError, as does a folder of nothing but bad files.
    """
    files, skipped = _find_files(paths, suffixes), []
    for name, path in files:
        try:
            with reading(path):
                read(name, path)
        except InputError as error:
            if path in paths or isinstance(error, RateMissingError):
                raise
            skipped.append(str(error))
            if len(skipped) == len(files):
                raise InputError(f"no file is readable; {error}") from error
            _log.warning("skipped: %s", error)
    if skipped:
        _log.warning("skipped %d of %d files", len(skipped), len(files))
    return skipped


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever is wrong with a file becomes one message that names it."""
    try:
        require_size(path.stat().st_size)
        with path.open("rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise InputError("it is a Git LFS pointer; fetch the file with: git lfs pull")
        yield
    except InputError as error:
        raise type(error)(f"cannot read {path}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"cannot read {path}: it is damaged or laid out otherwise ({error}); export it again"
        ) from error


def _find_files(paths: Sequence[Path], suffixes: Collection[str]) -> list[tuple[str, Path]]:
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


def _read(
    name: str, path: Path, fps: float | None, quaternion: QuaternionOrder | None
) -> tuple[list[MotionClip], list[Change]]:
    motions: list[StoredMotion]
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            motions = [read_csv(path)]
        case ".pkl":
            motions = read_pickle(path)
        case ".npz":
            with zipfile.ZipFile(path) as archive:
                arrays = NpzArrays(archive)
                if arrays.keys() >= CORPUS_KEYS:
                    return corpus_clips(arrays), []
                if not arrays.keys() >= SIMULATOR_KEYS:
                    refuse_smpl(arrays)
                    raise InputError(
                        f"it has the arrays {', '.join(arrays)}; a corpus has "
                        f"{', '.join(sorted(CORPUS_KEYS))}, and a simulator's clip has "
                        f"{', '.join(sorted(SIMULATOR_KEYS))}"
                    )
                motions = [simulator_motion(arrays)]
        case ".bvh" | ".amc":
            raise InputError("it is human motion; run mpact data retarget on it first")
        case _:
            raise InputError(f"G1 motion is read from {', '.join(_SUFFIXES)} files")
    clips, glitches = [], []
    for motion in motions:
        rate_hz = fps if motion.fps is None else motion.fps
        if rate_hz is None:
            raise RateMissingError(
                "it does not state its rate; pass --fps (30 for LAFAN1 and Kimodo, 60 for "
                "g1-moves, 120 for BONES-SEED)"
            )
        clip_name = name if len(motions) == 1 else f"{name}/{motion.name}"
        qpos = settled_qpos(motion, rate_hz, quaternion, path.name)
        qpos, cuts = without_jumps(clip_name, qpos, rate_hz)
        kind = kind_from_words(path.stem, motion.name)
        clips.append(MotionClip(clip_name, kind, resampled(qpos, rate_hz)))
        glitches += cuts
    return clips, glitches
