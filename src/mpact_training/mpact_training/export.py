"""From a torch module to a bundle's graph and its reference case, and back."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from mpact_core.bundle import Bundle, Tensors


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


def export_without_weights(
    part: nn.Module, example: Mapping[str, Tensor], outputs: Sequence[str], free_axes: int = 0
) -> tuple[bytes, Tensors]:
    """Export a module that uses part of a public model, which is its only child.

    That model's weights are left empty, under the names that its own file gives them.
    """
    serialized, case = export_graph(part, example, outputs, free_axes)
    model = onnx.load_from_string(serialized)
    ((child, public),) = part.named_children()
    stored = {f"{child}.{name}": name for name in public.state_dict()}
    for tensor in model.graph.initializer:
        if tensor.name in stored:
            tensor.name = stored[tensor.name]
            tensor.ClearField("raw_data")
    for node in model.graph.node:
        node.input[:] = [stored.get(name, name) for name in node.input]
    return model.SerializeToString(), case


def through_layers(layers: Any, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
    """transformers' layers on one sequence, in the few operations that ONNX Runtime is quick at."""
    for layer in layers:
        attention, normed = layer.self_attn, layer.layer_norm1(tokens)
        query, key, value = (
            projection(normed).reshape(-1, attention.num_heads, attention.head_dim).transpose(0, 1)
            for projection in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        scores = (query * attention.head_dim**-0.5) @ key.transpose(1, 2)
        mixed = (scores if mask is None else scores + mask).softmax(-1) @ value
        tokens = tokens + attention.out_proj(
            mixed.transpose(0, 1).reshape(1, -1, attention.embed_dim)
        )
        tokens = tokens + layer.mlp(layer.layer_norm2(tokens))
    return tokens


def load_weights(module: nn.Module, bundle: Bundle, graph: str) -> None:
    """Fill a module from the graph that a module like it was exported to."""
    stored = onnx.load(bundle.folder / f"{graph}.onnx").graph
    weights = {t.name: torch.tensor(onnx.numpy_helper.to_array(t)) for t in stored.initializer}
    for node in stored.node:  # the exporter stores equal tensors once
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    module.load_state_dict({name: weights[name] for name in module.state_dict()})
