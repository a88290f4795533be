"""Segments as EPMT sees them: resampled factors, the start state and the net effect."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.bundle import Graph
from mpact_core.errors import InputError
from mpact_core.hand import APERTURE, ROTATION, TRANSLATION, HandState
from mpact_core.rotations import first_two_columns
from mpact_training.primitives.segmentation import segment
from mpact_training.primitives.tracks import is_held_out

SAMPLES = 8  # the paper's L
_FRAMES = range(5, 91)
_MAX_TURN_RAD = 2.6  # nearer to half a turn, a rotation vector flips; it is a capture fault anyway
_NEGLIGIBLE = np.repeat([0.002, 0.02, 0.001], [3, 3, 1])


@dataclass(frozen=True)
class Segments:
    translation: Floats  # (n, 24)
    rotation: Floats  # (n, 48)
    aperture: Floats  # (n, 8)
    state: Floats  # (n, 10)
    effect: Floats  # (n, 7)

    def __len__(self) -> int:
        return len(self.state)

    def __getitem__(self, index: Any) -> "Segments":
        return Segments(*(values[index] for values in vars(self).values()))

    @classmethod
    def of(cls, pieces: Iterable[HandState]) -> "Segments":
        """Equations 3, 6 and 7 of the paper, for pieces of tracks."""
        rows = [_row(piece) for piece in pieces]
        if not rows:
            raise InputError("the recordings hold too little hand motion to learn from")
        return cls(*map(np.array, zip(*rows, strict=True)))

    @classmethod
    def joined(cls, parts: Sequence["Segments"]) -> "Segments":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _row(piece: HandState) -> tuple[Floats, ...]:
    start = piece[0]
    channels = np.hstack(
        [
            piece.position_m - start.position_m,
            first_two_columns(start.rotation.T @ piece.rotation),
            piece.aperture_m,
        ]
    )
    frames = np.linspace(0, len(piece) - 1, SAMPLES)
    before = frames.astype(int).clip(max=len(piece) - 2)
    share = (frames - before)[:, None]
    samples = (1 - share) * channels[before] + share * channels[before + 1]
    factors = (factor.ravel() for factor in np.split(samples, [3, 9], axis=1))
    return *factors, start.vector(), start.effect_to(piece[-1])


def split_segments(
    recordings: Sequence[Sequence[HandState]], segmenter: Graph
) -> tuple[Segments, Segments]:
    """The usable segments of the training recordings, and those of the held-out ones."""
    if len(recordings) < 2:
        raise InputError("each source needs at least two recordings, so that one can be held out")
    pieces: tuple[list[HandState], list[HandState]] = [], []
    for index, tracks in enumerate(recordings):
        for track in tracks:
            cut = (track[first : last + 1] for first, last in segment(track, segmenter))
            pieces[is_held_out(index)].extend(piece for piece in cut if len(piece) in _FRAMES)
    return _usable(Segments.of(pieces[False])), _usable(Segments.of(pieces[True]))


def _usable(segments: Segments) -> Segments:
    changes = (np.abs(segments.effect) > _NEGLIGIBLE).any(axis=1)
    return segments[
        changes & (np.linalg.norm(segments.effect[:, ROTATION], axis=1) < _MAX_TURN_RAD)
    ]


def error_ratios(predicted: Floats, effect: Floats) -> dict[str, float | None]:
    """Median error over median motion for each factor; below 1 beats predicting no change."""
    ratios: dict[str, float | None] = {}
    for name, part in (
        ("translation", TRANSLATION),
        ("rotation", ROTATION),
        ("aperture", APERTURE),
    ):
        error, motion = (np.linalg.norm(v[:, part], axis=1) for v in (predicted - effect, effect))
        moved = motion > _NEGLIGIBLE[part][0]
        ratio = float(np.median(error[moved]) / np.median(motion[moved])) if moved.any() else None
        ratios[f"{name}_ratio"] = ratio
    return ratios
