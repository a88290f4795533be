"""A primitive, and the codebooks of its second, residual codes."""

from dataclasses import dataclass

import numpy as np

from mpact_core.arrays import Floats, Ints
from mpact_core.hand import APERTURE, TRANSLATION

TRANSLATION_CODES, APERTURE_CODES = 16, 4  # the paper's 6 bits
TRANSLATION_RESIDUAL_CODES, APERTURE_RESIDUAL_CODES = 256, 4  # 10 more


@dataclass(frozen=True)
class Primitive:
    """The paper's token, and residual codes that refine it. Residual code 0 changes nothing."""

    translation_code: int
    aperture_code: int
    rotation_latent: Floats  # (3,)
    translation_residual_code: int = 0
    aperture_residual_code: int = 0


@dataclass(frozen=True)
class Residuals:
    """A codebook for each first code, in the shared convention.

    Codes come as (translation, aperture) pairs, of single values or of rows.
    """

    translation_m: Floats  # (16, 256, 3)
    aperture_m: Floats  # (4, 4, 1)

    def nearest(self, codes: Ints, miss: Floats) -> Ints:
        """The residual codes whose offset is nearest to `miss`, a difference of effects."""
        gaps = (
            self.translation_m[codes[0]] - miss[..., None, TRANSLATION],
            self.aperture_m[codes[1]] - miss[..., None, APERTURE],
        )
        return np.array([np.square(gap).sum(axis=-1).argmin(axis=-1) for gap in gaps])

    def offset(self, codes: Ints, residual_codes: Ints) -> Floats:
        """What the residual codes add to an effect."""
        moved = self.translation_m[codes[0], residual_codes[0]]
        gripped = self.aperture_m[codes[1], residual_codes[1]]
        return np.concatenate([moved, np.zeros_like(moved), gripped], axis=-1)
