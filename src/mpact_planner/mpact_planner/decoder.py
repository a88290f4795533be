"""The embodiment decoder: what a primitive does to this robot's hand from its present state."""

from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_core.bundle import Bundle
from mpact_core.hand import APERTURE, TRANSLATION
from mpact_planner.embodiment import Embodiment
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES, Primitive, within_cell


class Decoder:
    """States (as vectors) and effects are in the shared convention."""

    def __init__(self, folder: Path) -> None:
        self.bundle = Bundle.load(folder, "decoder")
        self.bundle.require("robot", g1.VARIANT)
        self.embodiment = Embodiment(**self.bundle["embodiment"])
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
        centres = self.centres(state, primitive.rotation_latent)
        primitive = held_to_cells(primitive, centres)
        effect: Floats = centres[primitive.translation_code, primitive.aperture_code]
        effect[TRANSLATION] += primitive.translation_residual_m
        effect[APERTURE] += primitive.aperture_residual_m
        return effect


def held_to_cells(primitive: Primitive, centres: Floats) -> Primitive:
    translation, aperture = primitive.translation_code, primitive.aperture_code
    return Primitive(
        translation,
        aperture,
        primitive.rotation_latent,
        within_cell(
            primitive.translation_residual_m, centres[:, aperture, TRANSLATION], translation
        ),
        within_cell(primitive.aperture_residual_m, centres[translation, :, APERTURE], aperture),
    )
