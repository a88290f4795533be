"""From a torch module to a bundle's graph and its reference case."""

import io
import warnings
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from mpact_core.bundle import Tensors


def export_graph(
    module: nn.Module, example: Mapping[str, Tensor], outputs: Sequence[str], free_axes: int = 1
) -> tuple[bytes, Tensors]:
    """Export with the leading `free_axes` of every input and output free to vary.

    The reference outputs are torch's, so every load also checks the export.
    """
    module.eval()
    axes = {axis: f"axis_{axis}" for axis in range(free_axes)}
    model = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        results = module(*example.values())
        torch.onnx.export(
            module,
            tuple(example.values()),
            model,  # type: ignore[arg-type]
            input_names=list(example),
            output_names=list(outputs),
            dynamic_axes=dict.fromkeys([*example, *outputs], axes),
            do_constant_folding=False,  # weights keep their names; ONNX Runtime folds at load
            opset_version=17,
            dynamo=False,
        )
    results = [results] if isinstance(results, Tensor) else results
    case = {**example, **dict(zip(outputs, results, strict=True))}
    return model.getvalue(), {name: tensor.numpy() for name, tensor in case.items()}
