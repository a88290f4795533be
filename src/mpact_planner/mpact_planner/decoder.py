"""The embodiment decoder: what a primitive does to this robot's hand from its present state."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_core.bundle import Bundle
from mpact_core.embodiment import Embodiment
from mpact_core.hand import ROTATION
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES, Primitive, Residuals

_NUDGE = 0.05  # of a rotation latent; about half a degree


class Decoder:
    """States (as vectors) and effects are in the shared convention."""

    def __init__(self, folder: Path) -> None:
        self.bundle = Bundle.load(folder, "decoder")
        self.bundle.require("robot", g1.VARIANT)
        self.embodiment = Embodiment(**self.bundle["embodiment"])
        self.residuals = Residuals(**self.bundle.arrays())
        self._graph = self.bundle.graph("decoder")

    def centres(self, state: Floats, rotation_latent: Floats) -> Floats:
        """(16, 4, 7): the effect of every pair of codes without a residual."""
        codes: Ints = np.indices((TRANSLATION_CODES, APERTURE_CODES)).reshape(2, -1)
        pairs = (codes.shape[1], 1)
        (effects,) = self._graph(
            state=np.tile(state, pairs),
            translation_code=codes[0],
            aperture_code=codes[1],
            rotation_latent=np.tile(rotation_latent, pairs),
        )
        return effects.reshape(TRANSLATION_CODES, APERTURE_CODES, -1).astype(np.float64)

    def effect(self, state: Floats, primitive: Primitive) -> Floats:
        """What a primitive does, with its residual codes."""
        codes = np.array([primitive.translation_code, primitive.aperture_code])
        residual_codes = np.array(
            [primitive.translation_residual_code, primitive.aperture_residual_code]
        )
        centre = self.centres(state, primitive.rotation_latent)[codes[0], codes[1]]
        effect: Floats = centre + self.residuals.offset(codes, residual_codes)
        return effect

    def turned(self, state: Floats, primitive: Primitive, wanted_effect: Floats) -> Primitive:
        """The primitive with its rotation latent corrected, by one of Newton's steps."""
        latents = primitive.rotation_latent + _NUDGE * np.eye(4, 3)  # the last is not nudged
        (effects,) = self._graph(
            state=np.tile(state, (4, 1)),
            translation_code=np.full(4, primitive.translation_code),
            aperture_code=np.full(4, primitive.aperture_code),
            rotation_latent=latents,
        )
        *nudged_rad, turn_rad = effects[:, ROTATION]
        slopes = (np.array(nudged_rad) - turn_rad).T / _NUDGE
        step = np.linalg.lstsq(slopes, wanted_effect[ROTATION] - turn_rad)[0]
        return replace(primitive, rotation_latent=primitive.rotation_latent + step)

    def refined(self, state: Floats, primitive: Primitive, wanted_effect: Floats) -> Primitive:
        """The primitive with the residual codes that bring it nearest to `wanted_effect`."""
        codes = np.array([primitive.translation_code, primitive.aperture_code])
        centre = self.centres(state, primitive.rotation_latent)[codes[0], codes[1]]
        translation, aperture = self.residuals.nearest(codes, wanted_effect - centre).tolist()
        return replace(
            primitive, translation_residual_code=translation, aperture_residual_code=aperture
        )
