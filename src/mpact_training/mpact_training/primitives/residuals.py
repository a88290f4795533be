"""Fitting the second, residual codebooks to what a decoder misses."""

import numpy as np
from scipy.cluster.vq import vq
from scipy.spatial import KDTree

from mpact_core.arrays import Floats, Ints
from mpact_core.hand import APERTURE, TRANSLATION
from mpact_planner.primitive import (
    APERTURE_CODES,
    APERTURE_RESIDUAL_CODES,
    TRANSLATION_CODES,
    TRANSLATION_RESIDUAL_CODES,
    Residuals,
)

_DRAWS, _ROUNDS = 8000, 12
_NEIGHBOURS = 4
_BORROWED_SHARE = 0.1
_SMALL_M = 0.02  # above this size of motion, errors count relative to the motion


def fit_residuals(
    translation_code: Ints, aperture_code: Ints, effect: Floats, centre: Floats
) -> Residuals:
    """`centre` is the decoder's effect for each row's codes."""
    rng = np.random.default_rng(0)

    def codebooks(part: slice, codes: Ints, count: int, size: int) -> Floats:
        known = np.isfinite(effect[:, part]).all(axis=1)
        misses = (effect - centre)[known, part]
        if not len(misses):
            return np.zeros((count, size, misses.shape[1]))
        care = 1 / (np.linalg.norm(effect[known, part], axis=1) + _SMALL_M)
        # Some entries serve other codes' misses, for when a neighbouring code was chosen.
        borrowed = _draw(misses, care, _DRAWS, rng)
        entries = []
        for own in codes[known] == np.arange(count)[:, None]:
            draws = borrowed
            if own.sum() > _NEIGHBOURS:
                draws = _draw(misses[own], care[own], _DRAWS, rng)
                draws = np.where(rng.random((_DRAWS, 1)) < _BORROWED_SHARE, borrowed, draws)
            entries.append(_means_with_zero(draws, size))
        return np.array(entries, dtype=np.float32)

    return Residuals(
        codebooks(TRANSLATION, translation_code, TRANSLATION_CODES, TRANSLATION_RESIDUAL_CODES),
        codebooks(APERTURE, aperture_code, APERTURE_CODES, APERTURE_RESIDUAL_CODES),
    )


def _draw(points: Floats, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """From a kernel density, since a code may have fewer examples than residual entries."""
    drawn = points[rng.choice(len(points), count, p=weights / weights.sum())]
    gaps = KDTree(points).query(drawn, [min(_NEIGHBOURS + 1, len(points))])[0]
    scattered: Floats = drawn + gaps * rng.normal(size=drawn.shape) / np.sqrt(points.shape[1])
    return scattered


def _means_with_zero(points: Floats, count: int) -> Floats:
    """Lloyd's k-means with its first entry held at zero."""
    entries = points[:count].copy()
    for _ in range(_ROUNDS):
        entries[0] = 0
        nearest = vq(points, entries)[0]
        members = np.bincount(nearest, minlength=count)[:, None]
        totals = np.column_stack([np.bincount(nearest, axis, count) for axis in points.T])
        np.divide(totals, members, out=entries, where=members > 0)
    entries[0] = 0
    return entries
