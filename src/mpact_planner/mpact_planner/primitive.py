"""A primitive, and the cell of its code."""

from dataclasses import dataclass

import numpy as np

from mpact_core.arrays import Floats

TRANSLATION_CODES, APERTURE_CODES = 16, 4


@dataclass(frozen=True)
class Primitive:
    """The paper's token, plus residuals in the shared convention; the paper's are zero."""

    translation_code: int
    aperture_code: int
    rotation_latent: Floats  # (3,)
    translation_residual_m: Floats  # (3,)
    aperture_residual_m: Floats  # (1,)


def within_cell(residual: Floats, centres: Floats, code: int) -> Floats:
    """Shorten a residual until no other code's centre is nearer than its own code's.

    Outer cells have no far wall, so a residual is also held to the distance to the next centre.
    """
    to_others = np.delete(centres, code, axis=0) - centres[code]
    squared_gaps = (to_others**2).sum(axis=1).clip(min=1e-12)
    past_walls = 2 * (to_others @ residual) / squared_gaps
    past_limit = np.sqrt(residual @ residual / squared_gaps.min())
    inside: Floats = residual / max(1.0, past_walls.max(), past_limit)
    return inside
