"""Filling a graph that ships without its weights, with its matrices rounded to 8 bits.

That is a third of the memory, and quicker. Weights and activations are scaled in short blocks: with
one scale a tensor, CLIP's few huge activations would drown the rest.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors import safe_open

from mpact_core.files import atomic_path

_BLOCK = 32
_INT8_ARITHMETIC = 4  # ONNX Runtime's "accuracy level"


def fill_graph(hollow: Path, weights_file: Path, target: Path) -> None:
    """Write the graph `target`, in a new folder with its weights, which are then read on demand."""
    model = onnx.load(hollow)
    graph = model.graph
    empty = {tensor.name: tensor for tensor in graph.initializer if not tensor.raw_data}
    transposes = {
        node.output[0]: node
        for node in graph.node
        if node.op_type == "Transpose" and node.input[0] in empty
    }
    with safe_open(weights_file, "numpy") as weights:
        for node in graph.node:
            if node.op_type == "MatMul" and node.input[1] in transposes:
                matrix = empty.pop(transposes[node.input[1]].input[0])
                graph.initializer.append(_round(node, matrix, weights.get_tensor(matrix.name)))
        for tensor in empty.values():
            tensor.raw_data = weights.get_tensor(tensor.name).tobytes()
    for node in transposes.values():
        graph.node.remove(node)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    with atomic_path(target.parent) as draft:
        draft.mkdir()
        onnx.save(model, draft / target.name, save_as_external_data=True, location="weights")


def _round(
    product: onnx.NodeProto, matrix: onnx.TensorProto, values: np.ndarray
) -> onnx.TensorProto:
    """Rewrite a product and its (outputs, inputs) matrix in place. Returns the blocks' scales."""
    outputs, inputs = values.shape
    blocks = values.reshape(outputs, -1, _BLOCK)
    scales = np.abs(blocks).max(axis=2).clip(min=1e-12) / 127
    rounded = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
    matrix.CopyFrom(numpy_helper.from_array(rounded, matrix.name))
    ports = [product.input[0], matrix.name, f"{matrix.name}.scales"]
    product.CopyFrom(
        helper.make_node(
            "MatMulNBits", ports, product.output, domain="com.microsoft",
            K=inputs, N=outputs, bits=8, block_size=_BLOCK, accuracy_level=_INT8_ARITHMETIC,
        )
    )  # fmt: skip
    return numpy_helper.from_array(scales, ports[2])
