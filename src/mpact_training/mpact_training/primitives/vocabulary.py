"""A trained primitive vocabulary, frozen."""

from pathlib import Path

from torch import Tensor

from mpact_core.bundle import Bundle
from mpact_data.hands.recording import RATE_HZ
from mpact_data.hands.segments import Segments
from mpact_planner.primitive import Residuals
from mpact_training.export import load_weights
from mpact_training.primitives.codec import Codec, tokenize
from mpact_training.primitives.epmt import EffectDecoder


class Vocabulary:
    """The segmenter, the tokenizer and the source decoder of a `primitives` bundle."""

    def __init__(self, folder: Path) -> None:
        self.bundle = bundle = Bundle.load(folder, "primitives")
        bundle.require("rate_hz", RATE_HZ)
        self.segmenter = bundle.graph("segmenter")
        decoder = EffectDecoder().requires_grad_(False)
        load_weights(decoder, bundle, "decoder")
        # With the source decoder, which was trained together with the tokenizer.
        self.codec = Codec(bundle.graph("tokenizer"), decoder, Residuals(**bundle.arrays()))

    def tokens(self, segments: Segments) -> list[Tensor]:
        """Translation codes, aperture codes and rotation latents."""
        return tokenize(self.codec.tokenizer, segments)
