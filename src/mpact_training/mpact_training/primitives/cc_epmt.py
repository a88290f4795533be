"""CC-EPMT's network (M-PACT, section 3.6), in the paper's form and in ours."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mpact_core.hand import EFFECT_SIZE, STATE_SIZE, TRANSLATION
from mpact_planner.clip import EMBEDDING_WIDTH, PATCH_GRID, PATCH_WIDTH
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES
from mpact_training.primitives.epmt import ROTATION_WIDTH
from mpact_training.primitives.layers import Standardizer
from mpact_training.runs.layers import Mlp

OUTPUT_PORTS = (
    "translation_probabilities",
    "aperture_probabilities",
    "rotation_latent",
    "aim",
    "done",
    "known",
)

_TEXT_WIDTH, _TOKEN_WIDTH, _TRUNK_WIDTH = 32, 64, 256
_HEAD_WIDTHS = (TRANSLATION_CODES, APERTURE_CODES, ROTATION_WIDTH, EFFECT_SIZE, 1)
_NEARBY_M = 0.05


class Prediction(NamedTuple):
    translation_logits: Tensor
    aperture_logits: Tensor
    rotation_latent: Tensor
    standard_aim: Tensor  # the effect wanted; its gap to the chosen code is the residual
    done_logit: Tensor
    goal_m: Tensor | None


class _Locator(nn.Module):
    """Where the hand will end up: the text picks patches, and each patch votes for a position."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Dropout(0.1), nn.Linear(PATCH_WIDTH, _TOKEN_WIDTH))
        self.modulation = nn.Linear(_TEXT_WIDTH + STATE_SIZE, 2 * _TOKEN_WIDTH)
        self.place = nn.Parameter(torch.zeros(PATCH_GRID**2, _TOKEN_WIDTH))
        self.neighbours = nn.Conv2d(_TOKEN_WIDTH, _TOKEN_WIDTH, 3, padding=1)
        self.vote = Mlp([_TOKEN_WIDTH, _TOKEN_WIDTH, 4])
        axis = torch.linspace(-1, 1, PATCH_GRID)
        self.register_buffer("patch_centres", torch.cartesian_prod(axis, axis))
        self.ground = nn.Linear(2, 3)

    def forward(self, patches: Tensor, query: Tensor) -> Tensor:
        gain, shift = self.modulation(query)[:, None].chunk(2, dim=2)
        tokens = nn.functional.silu(self.embed(patches) * (1 + gain) + shift)
        grid = tokens.transpose(1, 2).reshape(-1, _TOKEN_WIDTH, PATCH_GRID, PATCH_GRID)
        tokens = tokens + self.place + self.neighbours(grid).flatten(2).transpose(1, 2)
        votes = self.vote(tokens)
        positions = self.ground(self.patch_centres) + 0.3 * votes[..., 1:]
        goal: Tensor = (votes[..., :1].softmax(1) * positions).sum(1)
        return goal


class ContextPredictor(nn.Module):
    """With `pooled`, the paper's trunk over CLIP's pooled embedding; else over a located goal."""

    def __init__(self, *, pooled: bool) -> None:
        super().__init__()
        self.images = Standardizer(EMBEDDING_WIDTH if pooled else PATCH_WIDTH)
        self.texts, self.states = Standardizer(EMBEDDING_WIDTH), Standardizer(STATE_SIZE)
        self.effects, self.goals = Standardizer(EFFECT_SIZE), Standardizer(3)
        self.locator = None if pooled else _Locator()
        self.meaning = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(EMBEDDING_WIDTH, _TEXT_WIDTH), nn.Tanh()
        )
        context_width = STATE_SIZE + (2 * EMBEDDING_WIDTH if pooled else _TEXT_WIDTH + 6)
        self.trunk = Mlp(
            [context_width, _TRUNK_WIDTH, _TRUNK_WIDTH, _TRUNK_WIDTH, sum(_HEAD_WIDTHS)]
        )
        self.familiarity = nn.Sequential(nn.Dropout(0.2), Mlp([EMBEDDING_WIDTH, 128, 1]))

    def predict(self, image: Tensor, text: Tensor, state: Tensor) -> Prediction:
        seen, standard_state, goal_m = self.images(image), self.states(state), None
        if self.locator is None:
            context = [seen, self.texts(text), standard_state]
        else:
            meaning = self.meaning(self.texts(text))
            goal_m = self.goals.undo(self.locator(seen, torch.cat([meaning, standard_state], 1)))
            # The trunk may not bend the goal: it would use it to memorise the training images.
            to_goal = (goal_m.detach() - state[:, TRANSLATION]) / _NEARBY_M
            context = [to_goal / 4, to_goal.tanh(), meaning.detach(), standard_state]
        translation, aperture, rotation, aim, done = self.trunk(torch.cat(context, 1)).split(
            _HEAD_WIDTHS, 1
        )
        return Prediction(translation, aperture, rotation, aim, done, goal_m)

    def known_logit(self, text: Tensor) -> Tensor:
        logit: Tensor = self.familiarity(self.texts(text))
        return logit

    def forward(self, image: Tensor, text: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        prediction = self.predict(image, text, state)
        return (
            prediction.translation_logits.softmax(1),
            prediction.aperture_logits.softmax(1),
            prediction.rotation_latent,
            self.effects.undo(prediction.standard_aim),
            prediction.done_logit.sigmoid(),
            self.known_logit(text).sigmoid(),
        )
