"""Model bundles: a folder of ONNX graphs, reference cases and one manifest (docs/formats.md)."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mpact_core.errors import BundleError, SetupError
from mpact_core.files import atomic_path, file_digest

# ONNX Runtime otherwise starts to upload its usage to Microsoft, from every node of the robot.
# It reads this variable as it is imported; the user's environment is left as it was.
_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"
_was_set = _NO_TELEMETRY in os.environ
os.environ.setdefault(_NO_TELEMETRY, "1")
import onnxruntime as ort  # noqa: E402

if not _was_set:
    del os.environ[_NO_TELEMETRY]

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_REFERENCE = "reference.npz"
_ARRAYS = "arrays.npz"
_KEYS = ("id", "kind", "domain", "provenance", "properties", "files")
_TOLERANCE = 2e-3  # processors round differently; a wrong graph or runtime is far beyond this
_ROUNDED_TOLERANCE = 0.4  # of the output's norm, in 8 bits; wrong weights give about 1.4
_REMEDY = "copy or train the bundle again"
_PROVIDER_REMEDY = "install onnxruntime-gpu and its CUDA libraries, or set provider to cpu"
PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}

Domain = Literal["simulation", "real"]
Tensors = Mapping[str, NDArray[Any]]


class OnnxGraph:
    """One ONNX graph on one thread, so that it never competes with the control loop."""

    def __init__(self, model: Path | bytes, provider: str = "cpu") -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        wanted = PROVIDERS[provider]
        if wanted not in ort.get_available_providers():
            raise SetupError(f"this ONNX Runtime has no {wanted}; {_PROVIDER_REMEDY}")
        self._session = ort.InferenceSession(model, options, providers=[wanted])
        # ONNX Runtime would carry on with the CPU, both now and after an error in a run.
        if wanted not in self._session.get_providers():
            raise SetupError(f"ONNX Runtime could not start its {wanted}; {_PROVIDER_REMEDY}")
        self._session.disable_fallback()
        self.inputs = [port.name for port in self._session.get_inputs()]
        self.input_shapes = [port.shape for port in self._session.get_inputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.outputs = [port.name for port in self._session.get_outputs()]

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """The graph's outputs, in order, for inputs by name."""
        feed = {
            name: value.astype(np.float32, copy=False) if value.dtype.kind == "f" else value
            for name, value in inputs.items()
        }
        outputs: list[NDArray[Any]] = self._session.run(self.outputs, feed)
        return outputs

    def case(self, inputs: Tensors) -> Tensors:
        """The inputs together with their outputs, by name."""
        return {**inputs, **dict(zip(self.outputs, self(**inputs), strict=True))}


@dataclass(frozen=True)
class Bundle:
    """A model's folder, whose files have been checked against its manifest."""

    folder: Path
    id: str  # a digest of everything else, by which other bundles name this one
    kind: str
    domain: Domain  # the scenes it was trained for
    provenance: Mapping[str, Any]
    properties: Mapping[str, Any]
    files: Mapping[str, str]

    @classmethod
    def load(cls, folder: Path, kind: str) -> "Bundle":
        """Open a bundle of a kind, or raise a BundleError that says what is wrong with it."""
        manifest = _read_manifest(folder)
        bundle = cls(folder, **{key: manifest[key] for key in _KEYS})
        if bundle.kind != kind:
            raise BundleError(f"{folder} is a {bundle.kind} bundle, but a {kind} bundle is needed")
        for name, digest in bundle.files.items():
            path = folder / name
            if not path.is_file() or file_digest(path) != digest:
                raise BundleError(f"{path} is missing or damaged; {_REMEDY}")
        return bundle

    def __getitem__(self, key: str) -> Any:
        """A property. There are no defaults: a guessed gain or rate can drop a robot."""
        if key not in self.properties:
            raise BundleError(f"the manifest in {self.folder} lacks {key!r}; {_REMEDY}")
        return self.properties[key]

    def require(self, key: str, expected: object) -> None:
        """Refuse a bundle that was made for another value of a property."""
        if self[key] != expected:
            raise BundleError(
                f"the {self.kind} bundle in {self.folder} was made for {key} {self[key]}, "
                f"not {expected}; use bundles that were trained together, for this robot"
            )

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The arrays that it holds beside its graphs, by name."""
        with np.load(self.folder / _ARRAYS) as stored:
            return dict(stored)

    def graph(self, name: str, provider: str = "cpu", rounded: Path | None = None) -> OnnxGraph:
        """Load a graph and check it on its reference case.

        `rounded` stands in for a graph that is stored without its weights, and has them in 8 bits.
        """
        graph = OnnxGraph(rounded or self.folder / f"{name}.onnx", provider)
        with np.load(self.folder / _REFERENCE) as stored:
            actual = graph.case({port: stored[f"{name}/{port}"] for port in graph.inputs})
            for port in graph.outputs:
                expected = stored[f"{name}/{port}"]
                if not _agrees(actual[port], expected, roughly=bool(rounded)):
                    raise BundleError(
                        f"{name}.onnx in {self.folder} does not give its reference output {port!r} "
                        "on this machine; check its weights and the onnxruntime installation"
                    )
        return graph


def _agrees(actual: NDArray[Any], expected: NDArray[Any], *, roughly: bool) -> bool:
    if roughly:
        return bool(
            np.linalg.norm(actual - expected) < _ROUNDED_TOLERANCE * np.linalg.norm(expected)
        )
    return np.allclose(actual, expected, rtol=_TOLERANCE, atol=_TOLERANCE)


def write_bundle(
    folder: Path,
    *,
    kind: str,
    domain: Domain,
    provenance: Mapping[str, Any],
    properties: Mapping[str, Any],
    graphs: Mapping[str, tuple[bytes, Tensors]],
    arrays: Mapping[str, Any] | None = None,
) -> Bundle:
    """Write a bundle atomically. Each graph comes with the inputs and outputs of one case."""
    require_bundle_destination(folder)
    with atomic_path(folder) as draft:
        draft.mkdir()
        reference: dict[str, Any] = {}
        for name, (model, case) in graphs.items():
            (draft / f"{name}.onnx").write_bytes(model)
            reference |= {f"{name}/{port}": value for port, value in case.items()}
        np.savez_compressed(draft / _REFERENCE, **reference)
        if arrays:
            np.savez_compressed(draft / _ARRAYS, **arrays)
        content = {
            "format_version": FORMAT_VERSION,
            "kind": kind,
            "domain": domain,
            "provenance": provenance,
            "properties": properties,
            "files": {path.name: file_digest(path) for path in sorted(draft.iterdir())},
        }
        manifest = {"id": _content_id(content), **content}
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
    return Bundle.load(folder, kind)


def require_bundle_destination(folder: Path) -> None:
    """Refuse a place where writing a bundle would destroy anything but an older bundle."""
    if folder.is_file() or (folder.exists() and not _holds_only_a_bundle(list(folder.iterdir()))):
        raise BundleError(f"{folder} holds something other than a bundle; name a new folder")


def _holds_only_a_bundle(paths: Sequence[Path]) -> bool:
    others = {path.name for path in paths if path.suffix != ".onnx"}
    return not paths or others - {_ARRAYS} == {MANIFEST, _REFERENCE}


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise BundleError(f"{folder} is not a model bundle: it has no {MANIFEST}")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        version = manifest["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise BundleError(f"{path} is damaged ({error}); {_REMEDY}") from error
    if version != FORMAT_VERSION:
        raise BundleError(
            f"{path} has format version {version}, and this release reads {FORMAT_VERSION}; "
            "upgrade mpact"
        )
    content = {key: value for key, value in manifest.items() if key != "id"}
    if manifest.get("id") != _content_id(content):
        raise BundleError(f"{path} was edited or damaged after export; {_REMEDY}")
    return manifest


def _content_id(content: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
