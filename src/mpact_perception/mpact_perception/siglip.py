"""Frozen SigLIP through ONNX Runtime. It knows far more names for a cut-out than CLIP does."""

from functools import cached_property, lru_cache

import numpy as np
from PIL import Image

from mpact_core.arrays import Floats, RgbImage
from mpact_core.bundle import Bundle, OnnxGraph
from mpact_perception.public_model import PublicModel, subfolder
from mpact_perception.settings import SHIPPED_SIGLIP
from mpact_perception.tokenizer import UnigramTokenizer

HUB_MODEL = "google/siglip-base-patch16-224"
WEIGHTS_FILE, TOKENIZER_FILE = "model.safetensors", "tokenizer.json"
IMAGE_SIZE, GLANCE_SIZE = 224, 144  # it was trained on the first; the second takes half the time
TEXT_TOKENS = 64


class Siglip:
    """Embeds pictures and texts in one space. Each graph is loaded when first needed."""

    def __init__(self, weights_folder: str = "", provider: str = "cpu") -> None:
        bundle, folder = Bundle.load(SHIPPED_SIGLIP, "siglip"), subfolder(weights_folder, "siglip")
        self.model = PublicModel("SigLIP", bundle, HUB_MODEL, WEIGHTS_FILE, folder, provider)
        self.text_features = lru_cache(maxsize=1024)(self._text_features)

    def picture_features(self, image: RgbImage, *, at_a_glance: bool = False) -> Floats:
        """A unit vector for a square picture of any size."""
        side = GLANCE_SIZE if at_a_glance else IMAGE_SIZE
        sized = Image.fromarray(image).resize((side, side), Image.Resampling.BICUBIC)
        features: Floats = self._picture(image=np.asarray(sized)[None])[0][0]
        return features

    def _text_features(self, text: str) -> Floats:
        ids = self._tokenizer.encode(text, TEXT_TOKENS)
        features: Floats = self._text(token_ids=np.array([ids], np.int64))[0][0]
        return features

    @cached_property
    def _tokenizer(self) -> UnigramTokenizer:
        return UnigramTokenizer(self.model.file(TOKENIZER_FILE))

    @cached_property
    def _picture(self) -> OnnxGraph:
        return self.model.graph("picture", "rows")

    @cached_property
    def _text(self) -> OnnxGraph:
        return self.model.graph("text", "blocks")
