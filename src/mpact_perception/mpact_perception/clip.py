"""Frozen CLIP ViT-B/32 through ONNX Runtime, without torch."""

from functools import cached_property, lru_cache

import numpy as np
from PIL import Image

from mpact_core.arrays import Floats, Ints, RgbImage
from mpact_core.bundle import Bundle, OnnxGraph
from mpact_core.errors import InputError
from mpact_core.instruction import checked_instruction
from mpact_perception.public_model import PublicModel
from mpact_perception.settings import SHIPPED_CLIP
from mpact_perception.tokenizer import BytePairTokenizer

HUB_MODEL = "timm/vit_base_patch32_clip_224.openai"
WEIGHTS_FILE, TOKENIZER_FILE = "open_clip_model.safetensors", "tokenizer.json"
IMAGE_SIZE = 224
TEXT_TOKENS = 77
PATCH_LAYERS = 6  # tokens from the middle of the tower locate things twice as well as the last
PATCH_GRID, PATCH_WIDTH, EMBEDDING_WIDTH = 7, 768, 512


class Clip:
    """Each graph is loaded when first needed."""

    def __init__(self, weights_folder: str = "", provider: str = "cpu") -> None:
        self.weights_folder, self.provider = weights_folder, provider
        bundle = Bundle.load(SHIPPED_CLIP, "clip")
        self.model = PublicModel("CLIP", bundle, HUB_MODEL, WEIGHTS_FILE, weights_folder, provider)
        self.text_features = lru_cache(maxsize=1024)(self._text_features)

    def load(self) -> None:
        """Download, fill and check now what a task needs, so that the task cannot stall on it."""
        self.text_features("ready")
        self.image_features(np.zeros((IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8), pooled=False)

    def image_features(self, image: RgbImage, *, pooled: bool) -> Floats:
        """The (49, 768) patch tokens, or the (512,) pooled embedding."""
        (tokens,) = self._tokens(image=_squeezed(image))
        features: Floats = self._pooled(tokens=tokens)[0][0] if pooled else tokens[0, 1:]
        return features

    def picture_features(self, image: RgbImage, *, at_a_glance: bool = False) -> Floats:
        """The pooled embedding, as SigLIP gives its own. There is no quicker way to it."""
        return self.image_features(image, pooled=True)

    def token_ids(self, text: str) -> Ints:
        """A text as CLIP and its descendants read it."""
        return np.array(self._tokenizer.encode(checked_instruction(text)), np.int64)

    def _text_features(self, instruction: str) -> Floats:
        ids = self.token_ids(instruction)
        if len(ids) > TEXT_TOKENS:
            raise InputError(f"the instruction is longer than CLIP's {TEXT_TOKENS} tokens")
        features: Floats = self._text(token_ids=ids[None])[0][0]
        return features

    @cached_property
    def _tokenizer(self) -> BytePairTokenizer:
        return BytePairTokenizer(self.model.file(TOKENIZER_FILE))

    @cached_property
    def _text(self) -> OnnxGraph:
        return self.model.graph("text", "blocks")

    @cached_property
    def _tokens(self) -> OnnxGraph:
        return self.model.graph("tokens", "blocks")

    @cached_property
    def _pooled(self) -> OnnxGraph:
        return self.model.graph("pooled", "blocks")


def _squeezed(image: RgbImage) -> RgbImage:
    """Not cropped, as CLIP's own preprocessing does: a crop loses the table's sides."""
    square = Image.fromarray(image).resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BICUBIC)
    return np.asarray(square)[None]
