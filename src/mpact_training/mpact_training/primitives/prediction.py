"""Training the predictor, with the vocabulary and the decoder frozen."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from mpact_core.bundle import require_bundle_destination, write_bundle
from mpact_core.hand import APERTURE, TRANSLATION
from mpact_planner.clip import HUB_MODEL, Clip
from mpact_planner.decoder import Decoder
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES
from mpact_training.demonstrations.wordings import other_instructions
from mpact_training.export import export_graph, load_weights
from mpact_training.primitives.cc_epmt import OUTPUT_PORTS, ContextPredictor
from mpact_training.primitives.decisions import Decisions, gather_decisions
from mpact_training.primitives.epmt import EffectDecoder
from mpact_training.primitives.layers import fit, tensor
from mpact_training.primitives.vocabulary import Vocabulary

_BATCH = 64
_ROTATION_WEIGHT, _POSE_WEIGHT = 1.0, 1.0  # the paper's lambdas
_AIM_WEIGHT, _GOAL_WEIGHT = 5.0, 5.0
_TEXT_NOISE = 0.3  # in units of each feature's spread; it stands for wordings not seen
_STATISTICS_IMAGES = 1000


def train_predictor(
    paths: Sequence[Path],
    vocabulary: Vocabulary,
    decoder: Decoder,
    clip: Clip,
    folder: Path,
    *,
    paper_form: bool,
    steps: int,
    seed: int,
) -> dict[str, Any]:
    """Write a `predictor` bundle, and report its accuracy on held-out episodes."""
    require_bundle_destination(folder)
    decoder.bundle.require("primitives", vocabulary.bundle.id)
    data = gather_decisions(paths, vocabulary, decoder.embodiment, clip, pooled=paper_form)
    others = [text for text in other_instructions() if text not in data.instructions]
    sentences = tqdm([*data.instructions, *others], desc="text features", disable=None)
    texts = tensor([clip.text_features(sentence) for sentence in sentences])

    torch.manual_seed(seed)
    frozen = EffectDecoder().requires_grad_(False)
    load_weights(frozen, decoder.bundle, "decoder")
    objective = _Objective(ContextPredictor(pooled=paper_form), frozen, data, texts)
    fit("CC-EPMT", objective.network, objective.loss, steps, learning_rate=2e-3, weight_decay=0.05)

    example = {"image": data.image[:1].float(), "text": texts[:1], "state": data.state[:1]}
    common = Counter(data.instruction[data.done].tolist()).most_common(3)
    write_bundle(
        folder,
        kind="predictor",
        domain=data.domain,
        provenance={
            "data": [f"{data.episodes} demonstrations ({data.domain})"],
            "steps": steps,
            "seed": seed,
        },
        properties={
            "decoder": decoder.bundle.id,
            "clip": HUB_MODEL,
            "pooled_image": paper_form,
            "residual": not paper_form,
            "side": data.side,
            "start_in_torso": data.start_in_torso.tolist(),
            "example_instructions": [data.instructions[index] for index, _ in common],
        },
        graphs={"predictor": export_graph(objective.network, example, OUTPUT_PORTS)},
    )
    held_out = objective.held_out_scores(decoder.embodiment.arm_scale)
    return {
        "bundle": folder,
        "episodes": data.episodes,
        "decisions": len(data.done),
        "held_out": held_out,
    }


class _Objective:
    """Equation 13, plus the terms for done, familiarity, and in our form the aim and the goal."""

    def __init__(
        self, network: ContextPredictor, decoder: EffectDecoder, data: Decisions, texts: Tensor
    ) -> None:
        self.network, self._decoder, self._data, self._texts = network, decoder, data, texts
        self._training = rows = (~data.held_out).nonzero()[:, 0]
        network.images.fit(data.image[rows[:_STATISTICS_IMAGES]].flatten(0, -2).float())
        network.texts.fit(texts)
        network.states.fit(data.state[rows], min_spread=0.05)
        network.effects.fit(data.effect[rows], min_spread=0.02)
        network.goals.fit(data.final_position[rows], min_spread=0.02)
        self._translation, self._aperture, self._rotation = data.tokens
        if network.locator is not None:
            self._label_by_cell()

    def _label_by_cell(self) -> None:
        """A residual cannot leave its cell, so the label is the cell that holds the effect."""
        data, same = self._data, torch.ones_like(self._translation)

        def nearest(part: slice, codes: list[tuple[Tensor, Tensor]]) -> Tensor:
            centres = torch.stack(
                [self._decoder(data.state, *pair, self._rotation) for pair in codes]
            )
            return (centres - data.effect)[..., part].square().sum(2).argmin(0)

        self._translation = nearest(
            TRANSLATION, [(k * same, self._aperture) for k in range(TRANSLATION_CODES)]
        )
        self._aperture = nearest(
            APERTURE, [(self._translation, k * same) for k in range(APERTURE_CODES)]
        )

    def loss(self) -> Tensor:
        data, network, decoder = self._data, self.network, self._decoder
        rows = self._training[torch.randint(len(self._training), (_BATCH,))]
        state, effect, text = (
            data.state[rows],
            data.effect[rows],
            self._noisy_text(data.instruction[rows]),
        )
        guess = network.predict(data.image[rows].float(), text, state)
        soft = decoder.expected_embedding(
            guess.translation_logits.softmax(1),
            guess.aperture_logits.softmax(1),
            guess.rotation_latent,
        )
        motion = (
            functional.cross_entropy(
                guess.translation_logits, self._translation[rows], reduction="none"
            )
            + functional.cross_entropy(
                guess.aperture_logits, self._aperture[rows], reduction="none"
            )
            + _ROTATION_WEIGHT * (guess.rotation_latent - self._rotation[rows]).square().mean(1)
            + _POSE_WEIGHT
            * (decoder.standard_effect(state, soft) - decoder.effects(effect)).square().mean(1)
        )
        loss: Tensor = functional.binary_cross_entropy_with_logits(
            guess.done_logit[:, 0], data.done[rows].float()
        )
        if guess.goal_m is not None:
            motion += _AIM_WEIGHT * (guess.standard_aim - network.effects(effect)).abs().mean(1)
            goal_error = (guess.goal_m - data.final_position[rows]) / network.goals.spread.max()
            loss += _GOAL_WEIGHT * goal_error.abs().mean()
        sentences = torch.randint(len(self._texts), (_BATCH,))
        known = (sentences < len(data.instructions)).float()
        familiarity = functional.binary_cross_entropy_with_logits(
            network.known_logit(self._noisy_text(sentences))[:, 0], known
        )
        loss += (motion * ~data.done[rows]).mean() + familiarity
        return loss

    @torch.no_grad()
    def held_out_scores(self, arm_scale: float) -> dict[str, float]:
        data, rows = self._data, self._data.held_out
        guess = self.network.predict(
            data.image[rows].float(), self._texts[data.instruction[rows]], data.state[rows]
        )
        right_code = guess.translation_logits.argmax(1) == self._translation[rows]
        scores = {
            "translation_top1": right_code[~data.done[rows]].float().mean(),
            "done_accuracy": ((guess.done_logit[:, 0] > 0) == data.done[rows]).float().mean(),
        }
        if guess.goal_m is not None:
            errors_m = (guess.goal_m - data.final_position[rows]).norm(dim=1) * arm_scale
            scores["goal_median_mm"] = 1000 * errors_m.median()
        return {name: float(score) for name, score in scores.items()}

    def _noisy_text(self, sentences: Tensor) -> Tensor:
        text = self._texts[sentences]
        return text + _TEXT_NOISE * self.network.texts.spread * torch.randn_like(text)
