import json
import os
import subprocess
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper

from mpact_core.bundle import Bundle, write_bundle
from mpact_core.errors import BundleError
from mpact_core.files import atomic_path

X = np.array([1, 2], np.float32)


def write(folder, answer=-X):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [2]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "negate", [x], [y])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    graphs = {"negate": (model.SerializeToString(), {"x": X, "y": answer})}
    return write_bundle(
        folder, kind="toy", domain="real", provenance={}, properties={"gain": 2}, graphs=graphs
    )


def test_a_bundle_comes_back_as_written(tmp_path):
    written = write(tmp_path / "toy")
    bundle = Bundle.load(tmp_path / "toy", "toy")
    assert (bundle.id, bundle["gain"]) == (written.id, 2)
    assert bundle.graph("negate")(x=np.array([3.0, 4.0]))[0].tolist() == [-3, -4]


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "negate.onnx").write_bytes(b"x"), "negate.onnx is missing or damaged"),
        (lambda f: (f / "reference.npz").unlink(), "reference.npz is missing or damaged"),
        (lambda f: (f / "manifest.json").write_text("{"), "manifest.json is damaged"),
        (lambda f: (f / "manifest.json").write_text("[]"), "manifest.json is damaged"),
        (lambda f: (f / "manifest.json").unlink(), "not a model bundle"),
        (lambda f: edit_manifest(f, properties={"gain": 3}), "edited or damaged"),
        (lambda f: edit_manifest(f, format_version=2), "format version 2"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    write(tmp_path / "toy")
    damage(tmp_path / "toy")
    with pytest.raises(BundleError, match=message):
        Bundle.load(tmp_path / "toy", "toy")


def test_a_wrong_kind_property_or_output_is_refused(tmp_path):
    bundle = write(tmp_path / "toy", answer=X)
    with pytest.raises(BundleError, match="a tracker bundle is needed"):
        Bundle.load(bundle.folder, "tracker")
    with pytest.raises(BundleError, match="lacks 'rate_hz'"):
        bundle["rate_hz"]
    with pytest.raises(BundleError, match="made for gain 2, not 3"):
        bundle.require("gain", 3)
    with pytest.raises(BundleError, match="does not give its reference output"):
        bundle.graph("negate")


def test_writing_replaces_a_bundle_but_nothing_else(tmp_path):
    assert write(tmp_path / "toy").id != write(tmp_path / "toy", answer=X).id
    (tmp_path / "toy" / "notes.txt").write_text("mine")
    with pytest.raises(BundleError, match="something other than a bundle"):
        write(tmp_path / "toy")
    assert (tmp_path / "toy" / "notes.txt").read_text() == "mine"


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (target := tmp_path / "file").write_text("old")
    with pytest.raises(RuntimeError), atomic_path(target) as draft:
        draft.write_text("new")
        raise RuntimeError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_onnx_runtime_starts_no_telemetry(tmp_path):
    """With telemetry, it keeps a device's id and a queue of events under the home folder."""
    left_out = ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME")
    environment = {name: value for name, value in os.environ.items() if name not in left_out}
    command = [sys.executable, "-c", "import mpact_core.bundle"]
    subprocess.run(command, env=environment | {"HOME": str(tmp_path)}, check=True)
    assert not any(tmp_path.iterdir())
