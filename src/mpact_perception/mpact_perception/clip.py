"""Frozen CLIP ViT-B/32 through ONNX Runtime, without torch.

The graphs ship without their weights. On first use they are filled from the model hub, or from a
folder that the user names, and cached.
"""

import logging
import shutil
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from mpact_core.arrays import Floats, RgbImage
from mpact_core.bundle import Bundle, Graph
from mpact_core.errors import InputError, SetupError
from mpact_core.files import atomic_path, cache_folder, file_digest
from mpact_core.instruction import checked_instruction
from mpact_perception.settings import SHIPPED_CLIP
from mpact_perception.tokenizer import Tokenizer

HUB_MODEL = "timm/vit_base_patch32_clip_224.openai"
WEIGHTS_FILE, TOKENIZER_FILE = "open_clip_model.safetensors", "tokenizer.json"
IMAGE_SIZE = 224
TEXT_TOKENS = 77
PATCH_LAYERS = 6  # tokens from the middle of the tower locate things twice as well as the last
PATCH_GRID, PATCH_WIDTH, EMBEDDING_WIDTH = 7, 768, 512

_log = logging.getLogger("mpact")


class Clip:
    """Each graph is loaded when first needed."""

    def __init__(self, weights_folder: str = "", provider: str = "cpu") -> None:
        self._bundle = Bundle.load(SHIPPED_CLIP, "clip")
        self._weights_folder, self._provider = weights_folder, provider
        self.cache = cache_folder() / f"clip-{self._bundle.id}"
        self.text_features = lru_cache(maxsize=1024)(self._text_features)

    def load(self) -> None:
        """Download, fill and check now what a task needs, so that the task cannot stall on it."""
        self.text_features("ready")
        self.image_features(np.zeros((IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8), pooled=False)

    def image_features(self, image: RgbImage, *, pooled: bool) -> Floats:
        """The (49, 768) patch tokens, or the (512,) pooled embedding."""
        # Squeezed, not cropped as CLIP's own preprocessing is: a crop loses the table's sides.
        square = Image.fromarray(image).resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BICUBIC)
        (tokens,) = self._tokens(image=np.asarray(square)[None])
        features: Floats = self._pooled(tokens=tokens)[0][0] if pooled else tokens[0, 1:]
        return features

    def _text_features(self, instruction: str) -> Floats:
        ids = self._tokenizer.encode(checked_instruction(instruction))
        if len(ids) > TEXT_TOKENS:
            raise InputError(f"the instruction is longer than CLIP's {TEXT_TOKENS} tokens")
        features: Floats = self._text(token_ids=np.array([ids], np.int64))[0][0]
        return features

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        path = self.cache / TOKENIZER_FILE
        if not path.exists():
            source = self._source(TOKENIZER_FILE)
            with atomic_path(path) as draft:
                shutil.copyfile(source, draft)
        return Tokenizer(path)

    @cached_property
    def _text(self) -> Graph:
        return self._graph("text")

    @cached_property
    def _tokens(self) -> Graph:
        return self._graph("tokens")

    @cached_property
    def _pooled(self) -> Graph:
        return self._graph("pooled")

    def _graph(self, name: str) -> Graph:
        path = self.cache / name / "graph.onnx"
        if not path.exists():
            from mpact_perception.filling import fill_graph  # only the first use pays for onnx

            fill_graph(self._bundle.folder / f"{name}.onnx", self._source(WEIGHTS_FILE), path)
        return self._bundle.graph(name, self._provider, rounded=path)

    def _source(self, name: str) -> Path:
        path = Path(self._weights_folder) / name if self._weights_folder else _download(name)
        if not path.is_file() or file_digest(path) != self._bundle["sources"][name]:
            raise SetupError(f"{path} is missing or is not CLIP's {name}; copy it from {HUB_MODEL}")
        return path


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    _log.info("Fetching %s of %s (first use only)", name, HUB_MODEL)
    try:
        return Path(hf_hub_download(HUB_MODEL, name))
    except (
        Exception
    ) as error:  # the hub's client raises its HTTP library's errors as well as its own
        raise SetupError(
            f"CLIP could not be downloaded from huggingface.co/{HUB_MODEL} "
            f"({type(error).__name__}); connect to the internet once, or put {WEIGHTS_FILE} and "
            f"{TOKENIZER_FILE} in a folder and name it with --clip or the parameter clip_folder"
        ) from error
