"""Fitting a robot's own decoder under a frozen vocabulary (M-PACT, section 3.5)."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mpact_core import g1
from mpact_core.bundle import require_bundle_destination, write_bundle
from mpact_planner.embodiment import G1_WITH_DEX3
from mpact_training.export import load_weights
from mpact_training.primitives.epmt import EffectDecoder
from mpact_training.primitives.layers import fit, tensor
from mpact_training.primitives.residuals import fit_residuals
from mpact_training.primitives.segments import Segments, split_segments
from mpact_training.primitives.tracks import Source
from mpact_training.primitives.vocabulary import BATCH, Vocabulary

_GROUNDING_STEP_SHARE = 0.1


def train_decoder(
    vocabulary: Vocabulary,
    robot: Sequence[Source],
    human: Sequence[Source],
    folder: Path,
    *,
    steps: int,
    seed: int,
) -> dict[str, Any]:
    """Write a `decoder` bundle. With `human` sources, go on to ground it on their segments."""
    require_bundle_destination(folder)
    torch.manual_seed(seed)
    source_decoder, decoder = EffectDecoder(), EffectDecoder()
    load_weights(source_decoder, vocabulary.bundle, "decoder")
    decoder.translation_entries = source_decoder.translation_entries
    decoder.aperture_entries = source_decoder.aperture_entries

    training, held_out = _split(vocabulary, robot)
    decoder.states.fit(tensor(training.state), min_spread=0.02)
    decoder.effects.fit(tensor(training.effect))
    _fit("decoder", decoder, vocabulary, training, steps, learning_rate=3e-3)
    scores = [
        {"decoder": "source", "on": "robot", **vocabulary.score(source_decoder, held_out)},
        {"decoder": "adapted", "on": "robot", **vocabulary.score(decoder, held_out)},
    ]
    if human:
        human_training, human_held_out = _split(vocabulary, human)
        scores.append(
            {"decoder": "adapted", "on": "human", **vocabulary.score(decoder, human_held_out)}
        )
        grounding_steps = max(1, int(steps * _GROUNDING_STEP_SHARE))
        _fit("grounding", decoder, vocabulary, human_training, grounding_steps, learning_rate=1e-3)
        scores += [
            {"decoder": "grounded", "on": name, **vocabulary.score(decoder, segments)}
            for name, segments in (("robot", held_out), ("human", human_held_out))
        ]

    tokens = vocabulary.tokens(training)
    centre = decoder(tensor(training.state), *tokens).detach().numpy()
    write_bundle(
        folder,
        kind="decoder",
        domain="simulation" if all(source.simulated for source in robot) else "real",
        provenance={"data": [s.summary() for s in (*robot, *human)], "steps": steps, "seed": seed},
        properties={
            "robot": g1.VARIANT,
            "primitives": vocabulary.bundle.id,
            "embodiment": asdict(G1_WITH_DEX3),
        },
        graphs={"decoder": decoder.export()},
        arrays=vars(fit_residuals(*(t.numpy() for t in tokens[:2]), training.effect, centre)),
    )
    return {"bundle": folder, "training_segments": len(training), "held_out": scores}


def _split(vocabulary: Vocabulary, sources: Sequence[Source]) -> tuple[Segments, Segments]:
    splits = (split_segments(source.recordings, vocabulary.segmenter) for source in sources)
    training, held_out = map(Segments.joined, zip(*splits, strict=True))
    return training, held_out


def _fit(
    name: str,
    decoder: EffectDecoder,
    vocabulary: Vocabulary,
    segments: Segments,
    steps: int,
    learning_rate: float,
) -> None:
    state, effect = tensor(segments.state), tensor(segments.effect)
    embedding = decoder.embed(*vocabulary.tokens(segments))

    def loss() -> Tensor:
        rows = torch.randint(len(state), (BATCH,))
        return decoder.balanced_loss(state[rows], embedding[rows], effect[rows])

    fit(name, decoder, loss, steps, learning_rate)
