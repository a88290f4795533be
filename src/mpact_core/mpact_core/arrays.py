"""Array aliases, and the check that numbers pass where they enter the stack."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpact_core.errors import InputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
RgbImage = NDArray[np.uint8]  # (height, width, 3)


def finite_array(what: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """`values` as float64, or an InputError if their shape is wrong or one is NaN or infinite."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be numbers, not {values!r:.80}") from None
    if array.shape != shape:
        raise InputError(f"{what} has shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{what} holds a value that is not finite")
    return array
