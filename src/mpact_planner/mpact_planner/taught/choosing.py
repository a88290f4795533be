"""The next primitive of a taught task: the token whose decoded effect is nearest to an aim.

The aim is a share of the way to the next key pose, which the demonstrations' own primitives give.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.hand import APERTURE, ROTATION, TRANSLATION
from mpact_planner.decoder import Decoder
from mpact_planner.manipulation.contact import lengths
from mpact_planner.manipulation.predictor import Choice, PredictorInput
from mpact_planner.predictor import Candidate, Decision
from mpact_planner.primitive import Primitive
from mpact_planner.taught.task_file import AIM_SIZES

# For each number of the robot's effect: what one primitive covers well, and what is near enough.
PRIMITIVE_REACH = np.repeat([0.09, 0.5, 0.1], [3, 3, 1])
_NEAR_ENOUGH = np.repeat([0.0025, 0.02, 0.008], [3, 3, 1])
_SHORTEST_STRIDE = 0.4  # of that reach; a person creeps up on a pose, which the robot need not
_CANDIDATES = 3
_LIKELY_MISS_M = 0.005


def size_of(effect: Floats, unit: Floats = PRIMITIVE_REACH) -> Floats:
    """How many units the largest of an effect's three factors spans."""
    parts = [lengths((effect / unit)[..., part]) for part in (TRANSLATION, ROTATION, APERTURE)]
    size: Floats = np.max(parts, axis=0)
    return size


class TokenChooser:
    """Takes the place of the geometry predictor, and heads for its contact."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self.aim_shares: Sequence[float] = (1.0,) * len(AIM_SIZES)  # the running task's

    def decide(self, situation: PredictorInput, side: g1.Side) -> Choice:
        """It is done when the hand is there, or when no token brings it nearer."""
        way = situation.hand.effect_to(situation.contact.hand)
        size = max(float(size_of(way)), 1e-6)
        stride = np.clip(size * np.interp(size, AIM_SIZES, self.aim_shares), _SHORTEST_STRIDE, 1)
        aim = way * min(float(stride) / size, 1)
        decision = self.realized(situation, aim, side)
        rest = situation.hand.after(decision.candidates[0].effect).effect_to(situation.contact.hand)
        is_no_nearer = lengths(rest / _NEAR_ENOUGH) > 0.97 * lengths(way / _NEAR_ENOUGH)
        is_done = size_of(way, _NEAR_ENOUGH) < 1 or is_no_nearer
        return Choice(replace(decision, done_probability=float(is_done)), wants_look=False)

    def realized(self, situation: PredictorInput, aim: Floats, side: g1.Side) -> Decision:
        """The tokens that come nearest to an aim, each with another translation code."""
        decoder, embodiment = self._decoder, self._decoder.embodiment
        start = embodiment.shared_state(situation.hand, side)
        state = start.vector()
        wanted = start.effect_to(embodiment.shared_state(situation.hand.after(aim), side))
        latent = decoder.turned(state, Primitive(0, 0, np.zeros(3)), wanted).rotation_latent
        centres = decoder.centres(state, latent)
        apertures_m = centres[..., APERTURE].mean(axis=0)[:, None] + decoder.residuals.aperture_m
        aperture_code = int(np.abs(apertures_m - wanted[APERTURE]).min(axis=(1, 2)).argmin())
        centres = centres[:, aperture_code]
        reached_m = centres[:, None, TRANSLATION] + decoder.residuals.translation_m
        misses_m = lengths(reached_m - wanted[TRANSLATION]).min(axis=1)
        candidates = []
        for code in np.argsort(misses_m)[:_CANDIDATES].tolist():
            turned = decoder.turned(state, Primitive(code, aperture_code, latent), wanted)
            primitive = decoder.refined(state, turned, wanted)
            effect = embodiment.robot_effect(decoder.effect(state, primitive), side)
            candidates.append(Candidate(primitive, effect))
        chances = softmax(-((misses_m / _LIKELY_MISS_M) ** 2))
        return Decision(candidates, 0.0, 1.0, 1.0, chances, embodiment.robot_effect(centres, side))
