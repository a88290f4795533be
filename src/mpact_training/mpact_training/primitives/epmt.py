"""EPMT's networks: factorized encoders and the effect decoder (M-PACT, section 3.4)."""

import torch
from torch import Tensor, nn

from mpact_core.bundle import Tensors
from mpact_core.hand import EFFECT_SIZE, STATE_SIZE
from mpact_data.hands.segments import FACTORS, SAMPLES, Segments
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES
from mpact_training.export import export_graph
from mpact_training.primitives.layers import Codebook, Standardizer, tensor
from mpact_training.runs.layers import Mlp

CODE_WIDTH, ROTATION_WIDTH = 32, 3
ROTATION_LATENT = slice(CODE_WIDTH, CODE_WIDTH + ROTATION_WIDTH)  # of an embedding
TOKEN_PORTS = ("translation_code", "aperture_code", "rotation_latent")


class _FactorEncoder(nn.Sequential):
    def __init__(self, samples: Tensor, width: int) -> None:
        standardize = Standardizer(samples.shape[1])
        standardize.fit(samples)
        super().__init__(standardize, Mlp([samples.shape[1], 16 * SAMPLES, width]))


class Tokenizer(nn.Module):
    """Built from a sample of the training segments, whose statistics it keeps."""

    def __init__(self, sample: Segments) -> None:
        super().__init__()
        translation, rotation, aperture = (tensor(sample.part(name)) for name in FACTORS)
        self.translation = _FactorEncoder(translation, CODE_WIDTH)
        self.rotation = _FactorEncoder(rotation, ROTATION_WIDTH)
        self.aperture = _FactorEncoder(aperture, CODE_WIDTH)
        self.translation_codes = Codebook(TRANSLATION_CODES, CODE_WIDTH)
        self.aperture_codes = Codebook(APERTURE_CODES, CODE_WIDTH)

    def forward(
        self, translation: Tensor, rotation: Tensor, aperture: Tensor
    ) -> tuple[Tensor, ...]:
        """The translation code, the aperture code and the rotation latent."""
        return (
            self.translation_codes.nearest(self.translation(translation)),
            self.aperture_codes.nearest(self.aperture(aperture)),
            self.rotation(rotation),
        )

    def embed(
        self, translation: Tensor, rotation: Tensor, aperture: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For training: the 67-D decoder input, and the commitment loss."""
        moved, moved_loss = self.translation_codes(
            self.translation(translation), translation[:, 0].isfinite()
        )
        gripped, gripped_loss = self.aperture_codes(
            self.aperture(aperture), aperture.isfinite().all(1)
        )
        return torch.cat([moved, self.rotation(rotation), gripped], 1), moved_loss + gripped_loss

    def export(self) -> tuple[bytes, Tensors]:
        """The ONNX graph, and its reference case."""
        example = {name: getattr(self, name)[0].mean.repeat(2, 1) for name in FACTORS}
        return export_graph(self, example, TOKEN_PORTS)


class EffectDecoder(nn.Module):
    """The paper's 77 inputs, 7 outputs and 27,399 parameters, and a copy of the codebooks."""

    translation_entries: Tensor
    aperture_entries: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.states, self.effects = Standardizer(STATE_SIZE), Standardizer(EFFECT_SIZE)
        self.network = Mlp([STATE_SIZE + 2 * CODE_WIDTH + ROTATION_WIDTH, 128, 128, EFFECT_SIZE])
        self.register_buffer("translation_entries", torch.zeros(TRANSLATION_CODES, CODE_WIDTH))
        self.register_buffer("aperture_entries", torch.zeros(APERTURE_CODES, CODE_WIDTH))

    def embed(self, translation_code: Tensor, aperture_code: Tensor, rotation: Tensor) -> Tensor:
        """A token as the decoder's network takes it in."""
        moved, gripped = (
            self.translation_entries[translation_code],
            self.aperture_entries[aperture_code],
        )
        return torch.cat([moved, rotation, gripped], 1)

    def expected_embedding(
        self, translations: Tensor, apertures: Tensor, rotation: Tensor
    ) -> Tensor:
        """As `embed`, averaged over the chances of each code."""
        moved, gripped = translations @ self.translation_entries, apertures @ self.aperture_entries
        return torch.cat([moved, rotation, gripped], 1)

    def standard_effect(self, state: Tensor, embedding: Tensor) -> Tensor:
        """The effect in units of its spread."""
        effect: Tensor = self.network(torch.cat([self.states(state), embedding], 1))
        return effect

    def forward(
        self, state: Tensor, translation_code: Tensor, aperture_code: Tensor, rotation: Tensor
    ) -> Tensor:
        """The effect of tokens from states, in the shared convention."""
        embedding = self.embed(translation_code, aperture_code, rotation)
        return self.effects.undo(self.standard_effect(state, embedding))

    def export(self) -> tuple[bytes, Tensors]:
        """The ONNX graph, and its reference case."""
        codes = torch.arange(APERTURE_CODES)
        tokens = 3 * codes, codes, torch.eye(APERTURE_CODES, ROTATION_WIDTH)
        example = {
            "state": self.states.mean.repeat(len(codes), 1),
            **dict(zip(TOKEN_PORTS, tokens, strict=True)),
        }
        return export_graph(self, example, ["effect"])
