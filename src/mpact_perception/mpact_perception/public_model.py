"""A frozen public model whose graphs ship without their weights.

On first use they are filled from the model hub, or from a folder that the user names, and cached.
"""

import logging
import shutil
from functools import cached_property
from pathlib import Path
from typing import Literal

from mpact_core.bundle import Bundle, OnnxGraph
from mpact_core.errors import SetupError
from mpact_core.files import atomic_path, cache_folder, file_digest

# How finely 8-bit numbers are scaled. By rows is twice as quick, and by blocks is more exact.
Rounding = Literal["blocks", "rows"]

_log = logging.getLogger("mpact")


def subfolder(weights_folder: str, name: str) -> str:
    """Where one model's files are in the user's folder; empty if there is no such folder."""
    return str(Path(weights_folder) / name) if weights_folder else ""


class PublicModel:
    """One shipped bundle, and the hub's files that complete it."""

    def __init__(
        self,
        title: str,
        bundle: Bundle,
        hub_model: str,
        weights_file: str,
        folder: str,
        provider: str,
    ) -> None:
        self._bundle, self._hub_model, self._weights_file = bundle, hub_model, weights_file
        self._title = title
        self._folder, self._provider = folder, provider
        self.cache = cache_folder() / f"{bundle.kind}-{bundle.id}"

    @cached_property
    def is_present(self) -> bool:
        """False only if the user has named a folder, and it lacks this model."""
        has_weights = (Path(self._folder) / self._weights_file).exists() or self.cache.exists()
        return not self._folder or has_weights

    def graph(self, name: str, rounding: Rounding) -> OnnxGraph:
        """Load a graph with its weights, and check it."""
        path = self.cache / f"{name}-{rounding}" / "graph.onnx"
        if not path.exists():
            weights = self._source(self._weights_file)
            # Importing onnx stops a node's heartbeat for half a second, so only filling does it.
            from mpact_perception.filling import fill_graph

            fill_graph(self._bundle.folder / f"{name}.onnx", weights, path, rounding)
        return self._bundle.graph(name, self._provider, rounded=path)

    def file(self, name: str) -> Path:
        """A cached copy of one of the hub's small files."""
        path = self.cache / name
        if not path.exists():
            source = self._source(name)
            with atomic_path(path) as draft:
                shutil.copyfile(source, draft)
        return path

    def _source(self, name: str) -> Path:
        try:
            self.cache.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(
                f"{self._title} cannot be kept in {self.cache.parent} ({error.strerror}); "
                "set XDG_CACHE_HOME to a folder that you can write to"
            ) from error
        path = Path(self._folder) / name if self._folder else self._download(name)
        if not path.is_file() or file_digest(path) != self._bundle["sources"][name]:
            raise SetupError(
                f"{path} is missing or is not {self._title}'s {name}; "
                f"copy it from {self._hub_model}"
            )
        return path

    def _download(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download

        _log.info("Fetching %s of %s (first use only)", name, self._hub_model)
        try:
            return Path(hf_hub_download(self._hub_model, name))
        except Exception as error:  # the hub's client raises its HTTP library's errors too
            raise SetupError(
                f"{self._title} could not be downloaded from huggingface.co/{self._hub_model} "
                f"({type(error).__name__}); connect to the internet once, or put "
                f"{' and '.join(self._bundle['sources'])} in a folder as docs/installing.md shows, "
                "and name it with --clip or the parameter clip_folder"
            ) from error
