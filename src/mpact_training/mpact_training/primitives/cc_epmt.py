"""CC-EPMT's network (M-PACT, section 3.6), in the paper's form and in ours."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mpact_core import g1
from mpact_core.embodiment import Embodiment
from mpact_core.hand import EFFECT_SIZE, PINCH_IN_WRIST_M, STATE_SIZE, TRANSLATION
from mpact_perception.clip import EMBEDDING_WIDTH
from mpact_planner.language import WORD_SLOTS
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES
from mpact_training.primitives.context import Context
from mpact_training.primitives.epmt import ROTATION_WIDTH
from mpact_training.primitives.layers import Standardizer
from mpact_training.primitives.locator import (
    SIGHT_WIDTH,
    CameraView,
    Locator,
    PatchProjection,
    PinholeCamera,
    Sighting,
)
from mpact_training.runs.layers import Mlp

# The second to the fourth have a row for each translation code; an aim, for each pair of codes.
OUTPUT_PORTS = (
    "translation_probabilities", "aperture_probabilities", "rotation_latents", "aims",
    "done", "known", "possible",
)  # fmt: skip

FELT_SIZE = STATE_SIZE + 1  # the measured state, and the fingers' squeeze
_MEANING_WIDTH, _TRUNK_WIDTH = 12, 192
_TEXT_GAIN = 0.3
_DETAIL_WIDTHS = (APERTURE_CODES, ROTATION_WIDTH, APERTURE_CODES * EFFECT_SIZE)
_NEARBY_M = 0.05
_BUT_POSE = [*range(_MEANING_WIDTH), _MEANING_WIDTH + STATE_SIZE]  # of a query


class TrunkOutput(NamedTuple):
    """The trunk's outputs."""

    translation_logits: Tensor
    done_logit: Tensor
    possible_logit: Tensor  # that the task can be begun in this scene
    features: Tensor


class FingertipGoal(NamedTuple):
    """Where the fingertips will next grip, let go or come to rest."""

    sighting: Sighting
    height_m: Tensor
    place_m: Tensor


class Details(NamedTuple):
    """What goes with a translation code."""

    aperture_logits: Tensor
    rotation_latent: Tensor
    standard_aims: Tensor  # the effect wanted with each aperture code; the residual codes chase it


class ContextPredictor(nn.Module):
    """A trunk over the context. Ours reads a located goal where the paper's reads CLIP itself."""

    def __init__(
        self, context: Context, embodiment: Embodiment, side: g1.Side, view: CameraView
    ) -> None:
        super().__init__()
        self.context = context
        self.images = PatchProjection() if context.patches else Standardizer(EMBEDDING_WIDTH)
        self.texts, self.states = Standardizer(EMBEDDING_WIDTH), Standardizer(FELT_SIZE)
        self.effects, self.heights = Standardizer(EFFECT_SIZE), Standardizer(1)
        self.meaning = nn.Sequential(nn.Dropout(0.2), nn.Linear(EMBEDDING_WIDTH, _MEANING_WIDTH))
        self.camera = PinholeCamera(view, embodiment, side)
        self.locator = Locator(_MEANING_WIDTH + FELT_SIZE)
        self.height = Mlp([_MEANING_WIDTH + FELT_SIZE, 64, 1])
        self._pinch_m = (PINCH_IN_WRIST_M / embodiment.arm_scale).tolist()
        text_width = EMBEDDING_WIDTH if context.paper_form else _MEANING_WIDTH
        width = context.state * FELT_SIZE + context.text * text_width
        width += context.pooled * EMBEDDING_WIDTH
        self.trunk = nn.Sequential(
            Mlp([width + 6 * context.patches, *[_TRUNK_WIDTH] * 3]), nn.SiLU()
        )
        self.choice = nn.Linear(_TRUNK_WIDTH, TRANSLATION_CODES + 1)
        self.codes = nn.Parameter(0.3 * torch.randn(TRANSLATION_CODES, _TRUNK_WIDTH))
        self.detail = Mlp([_TRUNK_WIDTH, _TRUNK_WIDTH, sum(_DETAIL_WIDTHS)])
        # It feels only the squeeze: the pose would tell how an episode was recorded, not the scene.
        sight_width = SIGHT_WIDTH * context.patches + EMBEDDING_WIDTH * context.pooled
        self.possibility = Mlp([sight_width + _MEANING_WIDTH + 1, 64, 1])
        # It also reads the words themselves, since CLIP hardly notices a "not".
        self.familiarity = nn.Sequential(
            nn.Dropout(0.1), Mlp([EMBEDDING_WIDTH + WORD_SLOTS, 32, 1])
        )

    def pinch_m(self, state: Tensor) -> Tensor:
        """The point between the fingertips, for states in the shared convention."""
        along_m, across_m, _ = self._pinch_m
        return state[:, TRANSLATION] + state[:, 3:6].mul(along_m) + state[:, 6:9].mul(across_m)

    def locate(self, seen: Tensor, text: Tensor, felt: Tensor) -> FingertipGoal:
        """Here and in `choose`, `seen` has been through `images`, and `text` through `texts`."""
        query = self._query(text, felt)
        sighting, height_m = self.locator(seen, query), self.heights.undo(self.height(query))
        return FingertipGoal(sighting, height_m, self.camera.place_at(sighting.point(), height_m))

    def choose(
        self, seen: Tensor, text: Tensor, felt: Tensor, goal: FingertipGoal | None
    ) -> TrunkOutput:
        """Run the trunk on the blocks of context that this predictor reads."""
        context, meaning, state = self.context, self._meaning(text), self.states(felt)
        blocks = (
            (context.pooled, seen),
            (context.text, text if context.paper_form else meaning),
            (context.state, state),
        )
        given, nearness = [block for is_given, block in blocks if is_given], []
        sight = [seen] * context.pooled
        if goal:
            to_goal = (goal.place_m - self.pinch_m(felt) * float(context.state)) / _NEARBY_M
            nearness, sight = [to_goal / 4, to_goal.tanh()], [goal.sighting.signs]
        features = self.trunk(torch.cat(given + nearness, 1))
        translation, done = self.choice(features).split([TRANSLATION_CODES, 1], 1)
        possible = self.possibility(torch.cat([*sight, self._query(text, felt)[:, _BUT_POSE]], 1))
        return TrunkOutput(translation, done[:, 0], possible[:, 0], features)

    def known_logit(self, text: Tensor, words: Tensor) -> Tensor:
        """Whether an instruction is like those of the demonstrations."""
        logit: Tensor = self.familiarity(torch.cat([_TEXT_GAIN * text, words], 1))[:, 0]
        return logit

    def _query(self, text: Tensor, felt: Tensor) -> Tensor:
        context = self.context
        parts = self._meaning(text) * float(context.text), self.states(felt) * float(context.state)
        return torch.cat(parts, 1)

    def _meaning(self, text: Tensor) -> Tensor:
        return torch.tanh(self.meaning(_TEXT_GAIN * text))

    def details(self, features: Tensor, translation_code: Tensor) -> Details:
        """The paper's heads are independent. Ours know the code, so two ways on never blur."""
        mixed = features + self.codes[translation_code] * float(not self.context.paper_form)
        aperture, rotation, aims = self.detail(mixed).split(_DETAIL_WIDTHS, -1)
        return Details(aperture, rotation, aims.reshape(*aims.shape[:-1], APERTURE_CODES, -1))

    def forward(
        self, image: Tensor, text: Tensor, words: Tensor, felt: Tensor
    ) -> tuple[Tensor, ...]:
        """The outputs of `OUTPUT_PORTS`."""
        seen, text = self.images(image), self.texts(text)
        goal = self.locate(seen, text, felt) if self.context.patches else None
        choice = self.choose(seen, text, felt, goal)
        details = self.details(choice.features[:, None], torch.arange(TRANSLATION_CODES))
        return (
            choice.translation_logits.softmax(1),
            details.aperture_logits.softmax(2),
            details.rotation_latent,
            self.effects.undo(details.standard_aims),
            choice.done_logit.sigmoid(),
            self.known_logit(text, words).sigmoid(),
            choice.possible_logit.sigmoid(),
        )
