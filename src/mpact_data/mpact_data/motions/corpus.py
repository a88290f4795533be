"""The corpus file, which holds many clips end to end, and its validation split."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpact_core.errors import InputError
from mpact_core.files import atomic_path
from mpact_core.motion import JOINTS, POSITION, QUAT, RATE_HZ, MotionClip, resampled
from mpact_data.motions.readers.stored_motion import StoredMotion, require_plausible, settled_qpos

CORPUS_KEYS = {"names", "lengths", "fps", "root", "joints"}
_VALIDATION_ONE_IN = 10
# The first match wins, so "jumping jacks, jog" is exercise and "walk to run" is a run.
_KIND_WORDS = {
    "dance": "danc|ballet",
    "fight": r"fight|karate|box|punch|kick|sword|fenc|chop|geri|cmu/135_|m_(short)?move",
    "exercise": "jack|squat|stretch|balance on|range of motion",
    "jump": "jump|hop",
    "run": "run|jog|sprint",
    "walk": "walk|gait",
    "gesture": "wave|point|signal|wash|drink|mop|laugh|high5|handsup|teapot|vacation|bend|human",
}


def kind_from_words(name: str, description: str = "") -> str:
    """The kind of a motion, such as walk or dance, by its words. A label for plots only."""
    text = f"{name} {description}".lower()
    return next((kind for kind, words in _KIND_WORDS.items() if re.search(words, text)), "other")


def corpus_clips(arrays: Mapping[str, NDArray[Any]]) -> list[MotionClip]:
    """The clips of a file with CORPUS_KEYS."""
    names, lengths = arrays["names"].tolist(), arrays["lengths"]
    qpos = np.concatenate([arrays["root"], arrays["joints"]], axis=1)
    if not 0 < len(names) == len(lengths) or lengths.sum() != len(qpos):
        raise InputError("its names, lengths and frames do not add up; write the file again")
    if "kinds" in arrays:
        kinds = arrays["kinds"].tolist()
    else:
        kinds = list(map(kind_from_words, names, arrays.get("descriptions", names)))
    pieces, fps = np.split(qpos, lengths.cumsum()[:-1]), arrays["fps"].item()
    for piece in pieces:
        require_plausible(piece, fps)
    if "kinds" not in arrays:  # another program wrote it, so its orders are checked
        longest = max(pieces, key=len).astype(np.float64)
        parts = longest[:, POSITION], longest[:, QUAT], longest[:, JOINTS]
        if not np.array_equal(
            settled_qpos(StoredMotion(*parts, stated_order="wxyz"), fps, None, "corpus"), longest
        ):
            raise InputError("its joints are in Isaac Lab's order, and a corpus has the SDK's")
    return [
        MotionClip(name, kind, resampled(piece, fps))
        for name, kind, piece in zip(names, kinds, pieces, strict=True)
    ]


def require_corpus_path(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse a destination that could not be read back, or that would replace an input."""
    if path.suffix.lower() != ".npz" or path.is_dir():
        raise InputError(f"a corpus is written to an .npz file, which {path} is not")
    if path.exists() and any(path.resolve().is_relative_to(source.resolve()) for source in inputs):
        raise InputError(f"{path} is among the inputs; name another file to write")


def summary(clips: Sequence[MotionClip]) -> dict[str, Any]:
    """How many clips and minutes there are, for a command's report."""
    seconds: dict[str, float] = {}
    for clip in clips:
        seconds[clip.kind] = seconds.get(clip.kind, 0.0) + clip.duration_s
    return {
        "clips": len(clips),
        "minutes": sum(seconds.values()) / 60,
        "minutes_by_kind": {kind: total / 60 for kind, total in seconds.items()},
    }


def write_corpus(path: Path, clips: Sequence[MotionClip]) -> None:
    """Write the clips to one file, atomically."""
    require_corpus_path(path)
    qpos = np.concatenate([clip.qpos for clip in clips], dtype=np.float32)
    with atomic_path(path) as draft, draft.open("wb") as file:
        np.savez(
            file,
            names=[clip.name for clip in clips],
            kinds=[clip.kind for clip in clips],
            lengths=[len(clip) for clip in clips],
            fps=RATE_HZ,
            root=qpos[:, : JOINTS.start],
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
