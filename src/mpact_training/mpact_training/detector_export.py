"""Export OWL-ViT as the shipped graphs, without their weights.

For maintainers; it needs the extra owl-vit:  python -m mpact_training.detector_export
"""

from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from torch import Tensor, nn
from torch.nn.functional import elu, normalize
from transformers import OwlViTForObjectDetection
from transformers.utils.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from mpact_core.bundle import write_bundle
from mpact_core.files import file_digest
from mpact_perception.clip import Clip
from mpact_perception.detector import HUB_MODEL, IMAGE_HEIGHT, IMAGE_WIDTH, WEIGHTS_FILE
from mpact_perception.settings import SHIPPED_DETECTOR
from mpact_training.export import export_without_weights, through_layers

_PATCH_PX = 32
_ROWS, _COLUMNS = IMAGE_HEIGHT // _PATCH_PX, IMAGE_WIDTH // _PATCH_PX


def _standard(image: Tensor) -> Tensor:
    mean, spread = torch.tensor(OPENAI_CLIP_MEAN), torch.tensor(OPENAI_CLIP_STD)
    return ((image / 255 - mean) / spread).permute(0, 3, 1, 2)


class _Part(nn.Module):
    def __init__(self, owl: Any) -> None:
        super().__init__()
        self.owl = owl


class _Text(_Part):
    def forward(self, token_ids: Tensor) -> Tensor:
        tower, length = self.owl.owlvit.text_model, token_ids.shape[1]
        tokens = tower.embeddings.token_embedding(token_ids)
        tokens = tokens + tower.embeddings.position_embedding.weight[:length]
        causal = torch.full((16, 16), -torch.inf).triu(1)[:length, :length]
        last = tower.final_layer_norm(through_layers(tower.encoder.layers, tokens, causal))[:, -1:]
        return normalize(self.owl.owlvit.text_projection(last)[:, 0])


class _Boxes(_Part):
    def __init__(self, owl: Any) -> None:
        super().__init__(owl)
        self.box_bias = owl.compute_box_bias(_ROWS, _COLUMNS)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        tower, head = self.owl.owlvit.vision_model, self.owl.class_head
        tokens = tower.pre_layernorm(tower.embeddings(_standard(image), True))
        tokens = tower.post_layernorm(through_layers(tower.encoder.layers, tokens))
        patches = self.owl.layer_norm(tokens[:, 1:] * tokens[:, :1])
        scales = elu(head.logit_scale(patches)) + 1
        return (
            (self.owl.box_head(patches) + self.box_bias).sigmoid(),
            normalize(head.dense0(patches), dim=-1) * scales,
            head.logit_shift(patches) * scales,
        )


def main() -> None:
    """Check the two parts against transformers' own model, and write the bundle."""
    owl = OwlViTForObjectDetection.from_pretrained(HUB_MODEL).eval().requires_grad_(False)
    image = torch.full((1, IMAGE_HEIGHT, IMAGE_WIDTH, 3), 170, dtype=torch.uint8)
    for index, channel in enumerate(image[0].unbind(-1)):  # three coloured slabs that overlap
        channel[60 + 90 * index : 220 + 90 * index, 90 + 150 * index : 300 + 150 * index] = 20
    token_ids = torch.tensor(Clip().token_ids("a photo of a red block"))[None]
    boxes, weights, biases = _Boxes(owl)(image)
    theirs = owl(token_ids, _standard(image), interpolate_pos_encoding=True)
    logits = weights @ _Text(owl)(token_ids).T + biases
    torch.testing.assert_close(
        (boxes, logits), (theirs.pred_boxes, theirs.logits), atol=1e-2, rtol=0
    )
    write_bundle(
        SHIPPED_DETECTOR,
        kind="detector",
        domain="real",
        provenance={"data": [f"{HUB_MODEL}: Google's OWL-ViT, Apache-2.0; weights not included"]},
        properties={
            "sources": {WEIGHTS_FILE: file_digest(Path(hf_hub_download(HUB_MODEL, WEIGHTS_FILE)))}
        },
        graphs={
            "text": export_without_weights(
                _Text(owl), {"token_ids": token_ids}, ["features"], free_axes=2
            ),
            "boxes": export_without_weights(
                _Boxes(owl), {"image": image}, ["boxes", "weights", "biases"]
            ),
        },
    )


if __name__ == "__main__":
    main()
