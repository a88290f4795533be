"""Training the language planner on the skill library."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot
from tqdm import tqdm

from mpact_core.bundle import Tensors, require_bundle_destination, write_bundle
from mpact_perception.clip import HUB_MODEL, Clip
from mpact_planner.language import HISTORY_STATES, word_features
from mpact_training.export import export_graph
from mpact_training.language.networks import Flow, IntentNetwork
from mpact_training.language.rollouts import frame_plans, roll_out, skill_plans
from mpact_training.language.wordings import training_sentences
from mpact_training.library.trial import SkillBench
from mpact_training.primitives.layers import fit, tensor

_BATCH = 192
_STATE_NOISE = 0.08  # in units of each value's spread
_BASIS_EXAMPLES = 5000


def train_language(
    bench: SkillBench,
    clip: Clip,
    folder: Path,
    *,
    predicts: str,
    sentences: int,
    runs: int,
    steps: int,
    seed: int,
) -> dict[str, Any]:
    """Train the networks that turn words into skills, and write their bundle."""
    require_bundle_destination(folder)
    torch.manual_seed(seed)
    rng, skills = np.random.default_rng(seed), list(bench.library.loops)
    meanings = training_sentences(skills, sentences, rng)
    graphs = {
        "intent": _train_intent(meanings, skills, clip, max(1, steps // 4)),
        "flow": _train_flow(bench, predicts, runs, steps, rng),
    }
    data = [
        f"{len(meanings)} model-written sentences",
        f"{runs} simulated runs of the skill library",
    ]
    write_bundle(
        folder,
        kind="language",
        domain="simulation",
        provenance={"data": data, "tracker": bench.model.bundle.id, "steps": steps, "seed": seed},
        properties={
            "clip": HUB_MODEL,
            "encoder_probe": bench.model.encoder_probe(),
            "predicts": predicts,
            "skills": skills,
        },
        graphs=graphs,
    )
    return {"bundle": folder, "skills": len(skills), "sentences": len(meanings)}


def _train_intent(
    meanings: dict[str, str], skills: list[str], clip: Clip, steps: int
) -> tuple[bytes, Tensors]:
    texts = tensor([clip.text_features(text) for text in tqdm(meanings, desc="text", disable=None)])
    words = tensor([word_features(text) for text in meanings])
    labels = torch.tensor([[*skills, ""].index(skill) for skill in meanings.values()])
    network = IntentNetwork(texts, len(skills))

    def loss() -> Tensor:
        rows = torch.randint(len(labels), (_BATCH,))
        by_meaning, by_words = network.logits(texts[rows], words[rows])
        guesses = torch.cat([by_meaning, by_words, (by_meaning + by_words) / 2])
        return cross_entropy(guesses, labels[rows].repeat(3), label_smoothing=0.02)

    fit("intent", network, loss, steps, weight_decay=0.1)
    return export_graph(network, {"text": texts[:2], "words": words[:2]}, ["probabilities"])


def _train_flow(
    bench: SkillBench, predicts: str, runs: int, steps: int, rng: np.random.Generator
) -> tuple[bytes, Tensors]:
    rollouts, loops = roll_out(bench, runs, rng), list(bench.library.loops.values())
    plans = tensor(
        np.concatenate(
            [
                skill_plans(loop) if predicts == "skills" else frame_plans(bench.model, loop)
                for loop in loops
            ]
        )
    )
    lengths = np.array([len(loop.skills) for loop in loops])
    plan_rows = torch.as_tensor(
        (lengths.cumsum() - lengths)[rollouts.skills]
        + rollouts.next_ticks % lengths[rollouts.skills]
    )
    rows, examples = tensor(rollouts.rows), torch.as_tensor(rollouts.examples)
    intents = one_hot(torch.as_tensor(rollouts.skills), len(loops)).float()

    def batch(size: int) -> tuple[Tensor, Tensor, Tensor]:
        ticks = examples[torch.randint(len(examples), (size,))]
        return (
            intents[ticks],
            rows[ticks[:, None] + torch.arange(1 - HISTORY_STATES, 1)],
            plans[plan_rows[ticks]],
        )

    flow = Flow(*batch(_BASIS_EXAMPLES)[1:], len(loops))

    def loss() -> Tensor:
        intent, history, plan = batch(_BATCH)
        return flow.loss(
            intent,
            history + _STATE_NOISE * flow.rows.spread * torch.randn_like(history[:, :1]),
            plan,
        )

    fit("flow", flow, loss, steps, learning_rate=1.5e-3)
    intent, history, _ = batch(1)
    example = {"intent": intent, "history": history, "noise": torch.randn(1, len(flow.basis))}
    return export_graph(flow, example, ["plan"])
