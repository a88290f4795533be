"""A tokenizer with one decoder: from segments to codes, and back to effects."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from typing_extensions import override

from mpact_core.arrays import Floats, Ints
from mpact_core.bundle import OnnxGraph
from mpact_core.hand import TRANSLATION
from mpact_data.hands.segments import FACTORS, Segments
from mpact_planner.primitive import Residuals
from mpact_training.primitives.epmt import EffectDecoder
from mpact_training.primitives.layers import tensor
from mpact_training.primitives.residuals import fit_residuals
from mpact_training.primitives.scores import error_ratios


def tokenize(tokenizer: OnnxGraph, segments: Segments) -> list[Tensor]:
    """Translation codes, aperture codes and rotation latents."""
    factors = {name: segments.part(name) for name in FACTORS}
    return [torch.as_tensor(token) for token in tokenizer(**factors)]


@dataclass(frozen=True)
class Codec:
    """A tokenizer, with the decoder and the residual codes that undo it."""

    tokenizer: OnnxGraph
    decoder: EffectDecoder
    residuals: Residuals

    @classmethod
    def with_residuals(
        cls, tokenizer: OnnxGraph, decoder: EffectDecoder, training: Segments
    ) -> "Codec":
        """A codec whose residual codebooks are fitted to what the decoder misses."""
        (translation, aperture), centres = _decoded(tokenizer, decoder, training)
        residuals = fit_residuals(translation, aperture, training.effect, centres)
        return cls(tokenizer, decoder, residuals)

    def reconstruct(self, segments: Segments) -> dict[int, Floats]:
        """The effects by bits: 6 with the paper's codes, 16 with the residual codes too."""
        codes, centres = _decoded(self.tokenizer, self.decoder, segments)
        finer = self.residuals.nearest(codes, segments.effect - centres)
        return {6: centres, 16: centres + self.residuals.offset(codes, finer)}

    def scores(self, segments: Segments, **labels: str) -> list[dict[str, Any]]:
        """How well the segments are reconstructed, without and with the residual codes."""
        return [
            {**labels, "segments": len(segments), "bits": bits, **error_ratios(y, segments.effect)}
            for bits, y in self.reconstruct(segments).items()
        ]


@dataclass(frozen=True)
class MagnifyingCodec(Codec):
    """For work that is finer than a vocabulary's codes: it enlarges translations, and back."""

    factor: float

    @override
    def reconstruct(self, segments: Segments) -> dict[int, Floats]:
        larger = Segments(segments.rows.copy())
        larger.part("translation")[:] *= self.factor
        larger.effect[:, TRANSLATION] *= self.factor
        effects = super().reconstruct(larger)
        for effect in effects.values():
            effect[:, TRANSLATION] /= self.factor
        return effects


@torch.no_grad()
def _decoded(
    tokenizer: OnnxGraph, decoder: EffectDecoder, segments: Segments
) -> tuple[Ints, Floats]:
    tokens = tokenize(tokenizer, segments)
    return np.stack(tokens[:2]), decoder(tensor(segments.state), *tokens).numpy()
