"""Table 3: how well small networks predict a segment's codes from its context."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mpact_core.arrays import Flags, Floats, Ints
from mpact_core.hand import STATE_SIZE
from mpact_eval.primitives.contexts import Contexts
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES
from mpact_training.primitives.candidates import calibrated_threshold, coverage_and_size
from mpact_training.primitives.codec import Codec, tokenize
from mpact_training.primitives.context_loss import context_loss
from mpact_training.primitives.epmt import ROTATION_WIDTH
from mpact_training.primitives.layers import Descent, Standardizer, tensor
from mpact_training.primitives.scores import median_errors
from mpact_training.runs.layers import Mlp

Row = dict[str, Any]

_HEAD_WIDTHS = [TRANSLATION_CODES, APERTURE_CODES, ROTATION_WIDTH]
_BATCH, _WIDTH, _CHECKS = 128, 128, 20
_VALIDATION_EVERY, _MAX_VALIDATION_ROWS = 6, 4096
_PARTITIONS = 3
_TIE_BREAK = 1e-6


class Network(nn.Module):
    """One trunk over some blocks of the context, with all three heads."""

    def __init__(self, names: Sequence[str], contexts: Contexts, training: Flags) -> None:
        super().__init__()
        self.names = names
        samples = [tensor(contexts.blocks[name][training]) for name in names]
        self._standardizers = [Standardizer(sample.shape[1]) for sample in samples]
        for standardizer, sample in zip(self._standardizers, samples, strict=True):
            standardizer.fit(sample)
        self.trunk = Mlp([sum(s.shape[1] for s in samples), _WIDTH, _WIDTH, sum(_HEAD_WIDTHS)])

    def forward(self, contexts: Contexts, rows: Ints | Flags) -> list[Tensor]:
        """Each head's output for some rows of the contexts."""
        blocks = [
            standardize(tensor(contexts.blocks[name][rows]))
            for name, standardize in zip(self.names, self._standardizers, strict=True)
        ]
        # CLIP's 512 features would otherwise drown the state's ten.
        context = torch.cat([block * math.sqrt(STATE_SIZE / block.shape[1]) for block in blocks], 1)
        return list(self.trunk(context).split(_HEAD_WIDTHS, 1))


def _trained(
    names: Sequence[str],
    contexts: Contexts,
    training: Flags,
    loss: Callable[[list[Tensor], Ints], Tensor],
    steps: int,
) -> Network:
    """The network as it was when it did best on a part of the training recordings, kept aside."""
    network = Network(names, contexts, training)
    recording = contexts.examples.recording
    aside = np.isin(recording, np.unique(recording[training])[1::_VALIDATION_EVERY])
    rng, learned = np.random.default_rng(0), np.flatnonzero(training & ~aside)
    validation = rng.permutation(np.flatnonzero(aside))[:_MAX_VALIDATION_ROWS]
    descent, best, least = Descent("context", network, steps), network, math.inf
    for step in range(steps):
        rows = rng.choice(learned, _BATCH)
        descent.step(loss(network(contexts, rows), rows))
        if (steps - 1 - step) % math.ceil(steps / _CHECKS) == 0:
            with torch.no_grad():
                found = float(loss(network(contexts, validation), validation))
            if found < least:
                best, least = deepcopy(network), found
    return best.requires_grad_(False)


def shared_trunk_rows(
    contexts: Contexts,
    held_out: Flags,
    codec: Codec,
    variants: Sequence[Sequence[str]],
    steps: int,
) -> list[Row]:
    """Table 3(a). The last variant is trained again without the decoded-effect loss."""
    segments = contexts.examples.segments
    tokens = tokenize(codec.tokenizer, segments)
    state, effect = tensor(segments.state), tensor(segments.effect)
    test, has_aperture = torch.as_tensor(held_out), effect.isfinite().all(1)
    recorded = [token[test] for token in tokens]

    def row(name: str, guess: Sequence[Tensor]) -> Row:
        decoded = codec.decoder(state[test], *guess).numpy()
        right_aperture = (guess[1] == recorded[1])[has_aperture[test]].float()
        return {
            "representation": name,
            "segments": len(decoded),
            **median_errors(decoded, segments.effect[held_out]),
            "translation_top1": float((guess[0] == recorded[0]).float().mean()),
            "aperture_top1": float(right_aperture.mean()) if len(right_aperture) else None,
        }

    def predicted(names: Sequence[str], pose_weight: float) -> list[Tensor]:
        def loss(heads: list[Tensor], rows: Ints) -> Tensor:
            labels = [token[rows] for token in tokens]
            return context_loss(
                heads, labels, codec.decoder, state[rows], effect[rows], pose_weight
            ).mean()

        heads = _trained(names, contexts, ~held_out, loss, steps)(contexts, held_out)
        return [heads[0].argmax(1), heads[1].argmax(1), heads[2]]

    majority = [
        tokens[0][~test].bincount().argmax(),
        tokens[1][~test & has_aperture].bincount(minlength=1).argmax(),
        tokens[2][~test].mean(0),
    ]
    return [
        row("recorded", recorded),
        *(row("+".join(names), predicted(names, 1.0)) for names in variants),
        row("+".join(variants[-1]) + ", no effect loss", predicted(variants[-1], 0.0)),
        row(
            "majority", [one.expand_as(like) for one, like in zip(majority, recorded, strict=True)]
        ),
    ]


def translation_classifier(
    names: Sequence[str], contexts: Contexts, codes: Tensor, training: Flags, steps: int
) -> Network:
    """A network trained to tell the translation code from the named blocks."""

    def loss(heads: list[Tensor], rows: Ints) -> Tensor:
        return nn.functional.cross_entropy(heads[0], codes[rows])

    return _trained(names, contexts, training, loss, steps)


def classifier_scores(network: Network, contexts: Contexts, codes: Tensor, test: Flags) -> Row:
    """A row of Table 3(b)."""
    probabilities = network(contexts, test)[0].double().softmax(1).numpy()
    labels = codes.numpy()[test]
    coverage, size = candidate_sets(probabilities, labels, contexts.examples.recording[test])
    top1 = float((probabilities.argmax(axis=1) == labels).mean())
    return {"segments": len(labels), "top1": top1, "set_size": size, "coverage": coverage}


def candidate_sets(probabilities: Floats, labels: Ints, recording: Ints) -> tuple[float, float]:
    """Coverage and size, over three partitions of the recordings into halves.

    Each half calibrates the threshold that the other is tested with.
    """
    rng = np.random.default_rng(0)
    # With the text alone, whole tasks share one probability, and coverage would move in jumps.
    probabilities = probabilities + _TIE_BREAK * rng.random(probabilities.shape)
    found = []
    for _ in range(_PARTITIONS):
        half = np.isin(recording, rng.permutation(np.unique(recording))[::2])
        for calibration in (half, ~half):
            threshold = calibrated_threshold(probabilities[calibration], labels[calibration])
            found.append(
                coverage_and_size(probabilities[~calibration], labels[~calibration], threshold)
            )
    coverage, size = np.mean(found, axis=0).tolist()
    return coverage, size
