"""Filling a graph that ships without its weights, with its matrices rounded to 8 bits.

That is a third of the memory, and quicker. With one scale for a whole tensor, CLIP's few huge
activations would drown the rest, so there is one for each row, or for each short block of a row.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors import safe_open

from mpact_core.arrays import Floats
from mpact_core.files import atomic_path
from mpact_perception.public_model import Rounding

_BLOCK = 32
_INT8_ARITHMETIC = 4  # ONNX Runtime's "accuracy level"
_RUNTIME = "com.microsoft"

_Product = tuple[list[onnx.NodeProto], list[onnx.TensorProto]]


def fill_graph(hollow: Path, weights_file: Path, target: Path, rounding: Rounding) -> None:
    """Write the graph `target`, in a new folder with its weights, which are then read on demand."""
    model = onnx.load(hollow)
    graph = model.graph
    empty = {tensor.name: tensor for tensor in graph.initializer if not tensor.raw_data}
    matrix_names = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type == "Transpose" and node.input[0] in empty
    }
    rounded_product = _by_blocks if rounding == "blocks" else _by_rows
    nodes = []
    with safe_open(weights_file, "numpy") as weights:
        for node in graph.node:
            if node.op_type == "MatMul" and node.input[1] in matrix_names:
                name = matrix_names[node.input[1]]
                graph.initializer.remove(empty.pop(name))
                steps, tensors = rounded_product(node, name, weights.get_tensor(name))
                nodes += steps
                graph.initializer.extend(tensors)
            elif node.output[0] not in matrix_names:
                nodes.append(node)
        for tensor in empty.values():
            tensor.raw_data = weights.get_tensor(tensor.name).tobytes()
    graph.ClearField("node")
    graph.node.extend(nodes)
    model.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
    with atomic_path(target.parent) as draft:
        draft.mkdir()
        onnx.save(model, draft / target.name, save_as_external_data=True, location="weights")


def _by_blocks(product: onnx.NodeProto, name: str, matrix: Floats) -> _Product:
    """What takes the place of a product with an (outputs, inputs) matrix."""
    outputs, inputs = matrix.shape
    blocks = matrix.reshape(outputs, -1, _BLOCK)
    scales = np.abs(blocks).max(axis=2).clip(min=1e-12) / 127
    rounded = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
    node = helper.make_node(
        "MatMulNBits", [product.input[0], name, f"{name}.scales"], product.output, domain=_RUNTIME,
        K=inputs, N=outputs, bits=8, block_size=_BLOCK, accuracy_level=_INT8_ARITHMETIC,
    )  # fmt: skip
    return [node], [
        numpy_helper.from_array(rounded, name),
        numpy_helper.from_array(scales, node.input[2]),
    ]


def _by_rows(product: onnx.NodeProto, name: str, matrix: Floats) -> _Product:
    """The same, with each row of activations divided by its range, and multiplied afterwards."""
    scales = np.abs(matrix).max(axis=1).clip(min=1e-12) / 127
    rounded = np.rint(matrix.T / scales).astype(np.int8)
    rows, ports = product.input[0], [f"{name}.scaled", name, f"{name}.scales"]
    nodes = [
        helper.make_node("ReduceMax", [rows], [f"{name}.most"], axes=[-1]),
        helper.make_node("ReduceMin", [rows], [f"{name}.least"], axes=[-1]),
        helper.make_node("Sub", [f"{name}.most", f"{name}.least"], [f"{name}.range"]),
        helper.make_node("Div", [rows, f"{name}.range"], ports[:1]),
        helper.make_node("DynamicQuantizeMatMul", ports, [f"{name}.product"], domain=_RUNTIME),
        helper.make_node("Mul", [f"{name}.product", f"{name}.range"], product.output),
    ]
    return nodes, [
        numpy_helper.from_array(rounded, name),
        numpy_helper.from_array(scales, ports[2]),
    ]
