"""A digest of what a run learns from, so that it never resumes on other data."""

import hashlib
from collections.abc import Iterable

import numpy as np

from mpact_core.arrays import Floats

_DECIMALS = 5  # processors differ in the last bits of what they compute from the same files


def fingerprint(arrays: Iterable[Floats]) -> str:
    """Eight hexadecimal digits that depend on the shape, the order and the values of the arrays."""
    digest = hashlib.sha256()
    for array in arrays:
        rounded = np.nan_to_num(array.round(_DECIMALS) + 0.0, nan=np.inf)  # one zero, and one NaN
        digest.update(repr(array.shape).encode() + rounded.tobytes())
    return digest.hexdigest()[:8]
