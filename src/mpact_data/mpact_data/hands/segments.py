"""Segments as EPMT sees them: resampled factors, the start state and the net effect."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mpact_core.arrays import Floats, Ints
from mpact_core.hand import APERTURE, EFFECT_SIZE, ROTATION, STATE_SIZE, TRANSLATION, HandState
from mpact_core.rotations import first_two_columns

SAMPLES = 8  # the paper's L
FACTORS = {"translation": TRANSLATION, "rotation": ROTATION, "aperture": APERTURE}  # of an effect
STILL = {"translation": 0.002, "rotation": 0.02, "aperture": 0.001}  # less is no change
_WIDTHS = {
    "translation": 3 * SAMPLES,
    "rotation": 6 * SAMPLES,
    "aperture": SAMPLES,
    "state": STATE_SIZE,
    "effect": EFFECT_SIZE,
}
_ENDS = np.cumsum(list(_WIDTHS.values())).tolist()
COLUMNS = {name: slice(end - _WIDTHS[name], end) for name, end in zip(_WIDTHS, _ENDS, strict=True)}
ROW_WIDTH = _ENDS[-1]

_MIN_FRAMES, _MAX_FRAMES = 5, 90
_MAX_TURN_RAD = 2.6  # nearer to half a turn, a rotation vector flips; it is a capture fault anyway


@dataclass(frozen=True)
class Segments:
    """One row a segment, laid out as `COLUMNS`. An aperture that was not recorded is NaN."""

    rows: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Any) -> "Segments":
        return Segments(self.rows[chosen])

    def part(self, name: str) -> Floats:
        """The columns of one of the names in `COLUMNS`."""
        return self.rows[:, COLUMNS[name]]

    @property
    def state(self) -> Floats:
        """The hand's state where each segment begins."""
        return self.part("state")

    @property
    def effect(self) -> Floats:
        """What each segment changes, from its first frame to its last."""
        return self.part("effect")

    @classmethod
    def cut(cls, track: HandState, spans: ArrayLike) -> "Segments":
        """Equations 3, 6 and 7 of the paper, for each (first, last) pair of frames."""
        first, last = np.asarray(spans, dtype=int).reshape(-1, 2).T
        frames = first[:, None] + np.outer(last - first, np.linspace(0, 1, SAMPLES))
        before = frames.astype(int)
        after, share = np.minimum(before + 1, last[:, None]), (frames - before)[..., None]
        samples = HandState.from_vector(
            (1 - share) * track[before].vector() + share * track[after].vector()
        )
        start = track[first]
        factors = (
            samples.position_m - start.position_m[:, None],
            first_two_columns(start.rotation.mT[:, None] @ samples.rotation),
            samples.aperture_m,
        )
        flat = [factor.reshape(len(first), SAMPLES * factor.shape[-1]) for factor in factors]
        columns = [*flat, start.vector(), start.effect_to(track[last])]
        return cls(np.concatenate(columns, axis=1, dtype=np.float32))

    @classmethod
    def of(cls, pieces: Iterable[HandState]) -> "Segments":
        """One segment for each whole piece."""
        return cls.joined(cls.cut(piece, [(0, len(piece) - 1)]) for piece in pieces)

    @classmethod
    def joined(cls, parts: Iterable["Segments"]) -> "Segments":
        """All the rows of several sets."""
        none = np.empty((0, ROW_WIDTH), np.float32)
        return cls(np.concatenate([none, *(part.rows for part in parts)]))


def sizes(effect: Floats) -> dict[str, Floats]:
    """How far each factor goes."""
    return {name: np.linalg.norm(effect[:, part], axis=1) for name, part in FACTORS.items()}


def usable_segments(track: HandState, spans: ArrayLike) -> tuple[Segments, Ints]:
    """Those that the paper keeps, and their spans: 5 to 90 frames, with some factor changing."""
    pairs = np.asarray(spans, dtype=int).reshape(-1, 2)
    segments, frames = Segments.cut(track, pairs), pairs[:, 1] - pairs[:, 0] + 1
    size = sizes(segments.effect)
    kept = (
        (frames >= _MIN_FRAMES)
        & (frames <= _MAX_FRAMES)
        & np.any([size[name] > STILL[name] for name in FACTORS], axis=0)
        & (size["rotation"] < _MAX_TURN_RAD)
    )
    return segments[kept], pairs[kept]
