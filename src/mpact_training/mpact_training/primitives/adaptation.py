"""Fitting a robot's own decoder under a frozen vocabulary (M-PACT, section 3.5)."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm

from mpact_core import g1
from mpact_core.bundle import OnnxGraph, require_bundle_destination, write_bundle
from mpact_core.embodiment import Embodiment
from mpact_core.errors import InputError
from mpact_data.hands.dataset import HandDataset
from mpact_data.hands.segments import Segments
from mpact_training.primitives.codec import Codec, tokenize
from mpact_training.primitives.epmt import EffectDecoder
from mpact_training.primitives.layers import fit, tensor
from mpact_training.primitives.reconstruction import ReconstructionLoss
from mpact_training.primitives.splits import at_most, split_indices
from mpact_training.primitives.store import segments_of
from mpact_training.primitives.tokenizing import BATCH
from mpact_training.primitives.vocabulary import Vocabulary

_GROUNDING_STEP_SHARE, _GROUNDING_LEARNING_RATE = 0.1, 1e-3
_MAX_RECORDINGS = 10_000  # of a source; so small a network has no use for more


def adapted(source: Codec, robot: Segments, steps: int) -> Codec:
    """Equation 10: a new decoder, with its own normalisers and residual codebooks."""
    decoder = EffectDecoder()
    decoder.translation_entries = source.decoder.translation_entries
    decoder.aperture_entries = source.decoder.aperture_entries
    _fit("decoder", Codec(source.tokenizer, decoder, source.residuals), robot, robot, steps, 3e-3)
    return Codec.with_residuals(source.tokenizer, decoder, robot)


def grounded(codec: Codec, robot: Segments, human: Segments, steps: int) -> Codec:
    """Equation 11: the robot's decoder goes on with human segments, under its own normalisers."""
    copy = Codec(codec.tokenizer, deepcopy(codec.decoder), codec.residuals)
    _fit("grounding", copy, robot, human, steps, _GROUNDING_LEARNING_RATE)
    return Codec.with_residuals(copy.tokenizer, copy.decoder, Segments.joined([robot, human]))


def train_decoder(
    vocabulary: Vocabulary,
    robots: Sequence[HandDataset],
    humans: Sequence[HandDataset],
    folder: Path,
    *,
    steps: int,
    seed: int,
) -> dict[str, Any]:
    """Write a `decoder` bundle. With `humans`, go on to ground it on their segments."""
    require_bundle_destination(folder)
    embodiment = _embodiment(robots)
    torch.manual_seed(seed)
    training, held_out = {}, {}
    for kind, sources in (("robot", robots), ("human", humans)):
        if sources:
            training[kind], held_out[kind] = _split(sources, vocabulary.segmenter)

    codec = adapted(vocabulary.codec, training["robot"], steps)
    stages = {"source": vocabulary.codec, "adapted": codec}
    if humans:
        more_steps = max(1, int(steps * _GROUNDING_STEP_SHARE))
        codec = grounded(codec, training["robot"], training["human"], more_steps)
        stages["grounded"] = codec

    data = [source.summary() for source in (*robots, *humans)]
    write_bundle(
        folder,
        kind="decoder",
        domain="simulation" if all(source.simulated for source in robots) else "real",
        provenance={"data": data, "steps": steps, "seed": seed},
        properties={
            "robot": g1.VARIANT,
            "primitives": vocabulary.bundle.id,
            "embodiment": asdict(embodiment),
        },
        graphs={"decoder": codec.decoder.export()},
        arrays=vars(codec.residuals),
    )
    return {
        "bundle": folder,
        "training_segments": len(training["robot"]),
        "skipped_recordings": sum(source.skipped for source in (*robots, *humans)),
        "held_out": [
            row
            for kind, segments in held_out.items()
            for name, stage in stages.items()
            for row in stage.scores(segments, decoder=name, on=kind)
        ],
    }


def _embodiment(robots: Sequence[HandDataset]) -> Embodiment:
    embodiments = []
    for source in robots:
        if source.embodiment is None:
            raise InputError(f"{source.path} holds no G1's episodes; human data goes to --ground")
        embodiments.append(source.embodiment)
        if source.embodiment != embodiments[0]:
            raise InputError(
                f"{source.path} and {robots[0].path} are of different embodiments; "
                "train a decoder for each"
            )
    return embodiments[0]


def _split(sources: Sequence[HandDataset], segmenter: OnnxGraph) -> tuple[Segments, Segments]:
    def read(source: HandDataset, indices: Sequence[int]) -> Segments:
        chosen = tqdm(at_most(_MAX_RECORDINGS, indices), desc=source.name, disable=None)
        return segments_of(source, chosen, segmenter)

    halves = ([read(source, half) for half in split_indices(source)] for source in sources)
    training, held_out = map(Segments.joined, zip(*halves, strict=True))
    if not len(training):
        raise InputError(f"{sources[0].path} holds too little hand motion to learn from")
    return training, held_out


def _fit(
    name: str, codec: Codec, robot: Segments, segments: Segments, steps: int, learning_rate: float
) -> None:
    decoder = codec.decoder.requires_grad_(True)
    reconstruction = ReconstructionLoss(decoder, robot)
    state, effect = tensor(segments.state), tensor(segments.effect)
    embedding = decoder.embed(*tokenize(codec.tokenizer, segments))

    def loss() -> Tensor:
        rows = torch.randint(len(state), (BATCH,))
        return reconstruction(state[rows], embedding[rows], effect[rows])

    fit(name, decoder, loss, steps, learning_rate)
    decoder.requires_grad_(False)
