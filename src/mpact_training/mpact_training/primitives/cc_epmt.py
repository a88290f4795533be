"""CC-EPMT's network (M-PACT, section 3.6), in the paper's form and in ours."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mpact_core.hand import EFFECT_SIZE, STATE_SIZE, TRANSLATION
from mpact_planner.clip import EMBEDDING_WIDTH
from mpact_planner.language import WORD_SLOTS
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES
from mpact_training.primitives.context import Context
from mpact_training.primitives.epmt import ROTATION_WIDTH
from mpact_training.primitives.layers import Standardizer
from mpact_training.primitives.locator import SIGHT_WIDTH, Locator, PatchProjection
from mpact_training.runs.layers import Mlp

# The second to the fourth have a row for each translation code; an aim, for each pair of codes.
OUTPUT_PORTS = (
    "translation_probabilities", "aperture_probabilities", "rotation_latents", "aims",
    "done", "known", "possible",
)  # fmt: skip

FELT_SIZE = STATE_SIZE + 1  # the measured state, and the fingers' squeeze
_MEANING_WIDTH, _TRUNK_WIDTH = 32, 256
_DETAIL_WIDTHS = (APERTURE_CODES, ROTATION_WIDTH, APERTURE_CODES * EFFECT_SIZE)
_NEARBY_M = 0.05


class Choice(NamedTuple):
    translation_logits: Tensor
    done_logit: Tensor
    possible_logit: Tensor  # that the task can be begun in this scene
    features: Tensor
    goal_m: Tensor | None


class Details(NamedTuple):
    """What goes with a translation code."""

    aperture_logits: Tensor
    rotation_latent: Tensor
    standard_aims: Tensor  # the effect wanted with each aperture code; the residual codes chase it


class _Text(nn.Module):
    """Standardised CLIP features, and the words themselves: CLIP hardly notices a "not"."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.features = nn.Sequential(nn.Dropout(0.2), nn.Linear(EMBEDDING_WIDTH, width))
        self.words = nn.Sequential(nn.Dropout(0.2), nn.Linear(WORD_SLOTS, width, bias=False))
        nn.init.zeros_(self.words[1].get_parameter("weight"))  # so an unseen word says nothing

    def forward(self, text: Tensor) -> Tensor:
        features, words = text.split([EMBEDDING_WIDTH, WORD_SLOTS], 1)
        mixed: Tensor = 0.3 * self.features(features) + self.words(words)
        return mixed


class ContextPredictor(nn.Module):
    """A trunk over the context. Ours reads a located goal where the paper's reads CLIP itself."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.images = PatchProjection() if context.patches else Standardizer(EMBEDDING_WIDTH)
        self.texts, self.states = Standardizer(EMBEDDING_WIDTH), Standardizer(FELT_SIZE)
        self.effects, self.goals = Standardizer(EFFECT_SIZE), Standardizer(3)
        self.meaning = nn.Sequential(_Text(_MEANING_WIDTH), nn.Tanh())
        self.locator = Locator(_MEANING_WIDTH + FELT_SIZE) if context.patches else None
        text_width = EMBEDDING_WIDTH if context.paper_form else _MEANING_WIDTH
        width = context.state * FELT_SIZE + context.text * text_width
        goal_width, sight_width = (6, SIGHT_WIDTH) if context.patches else (0, 0)
        width += context.pooled * EMBEDDING_WIDTH
        self.trunk = nn.Sequential(Mlp([width + goal_width, *[_TRUNK_WIDTH] * 3]), nn.SiLU())
        self.choice = nn.Linear(_TRUNK_WIDTH, TRANSLATION_CODES + 1)
        self.codes = nn.Parameter(0.3 * torch.randn(TRANSLATION_CODES, _TRUNK_WIDTH))
        self.detail = Mlp([_TRUNK_WIDTH, _TRUNK_WIDTH, sum(_DETAIL_WIDTHS)])
        self.possibility = Mlp([width + sight_width, 64, 1])
        self.familiarity = nn.Sequential(_Text(64), nn.SiLU(), nn.Linear(64, 1))

    def choose(self, seen: Tensor, text: Tensor, felt: Tensor) -> Choice:
        """`seen` has been through `images`. `text` has been through `texts`, and words follow."""
        context, state, meaning = self.context, self.states(felt), self.meaning(text)
        blocks = (
            (context.pooled, seen),
            (context.text, text[:, :EMBEDDING_WIDTH] if context.paper_form else meaning),
            (context.state, state),
        )
        given = [block for is_given, block in blocks if is_given]
        goal_m, nearness, sight = None, [], []
        if self.locator is not None:
            query = torch.cat([meaning * float(context.text), state * float(context.state)], 1)
            goal, *sight = self.locator(seen, query)
            goal_m = self.goals.undo(goal)
            # The trunk may not bend the goal: it would use it to memorise the training images.
            to_goal = (goal_m.detach() - felt[:, TRANSLATION] * float(context.state)) / _NEARBY_M
            nearness = [to_goal / 4, to_goal.tanh()]
        features = self.trunk(torch.cat(given + nearness, 1))
        translation, done = self.choice(features).split([TRANSLATION_CODES, 1], 1)
        possible = self.possibility(torch.cat(given + sight, 1))
        return Choice(translation, done[:, 0], possible[:, 0], features, goal_m)

    def details(self, features: Tensor, translation_code: Tensor) -> Details:
        """The paper's heads are independent. Ours know the code, or two ways on would be averaged."""
        mixed = features + self.codes[translation_code] * float(not self.context.paper_form)
        aperture, rotation, aims = self.detail(mixed).split(_DETAIL_WIDTHS, -1)
        return Details(aperture, rotation, aims.reshape(*aims.shape[:-1], APERTURE_CODES, -1))

    def forward(
        self, image: Tensor, text: Tensor, words: Tensor, felt: Tensor
    ) -> tuple[Tensor, ...]:
        text = torch.cat([self.texts(text), words], 1)
        choice = self.choose(self.images(image), text, felt)
        details = self.details(choice.features[:, None], torch.arange(TRANSLATION_CODES))
        return (
            choice.translation_logits.softmax(1),
            details.aperture_logits.softmax(2),
            details.rotation_latent,
            self.effects.undo(details.standard_aims),
            choice.done_logit.sigmoid(),
            self.familiarity(text)[:, 0].sigmoid(),
            choice.possible_logit.sigmoid(),
        )
