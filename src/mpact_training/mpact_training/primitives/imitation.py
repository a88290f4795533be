"""The predictor's loss, and its scores on held-out episodes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from mpact_core.hand import APERTURE, ROTATION, STATE_SIZE, TRANSLATION
from mpact_planner.language import word_features
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES
from mpact_training.primitives.candidates import calibrated_threshold, coverage_and_size
from mpact_training.primitives.cc_epmt import ContextPredictor, TrunkOutput
from mpact_training.primitives.context_loss import context_loss
from mpact_training.primitives.decisions import Decisions
from mpact_training.primitives.epmt import EffectDecoder
from mpact_training.primitives.layers import tensor
from mpact_training.primitives.views import Views

_BATCH, _OPENINGS = 48, 8  # besides, so many openings that were taken up, and as many declined
_AIM_WEIGHT, _TURN_WEIGHT, _ABSTAINING_WEIGHT = 6.0, 8.0, 3.0
_GOAL_NOISE_M = 0.004
_TEXT_NOISE = 0.3  # in units of each feature's spread; it stands for wordings not seen
_PARTITIONS = 30


class Imitation:
    """Equation 13, plus terms for done, for declining, and in our form for the aim and the goal.

    `sentences` begins with the data's instructions; the rest are there to be declined.
    """

    def __init__(
        self,
        network: ContextPredictor,
        decoder: EffectDecoder,
        data: Decisions,
        views: Views,
        sentences: Sequence[str],
        text_features: Tensor,
        pose_weight: float,
    ) -> None:
        self._network, self._decoder, self._data, self._views = network, decoder, data, views
        self._pose_weight = pose_weight
        training = ~data.held_out
        shown = training & ~data.declined
        self._pools = [(_rows(shown[views.row]), _BATCH)]
        if (training & data.declined).any():
            openings = shown & data.opens, training & data.declined
            self._pools += [(_rows(pool[views.row]), _OPENINGS) for pool in openings]
        network.texts.fit(text_features)
        network.states.fit(data.felt[shown], min_spread=0.03)
        network.effects.fit(data.effect[shown], min_spread=0.02)
        self._goal_m = network.pinch_m(data.goal)
        network.heights.fit(self._goal_m[shown, 2:], min_spread=0.02)
        self._texts = network.texts(text_features)
        self._words = tensor([word_features(sentence) for sentence in sentences])
        self._state = data.felt[:, :STATE_SIZE]
        self._tokens = data.tokens if network.context.paper_form else self._nearest_codes()

    def _nearest_codes(self) -> list[Tensor]:
        """Residual codes reach only so far, so the label is the code nearest to the effect."""
        translation, aperture, rotation = self._data.tokens
        same = torch.ones_like(translation)

        def nearest(part: slice, codes: list[tuple[Tensor, Tensor]]) -> Tensor:
            centres = torch.stack([self._decoder(self._state, *pair, rotation) for pair in codes])
            return (centres - self._data.effect)[..., part].square().sum(2).nan_to_num().argmin(0)

        translation = nearest(TRANSLATION, [(k * same, aperture) for k in range(TRANSLATION_CODES)])
        aperture = nearest(APERTURE, [(translation, k * same) for k in range(APERTURE_CODES)])
        return [translation, aperture, rotation]

    def loss(self) -> Tensor:
        """The loss of one random batch."""
        data, network = self._data, self._network
        views = torch.cat([pool[torch.randint(len(pool), (count,))] for pool, count in self._pools])
        rows, inputs, goal = self._views.row[views], self._inputs(views), None
        shown, terms = ~data.declined[rows], []
        if network.context.patches:
            goal, true_m = network.locate(*inputs), self._goal_m[rows]
            point = (network.camera.point_of(true_m) + self._views.shift[views]).clamp(-1.2, 1.2)
            height_miss = (goal.height_m - true_m[:, 2:]).abs() / network.heights.spread
            terms.append((network.locator.loss(goal.sighting, point) + height_miss[:, 0]) * shown)
            # Told the true goal, the trunk has no cause to lean on anything that it could memorise.
            goal = goal._replace(place_m=true_m + _GOAL_NOISE_M * torch.randn_like(true_m))
        choice = network.choose(*inputs, goal)
        terms += [
            self._motion_loss(choice, rows) * data.moves[rows],
            _binary(choice.done_logit, data.done[rows]) * shown,
            _binary(choice.possible_logit, shown) * data.opens[rows] * _ABSTAINING_WEIGHT,
        ]
        sentences = torch.randint(len(self._texts), (_BATCH,))
        known_logit = network.known_logit(self._text(sentences), self._words[sentences])
        familiarity = _binary(known_logit, sentences < len(data.instructions))
        return torch.stack(terms).sum(0).mean() + familiarity.mean()

    def _motion_loss(self, choice: TrunkOutput, rows: Tensor) -> Tensor:
        network, decoder = self._network, self._decoder
        tokens = translation, aperture, _ = [token[rows] for token in self._tokens]
        state, effect = self._state[rows], self._data.effect[rows]
        details = network.details(choice.features, translation)
        heads = choice.translation_logits, details.aperture_logits, details.rotation_latent
        loss = context_loss(heads, tokens, decoder, state, effect, self._pose_weight)
        if network.context.paper_form:
            return loss
        aim = details.standard_aims[torch.arange(len(rows)), aperture]
        # No residual mends a turn, and a few degrees at the wrist are millimetres at the tips.
        turn_rad = (decoder(state, translation, aperture, details.rotation_latent) - effect)[
            :, ROTATION
        ]
        aim_miss = (aim - network.effects(effect)).abs().mean(1)
        precision: Tensor = _AIM_WEIGHT * aim_miss + _TURN_WEIGHT * turn_rad.abs().sum(1)
        return loss + precision

    @torch.no_grad()
    def held_out_scores(self, arm_scale: float) -> dict[str, float]:
        """With `candidate_threshold`, calibrated on all of them."""
        data, rows = self._data, _rows(self._data.held_out)
        network, inputs = self._network, self._inputs(rows)
        goal = network.locate(*inputs) if network.context.patches else None
        choice, moves, shown = network.choose(*inputs, goal), data.moves[rows], ~data.declined[rows]
        chances = choice.translation_logits[moves].softmax(1).numpy()
        codes, episodes = self._tokens[0][rows][moves].numpy(), data.episode[rows][moves].numpy()
        scores = {
            "translation_top1": (chances.argmax(1) == codes).mean(),
            "candidate_threshold": calibrated_threshold(chances, codes),
            "done_accuracy": ((choice.done_logit > 0) == data.done[rows])[shown].float().mean(),
        }
        rng, names, checks = np.random.default_rng(0), np.unique(episodes), []
        for _ in range(_PARTITIONS * (len(names) > 1)):  # calibrate on half, and check on the rest
            half = np.isin(episodes, rng.permutation(names)[::2])
            threshold = calibrated_threshold(chances[half], codes[half])
            checks.append(coverage_and_size(chances[~half], codes[~half], threshold))
        if checks:
            scores["candidate_coverage"], scores["candidates"] = np.mean(checks, axis=0)
        if goal:
            misses_mm = (goal.place_m - self._goal_m[rows])[moves].norm(dim=1) * arm_scale * 1000
            scores["goal_median_mm"], scores["goal_p90_mm"] = np.quantile(misses_mm, [0.5, 0.9])
        if not shown.all():
            abstains = (choice.possible_logit < 0).float()
            scores["abstains_rightly"] = abstains[~shown].mean()
            scores["abstains_wrongly"] = abstains[shown & data.opens[rows]].mean()
        return {name: float(score) for name, score in scores.items()}

    def _inputs(self, views: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows = self._views.row[views]
        text = self._text(self._data.instruction[rows])
        return self._views.seen[views].float(), text, self._data.felt[rows]

    def _text(self, sentences: Tensor) -> Tensor:
        text: Tensor = self._texts[sentences]
        return text + _TEXT_NOISE * torch.randn_like(text) if self._network.training else text


def _rows(flags: Tensor) -> Tensor:
    return flags.nonzero()[:, 0]


def _binary(logit: Tensor, is_so: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logit, is_so.float(), reduction="none")
