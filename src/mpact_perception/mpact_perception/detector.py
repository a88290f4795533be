"""Frozen OWL-ViT through ONNX Runtime: boxes round things, each of which can score any name."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from mpact_core.arrays import Floats, RgbImage
from mpact_core.bundle import Bundle, OnnxGraph
from mpact_perception.clip import EMBEDDING_WIDTH, Clip
from mpact_perception.public_model import PublicModel, subfolder
from mpact_perception.settings import SHIPPED_DETECTOR

HUB_MODEL, WEIGHTS_FILE = "google/owlvit-base-patch32", "model.safetensors"
# Half of the 768 x 768 pixels that it was trained on, which is still more than a frame has.
IMAGE_WIDTH, IMAGE_HEIGHT = 704, 448
TEXT_TOKENS = 16


@dataclass(frozen=True, eq=False)
class Detections:
    """One box for each patch of an image. Most hold nothing, and score every name low."""

    boxes_px: Floats  # (boxes, 4): x0, y0, x1, y1
    weights: Floats  # (boxes, 512)
    biases: Floats

    def logits(self, texts: Floats) -> Floats:
        """(boxes, texts): the log odds that each box holds what each embedded text names."""
        logits: Floats = self.weights @ texts.T + self.biases[:, None]
        return logits

    def __getitem__(self, chosen: np.ndarray) -> "Detections":
        return Detections(self.boxes_px[chosen], self.weights[chosen], self.biases[chosen])


class Detector:
    """It shares CLIP's tokenizer, folder and provider. Each graph is loaded when first needed.

    If the user names a folder that lacks it, it finds no boxes.
    """

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        bundle = Bundle.load(SHIPPED_DETECTOR, "detector")
        folder = subfolder(clip.weights_folder, "owlvit")
        self.model = PublicModel("OWL-ViT", bundle, HUB_MODEL, WEIGHTS_FILE, folder, clip.provider)
        self.text_features = lru_cache(maxsize=1024)(self._text_features)

    def load(self) -> None:
        """Download, fill and check the model now."""
        if self.model.is_present:
            _ = self._boxes, self._text

    def detect(self, image: RgbImage) -> Detections:
        """Every box of an image."""
        if not self.model.is_present:
            return Detections(np.zeros((0, 4)), np.zeros((0, EMBEDDING_WIDTH)), np.zeros(0))
        method = cv2.INTER_AREA if image.shape[1] > IMAGE_WIDTH else cv2.INTER_CUBIC
        sized = cv2.resize(image, (IMAGE_WIDTH, IMAGE_HEIGHT), interpolation=method)
        boxes, weights, biases = (output[0] for output in self._boxes(image=sized[None]))
        centres, sizes = np.hsplit(boxes, 2)
        corners = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
        return Detections(corners * np.tile(image.shape[1::-1], 2), weights, biases[:, 0])

    def _text_features(self, text: str) -> Floats:
        if not self.model.is_present:
            return np.zeros(EMBEDDING_WIDTH)
        ids = self._clip.token_ids(text)
        ids = np.append(ids[:-1][: TEXT_TOKENS - 1], ids[-1])
        features: Floats = self._text(token_ids=ids[None])[0][0]
        return features

    @cached_property
    def _boxes(self) -> OnnxGraph:
        return self.model.graph("boxes", "rows")

    @cached_property
    def _text(self) -> OnnxGraph:
        return self.model.graph("text", "blocks")
