"""The paper's measures of reconstruction."""

import numpy as np

from mpact_core.arrays import Floats, Ints
from mpact_data.hands.segments import FACTORS, STILL, sizes

Scores = dict[str, float | None]

_UNITS = {"translation": ("cm", 100), "rotation": ("deg", 180 / np.pi), "aperture": ("mm", 1000)}
_NO_MOTION_SHARE = 0.1  # of STILL


def median_errors(predicted: Floats, effect: Floats) -> Scores:
    """None for a factor that was not recorded, or not predicted."""
    errors = sizes(predicted - effect)
    return {
        f"{name}_{unit}": _median(per_unit * errors[name])
        for name, (unit, per_unit) in _UNITS.items()
    }


def error_ratios(predicted: Floats, effect: Floats, *, where_moving: bool = False) -> Scores:
    """Median error over median motion, over all segments; below 1 beats predicting no change.

    That is a division by nothing for the `mostly_still` factors, which are therefore scored on
    the segments where they move, as every factor is with `where_moving`.
    """
    errors, motions, still = sizes(predicted - effect), sizes(effect), mostly_still(effect)
    ratios: Scores = {}
    for name in FACTORS:
        rows = motions[name] > (STILL[name] if where_moving or name in still else -1)
        error, motion = _median(errors[name][rows]), _median(motions[name][rows])
        ratios[f"{name}_ratio"] = error / motion if error is not None and motion else None
    return ratios


def mostly_still(effect: Floats) -> list[str]:
    """The factors whose median motion is next to none."""
    medians = {name: _median(size) for name, size in sizes(effect).items()}
    return [
        name
        for name, median in medians.items()
        if median is not None and median < _NO_MOTION_SHARE * STILL[name]
    ]


def effective_codes(counts: Ints) -> float:
    """The exponential of the entropy of the codes' use."""
    shares = counts[counts > 0] / counts.sum()
    return float(np.exp(-shares @ np.log(shares)))


def _median(values: Floats) -> float | None:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else None
