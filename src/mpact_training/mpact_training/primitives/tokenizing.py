"""Training EPMT on rounds of segments, wherever those are kept (M-PACT, section 3.4)."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn

from mpact_core.bundle import OnnxGraph
from mpact_data.hands.segments import COLUMNS, FACTORS, Segments
from mpact_training.primitives.codec import Codec
from mpact_training.primitives.epmt import EffectDecoder, Tokenizer
from mpact_training.primitives.layers import Descent, tensor
from mpact_training.primitives.reconstruction import ReconstructionLoss
from mpact_training.runs.ranks import Ranks

BATCH = 512
_ROUND_STEPS = 50
_COMMITMENT_WEIGHT = 0.25  # the paper's beta

Draw = Callable[[int, int], Segments]  # from a turn and a count of rows


class EpmtLearner(Descent):
    """An iteration is a round of steps. Each source has an equal share, however long it is."""

    def __init__(self, sources: Sequence[Draw], steps: int, ranks: Ranks) -> None:
        self._sources, self._steps, self._device = sources, steps, ranks.device
        sample = self._round(0)
        self.tokenizer, self._decoder = Tokenizer(sample), EffectDecoder()
        self._loss = ReconstructionLoss(self._decoder, sample)
        model = nn.ModuleList([self.tokenizer, self._decoder]).to(ranks.device)
        super().__init__("EPMT", model, steps, ranks=ranks)

    @staticmethod
    def rounds(steps: int) -> int:
        """How many rounds so many steps take."""
        return math.ceil(steps / _ROUND_STEPS)

    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        """Train for one round, and return its losses."""
        rows = tensor(self._round(iteration).rows).to(self._device)
        batches = rows[torch.randperm(len(rows))].tensor_split(_ROUND_STEPS)
        for batch in batches[: self._steps - iteration * _ROUND_STEPS]:
            part = {name: batch[:, columns] for name, columns in COLUMNS.items()}
            embedding, commitment = self.tokenizer.embed(*(part[name] for name in FACTORS))
            loss = self._loss(part["state"], embedding, part["effect"])
            self.step(loss + _COMMITMENT_WEIGHT * commitment)
        return {"EPMT loss": loss.item()}

    def finished(self) -> Codec:
        """The trained tokenizer and decoder, with their residual codes."""
        tokenizer, decoder = self.tokenizer.cpu(), self._decoder.cpu().requires_grad_(False)
        decoder.translation_entries = tokenizer.translation_codes.entries
        decoder.aperture_entries = tokenizer.aperture_codes.entries
        # Small sources repeat in a round, and a repeated row would seem to have a close neighbour.
        sample = Segments(np.unique(self._round(0).rows.view(np.uint32), axis=0).view(np.float32))
        return Codec.with_residuals(OnnxGraph(tokenizer.export()[0]), decoder, sample)

    def _round(self, turn: int) -> Segments:
        count = math.ceil(_ROUND_STEPS * BATCH / len(self._sources))
        return Segments.joined(draw(turn, count) for draw in self._sources)
