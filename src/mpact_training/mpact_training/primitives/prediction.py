"""Training the predictor, with the vocabulary and the decoder frozen."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from mpact_core.bundle import require_bundle_destination, write_bundle
from mpact_data.hands.dataset import HandDataset
from mpact_perception.clip import EMBEDDING_WIDTH, HUB_MODEL, Clip
from mpact_planner.decoder import Decoder
from mpact_planner.language import word_features
from mpact_planner.predictor import START_WORD
from mpact_training.demonstrations.wordings import other_instructions
from mpact_training.export import export_graph, load_weights
from mpact_training.primitives.cc_epmt import OUTPUT_PORTS, ContextPredictor
from mpact_training.primitives.context import Context
from mpact_training.primitives.decisions import gather_decisions
from mpact_training.primitives.epmt import EffectDecoder
from mpact_training.primitives.imitation import Imitation
from mpact_training.primitives.layers import fit, tensor
from mpact_training.primitives.views import look
from mpact_training.primitives.vocabulary import Vocabulary


def train_predictor(
    sources: Sequence[HandDataset],
    vocabulary: Vocabulary,
    decoder: Decoder,
    clip: Clip,
    folder: Path,
    *,
    context: Context,
    pose_weight: float,
    steps: int,
    seed: int,
) -> dict[str, Any]:
    """Write a `predictor` bundle, and report its accuracy on held-out episodes."""
    require_bundle_destination(folder)
    decoder.bundle.require("primitives", vocabulary.bundle.id)
    torch.manual_seed(seed)
    data = gather_decisions(sources, vocabulary, decoder.embodiment, context)
    network = ContextPredictor(context, decoder.embodiment, data.side, data.view)
    frozen = EffectDecoder().requires_grad_(False)
    load_weights(frozen, decoder.bundle, "decoder")
    sentences, texts = data.instructions, torch.zeros(1, EMBEDDING_WIDTH)
    if context.text:
        sentences = [*sentences, *other_instructions(sentences)]
        texts = tensor([clip.text_features(text) for text in tqdm(sentences, "text", disable=None)])
    views = look(data, network, clip)

    imitation = Imitation(network, frozen, data, views, sentences, texts, pose_weight)
    fit("CC-EPMT", network, imitation.loss, steps, learning_rate=3e-3, weight_decay=0.05)
    held_out = imitation.held_out_scores(decoder.embodiment.arm_scale)

    words = tensor([word_features(sentences[0])])
    example = {"image": views.example, "text": texts[:1], "words": words, "felt": data.felt[:1]}
    common = Counter(sentences[index] for index in data.instruction[data.done]).most_common(3)
    write_bundle(
        folder,
        kind="predictor",
        domain=data.domain,
        provenance={"data": [source.summary() for source in sources], "steps": steps, "seed": seed},
        properties={
            "decoder": decoder.bundle.id,
            "clip": HUB_MODEL,
            "context": context.blocks,
            "paper_form": context.paper_form,
            "candidate_threshold": held_out["candidate_threshold"],
            "side": data.side,
            "start_in_torso": data.start_in_torso.tolist(),
            "example_instructions": [text or START_WORD for text, _ in common],
        },
        graphs={"predictor": export_graph(network, example, OUTPUT_PORTS)},
    )
    return {
        "bundle": folder,
        "episodes": len(data.origins),
        "skipped": sum(source.skipped for source in sources),
        "decisions": len(data.done),
        "held_out": held_out,
    }
