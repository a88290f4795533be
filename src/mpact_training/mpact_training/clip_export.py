"""Export open_clip's ViT-B/32 as the shipped graphs, without their weights.

For maintainers; it needs the extra open-clip:  python -m mpact_training.clip_export
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import open_clip
import torch
from huggingface_hub import hf_hub_download
from torch import Tensor, nn
from torch.nn.functional import linear, normalize

from mpact_core.bundle import write_bundle
from mpact_core.files import file_digest
from mpact_perception.clip import HUB_MODEL, IMAGE_SIZE, PATCH_LAYERS, TOKENIZER_FILE, WEIGHTS_FILE
from mpact_perception.settings import SHIPPED_CLIP
from mpact_training.export import export_without_weights


class _Part(nn.Module):
    def __init__(self, clip: open_clip.CLIP) -> None:
        super().__init__()
        self.clip = clip


def _through(blocks: Iterable[Any], tokens: Tensor, mask: Tensor | float = 0.0) -> Tensor:
    """open_clip's blocks on one sequence, so that each matrix goes whole into one product."""
    for block in blocks:
        attention = block.attn
        mixed = linear(block.ln_1(tokens), attention.in_proj_weight, attention.in_proj_bias)
        heads = mixed.reshape(-1, 3, attention.num_heads, attention.head_dim)
        query, key, value = heads.permute(1, 2, 0, 3)
        weights = (query @ key.transpose(1, 2) / attention.head_dim**0.5 + mask).softmax(-1)
        joined = (
            (weights @ value)
            .transpose(0, 1)
            .reshape(1, -1, attention.num_heads * attention.head_dim)
        )
        tokens = tokens + attention.out_proj(joined)
        tokens = tokens + block.mlp(block.ln_2(tokens))
    return tokens


def _standard(image: Tensor) -> Tensor:
    mean, spread = map(torch.tensor, (open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD))
    return ((image / 255 - mean) / spread).permute(0, 3, 1, 2)


class _Text(_Part):
    """open_clip pads to 77 tokens. Attention is causal, so the text's own length gives the same."""

    def forward(self, token_ids: Tensor) -> Tensor:
        length, clip = token_ids.shape[1], self.clip
        tokens = clip.token_embedding(token_ids) + clip.positional_embedding[:length]
        tokens = _through(clip.transformer.resblocks, tokens, clip.attn_mask[:length, :length])
        return normalize(clip.ln_final(tokens[:, -1]) @ clip.text_projection)


class _Tokens(_Part):
    def forward(self, image: Tensor) -> Tensor:
        tokens = self.clip.visual._embeds(_standard(image))
        return _through(self.clip.visual.transformer.resblocks[:PATCH_LAYERS], tokens)


class _Pooled(_Part):
    def forward(self, tokens: Tensor) -> Tensor:
        tokens = _through(self.clip.visual.transformer.resblocks[PATCH_LAYERS:], tokens)
        return normalize(self.clip.visual._pool(tokens)[0] @ self.clip.visual.proj)


def main() -> None:
    """Check the three parts against open_clip's own model, and write the bundle."""
    clip = open_clip.create_model(f"hf-hub:{HUB_MODEL}").eval().requires_grad_(False)
    ramp = torch.arange(IMAGE_SIZE)
    image = torch.stack([ramp[:, None] + step * ramp for step in (0, 1, 3)], -1)[None].byte()
    padded = open_clip.get_tokenizer(f"hf-hub:{HUB_MODEL}")(["touch the red block"])
    token_ids = padded[padded > 0][None]
    torch.testing.assert_close(_Text(clip)(token_ids), clip.encode_text(padded, normalize=True))
    torch.testing.assert_close(
        _Pooled(clip)(_Tokens(clip)(image)), clip.encode_image(_standard(image), normalize=True)
    )
    write_bundle(
        SHIPPED_CLIP,
        kind="clip",
        domain="real",
        provenance={
            "data": [f"{HUB_MODEL}: OpenAI's CLIP, through open_clip; weights not included"]
        },
        properties={
            "sources": {
                name: file_digest(Path(hf_hub_download(HUB_MODEL, name)))
                for name in (WEIGHTS_FILE, TOKENIZER_FILE)
            }
        },
        graphs={
            "text": export_without_weights(
                _Text(clip), {"token_ids": token_ids}, ["features"], free_axes=2
            ),
            "tokens": export_without_weights(_Tokens(clip), {"image": image}, ["tokens"]),
            "pooled": export_without_weights(
                _Pooled(clip), {"tokens": _Tokens(clip)(image)}, ["features"]
            ),
        },
    )


if __name__ == "__main__":
    main()
