"""The corpus file, which holds many clips end to end, and its validation split."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpact_core.errors import InputError
from mpact_core.files import atomic_path
from mpact_core.motion import JOINTS, RATE_HZ, MotionClip
from mpact_data.motions.kinds import kind_from_words
from mpact_data.motions.readers.checks import checked_qpos

CORPUS_KEYS = {"names", "lengths", "fps", "root", "joints"}
_VALIDATION_ONE_IN = 10


def corpus_clips(arrays: Mapping[str, NDArray[Any]]) -> list[MotionClip]:
    names, lengths = arrays["names"].tolist(), arrays["lengths"]
    qpos = np.concatenate([arrays["root"], arrays["joints"]], axis=1)
    if not 0 < len(names) == len(lengths) or lengths.sum() != len(qpos):
        raise InputError("its names, lengths and frames do not add up; write the file again")
    if "kinds" in arrays:
        kinds = arrays["kinds"].tolist()
    else:
        kinds = list(map(kind_from_words, names, arrays.get("descriptions", names)))
    pieces = np.split(qpos, lengths.cumsum()[:-1])
    return [
        MotionClip(name, kind, checked_qpos(piece, arrays["fps"].item()))
        for name, kind, piece in zip(names, kinds, pieces, strict=True)
    ]


def require_corpus_path(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse a destination that could not be read back, or that would replace an input."""
    if path.suffix.lower() != ".npz" or path.is_dir():
        raise InputError(f"a corpus is written to an .npz file, which {path} is not")
    if path.exists() and any(path.resolve().is_relative_to(source.resolve()) for source in inputs):
        raise InputError(f"{path} is among the inputs; name another file to write")


def summary(clips: Sequence[MotionClip]) -> dict[str, Any]:
    seconds: dict[str, float] = {}
    for clip in clips:
        seconds[clip.kind] = seconds.get(clip.kind, 0.0) + clip.duration_s
    return {
        "clips": len(clips),
        "minutes": sum(seconds.values()) / 60,
        "minutes_by_kind": {kind: total / 60 for kind, total in seconds.items()},
    }


def write_corpus(path: Path, clips: Sequence[MotionClip]) -> None:
    require_corpus_path(path)
    qpos = np.concatenate([clip.qpos for clip in clips], dtype=np.float32)
    with atomic_path(path) as draft, draft.open("wb") as file:
        np.savez(
            file,
            names=[clip.name for clip in clips],
            kinds=[clip.kind for clip in clips],
            lengths=[len(clip) for clip in clips],
            fps=RATE_HZ,
            root=qpos[:, :7],
            joints=qpos[:, JOINTS],
        )


def split_by_take(clips: Sequence[MotionClip]) -> tuple[list[MotionClip], list[MotionClip]]:
    """Training clips and validation clips, which are about a tenth of the takes.

    A take's name alone decides, so adding data never moves a clip across the split.
    """
    training: list[MotionClip] = []
    validation: list[MotionClip] = []
    for clip in clips:
        digest = int.from_bytes(hashlib.sha256(clip.take.encode()).digest())
        (training if digest % _VALIDATION_ONE_IN else validation).append(clip)
    return training, validation
