"""Export SigLIP as the shipped graphs, without their weights.

For maintainers; it needs the extra owl-vit:  python -m mpact_training.siglip_export
"""

from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from torch import Tensor, nn
from torch.nn.functional import interpolate, linear, normalize
from transformers import SiglipModel
from transformers.activations import NewGELUActivation

from mpact_core.bundle import write_bundle
from mpact_core.files import file_digest
from mpact_perception.settings import SHIPPED_SIGLIP
from mpact_perception.siglip import (
    GLANCE_SIZE,
    HUB_MODEL,
    TEXT_TOKENS,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
)
from mpact_perception.tokenizer import UnigramTokenizer
from mpact_training.export import export_without_weights, through_layers

_TRAINED_PATCHES = 14  # along each side


def _standard(image: Tensor) -> Tensor:
    return (image / 127.5 - 1).permute(0, 3, 1, 2)


def _embedded(embeddings: Any, image: Tensor) -> Tensor:
    """Patches with their positions, stretched by two small products: a resize takes 6 ms."""
    patches, trained = embeddings.patch_embedding(image), _TRAINED_PATCHES
    stretch = interpolate(
        torch.eye(trained)[None, None], size=(patches.shape[2], trained), mode="bicubic"
    )[0, 0]
    rows = stretch @ embeddings.position_embedding.weight.reshape(trained, -1)
    positions = stretch @ rows.reshape(-1, trained, embeddings.embed_dim)
    tokens: Tensor = patches.flatten(2).transpose(1, 2) + positions.reshape(
        -1, embeddings.embed_dim
    )
    return tokens


def _pooled(head: Any, tokens: Tensor) -> Tensor:
    """The attention that sums the patches up. torch's own would fix their number in the graph."""
    attention = head.attention
    query, key, value = (
        linear(rows, weight, bias)
        .reshape(-1, attention.num_heads, attention.head_dim)
        .transpose(0, 1)
        for rows, weight, bias in zip(
            (head.probe[0], tokens, tokens),
            attention.in_proj_weight.chunk(3),
            attention.in_proj_bias.chunk(3),
            strict=True,
        )
    )
    scores = (query * attention.head_dim**-0.5) @ key.transpose(1, 2)
    mixed = attention.out_proj((scores.softmax(-1) @ value).reshape(1, 1, -1))
    pooled: Tensor = mixed + head.mlp(head.layernorm(mixed))
    return pooled[0]


class _Part(nn.Module):
    def __init__(self, siglip: Any) -> None:
        super().__init__()
        self.siglip = siglip


class _Text(_Part):
    def forward(self, token_ids: Tensor) -> Tensor:
        tower = self.siglip.text_model
        tokens = tower.embeddings.token_embedding(token_ids)
        tokens = tokens + tower.embeddings.position_embedding.weight
        last = tower.final_layer_norm(through_layers(tower.encoder.layers, tokens))[:, -1:]
        return normalize(tower.head(last)[:, 0])


class _Picture(_Part):
    def forward(self, image: Tensor) -> Tensor:
        tower = self.siglip.vision_model
        tokens = _embedded(tower.embeddings, _standard(image))
        tokens = tower.post_layernorm(through_layers(tower.encoder.layers, tokens))
        return normalize(_pooled(tower.head, tokens[0]))


def main() -> None:
    """Check the two parts against transformers' own model, and write the bundle."""
    siglip = SiglipModel.from_pretrained(HUB_MODEL).eval().requires_grad_(False)
    files = {
        name: Path(hf_hub_download(HUB_MODEL, name)) for name in (WEIGHTS_FILE, TOKENIZER_FILE)
    }
    image = torch.full((1, GLANCE_SIZE, GLANCE_SIZE, 3), 170, dtype=torch.uint8)
    image[0, 30:110, 40:120, 1:] = 20  # a red slab
    tokenizer = UnigramTokenizer(files[TOKENIZER_FILE])
    token_ids = torch.tensor([tokenizer.encode("a photo of a red block", TEXT_TOKENS)])
    theirs = siglip(token_ids, _standard(image), interpolate_pos_encoding=True)
    for layer in (*siglip.text_model.encoder.layers, *siglip.vision_model.encoder.layers):
        layer.mlp.activation_fn = NewGELUActivation()  # the same, in a form that ONNX Runtime fuses
    torch.testing.assert_close(
        (_Text(siglip)(token_ids), _Picture(siglip)(image)),
        (theirs.text_embeds, theirs.image_embeds),
        atol=1e-4,
        rtol=0,
    )
    write_bundle(
        SHIPPED_SIGLIP,
        kind="siglip",
        domain="real",
        provenance={"data": [f"{HUB_MODEL}: Google's SigLIP, Apache-2.0; weights not included"]},
        properties={"sources": {name: file_digest(path) for name, path in files.items()}},
        graphs={
            "text": export_without_weights(_Text(siglip), {"token_ids": token_ids}, ["features"]),
            "picture": export_without_weights(
                _Picture(siglip), {"image": image}, ["features"], free_axes=3
            ),
        },
    )


if __name__ == "__main__":
    main()
