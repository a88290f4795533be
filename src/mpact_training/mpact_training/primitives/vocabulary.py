"""The primitive vocabulary: training it (SkillSeg, then EPMT), and using it frozen."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mpact_core.bundle import Bundle, Graph, require_bundle_destination, write_bundle
from mpact_training.export import export_graph
from mpact_training.primitives.epmt import TOKEN_PORTS, EffectDecoder, Tokenizer
from mpact_training.primitives.layers import fit, tensor
from mpact_training.primitives.segments import Segments, error_ratios, split_segments
from mpact_training.primitives.skillseg import train_segmenter
from mpact_training.primitives.tracks import RATE_HZ, Source

BATCH = 512
_COMMITMENT_WEIGHT = 0.25  # the paper's beta
_FACTORS = ("translation", "rotation", "aperture")


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self.bundle = Bundle.load(folder, "primitives")
        self.bundle.require("rate_hz", RATE_HZ)
        self.segmenter = self.bundle.graph("segmenter")
        self._tokenizer = self.bundle.graph("tokenizer")

    def tokens(self, segments: Segments) -> list[Tensor]:
        """Translation codes, aperture codes and rotation latents."""
        factors = {name: getattr(segments, name) for name in _FACTORS}
        return [torch.as_tensor(token) for token in self._tokenizer(**factors)]

    def score(self, decoder: EffectDecoder, segments: Segments) -> dict[str, Any]:
        tokens = self.tokens(segments)
        with torch.no_grad():
            effect = decoder(tensor(segments.state), *tokens).numpy()
        codes_used = len(set(tokens[0].tolist()))
        return {
            "segments": len(segments),
            **error_ratios(effect, segments.effect),
            "codes_used": codes_used,
        }


def train_vocabulary(
    sources: Sequence[Source], folder: Path, *, steps: int, seed: int, credits: Sequence[str]
) -> dict[str, Any]:
    """Write a `primitives` bundle, and report reconstruction on held-out recordings."""
    require_bundle_destination(folder)
    torch.manual_seed(seed)
    tracks = [track for source in sources for track in source.training_tracks()]
    segmenter = train_segmenter(tracks, max(1, steps // 10))
    graph = Graph(segmenter[0])
    training, held_out = zip(*(split_segments(s.recordings, graph) for s in sources), strict=True)

    segments = Segments.joined(training)
    factors = [tensor(getattr(segments, name)) for name in _FACTORS]
    state, effect = tensor(segments.state), tensor(segments.effect)
    tokenizer, decoder = Tokenizer(*factors), EffectDecoder()
    decoder.states.fit(state)
    decoder.effects.fit(effect)
    # Each source counts equally, however long it is.
    chances = torch.cat([torch.full((len(part),), 1 / len(part)) for part in training])
    draws = iter(torch.multinomial(chances, steps * BATCH, replacement=True).split(BATCH))

    def loss() -> Tensor:
        rows = next(draws)
        embedding, commitment = tokenizer.embed(*(factor[rows] for factor in factors))
        return (
            decoder.balanced_loss(state[rows], embedding, effect[rows])
            + _COMMITMENT_WEIGHT * commitment
        )

    fit("EPMT", nn.ModuleList([tokenizer, decoder]), loss, steps)
    decoder.translation_entries = tokenizer.translation_codes.entries
    decoder.aperture_entries = tokenizer.aperture_codes.entries

    example = {
        name: factor[:4].nan_to_num() for name, factor in zip(_FACTORS, factors, strict=True)
    }
    write_bundle(
        folder,
        kind="primitives",
        domain="simulation" if all(source.simulated for source in sources) else "real",
        provenance={
            "data": [*(source.summary() for source in sources), *credits],
            "steps": steps,
            "seed": seed,
        },
        properties={"rate_hz": RATE_HZ},
        graphs={
            "segmenter": segmenter,
            "tokenizer": export_graph(tokenizer, example, TOKEN_PORTS),
            "decoder": decoder.export(),
        },
    )
    vocabulary = Vocabulary(folder)
    scores = [
        {"source": s.name, **vocabulary.score(decoder, part)}
        for s, part in zip(sources, held_out, strict=True)
    ]
    return {"bundle": folder, "training_segments": len(segments), "held_out": scores}
