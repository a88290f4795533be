"""Candidate sets: the codes whose probability reaches a threshold, set by split conformal."""

import math

import numpy as np
from numpy.typing import ArrayLike

from mpact_core.arrays import Floats


def calibrated_threshold(
    probabilities: ArrayLike, labels: ArrayLike, coverage: float = 0.9
) -> float:
    """The highest threshold whose sets hold a new row's label with a chance of `coverage`.

    `probabilities` is (rows, codes), for rows that the model was not trained on. With too few
    rows to promise that chance, the threshold is 0 and every code is a candidate.
    """
    ranked = np.sort(_of_labels(probabilities, labels))
    allowed_misses = len(ranked) - math.ceil((len(ranked) + 1) * coverage - 1e-9)
    return float(ranked[allowed_misses]) if allowed_misses >= 0 else 0.0


def coverage_and_size(
    probabilities: ArrayLike, labels: ArrayLike, threshold: float
) -> tuple[float, float]:
    """The share of sets that hold their label, and the mean number of codes in a set."""
    covered = _of_labels(probabilities, labels) >= threshold
    sizes = (np.asarray(probabilities) >= threshold).sum(axis=1)
    return float(covered.mean()), float(sizes.mean())


def _of_labels(probabilities: ArrayLike, labels: ArrayLike) -> Floats:
    columns = np.asarray(labels)[:, None]
    return np.take_along_axis(np.asarray(probabilities), columns, axis=1)[:, 0]
