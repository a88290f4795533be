"""Fading from one source of skills to the next, however quickly they are asked for."""

from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.paths import minimum_jerk
from mpact_core.state import RobotState
from mpact_policy.skills.sources import Source


@dataclass
class _Layer:
    source: Source
    shares: list[float]  # against all the layers before it, on the ticks to come; the next is last


class Crossfade:
    """Sources in the order of their arrival, each fading in over all before it, which run on."""

    def __init__(self, first: Source) -> None:
        self._layers = [_Layer(first, [])]

    @property
    def fades(self) -> int:
        """How many are under way."""
        return len(self._layers) - 1

    @property
    def leader(self) -> Source:
        """Whom a newcomer falls into step with: the latest gait, or else the latest source."""
        sources = [layer.source for layer in reversed(self._layers)]
        return next((source for source in sources if source.is_gait), sources[0])

    def add(self, source: Source, seconds: float) -> None:
        """Fade a source in over this long."""
        ticks = max(2, round(seconds / g1.TICK_S))
        self._layers.append(_Layer(source, minimum_jerk(ticks)[:0:-1].tolist()))

    def next(self, state: RobotState) -> Floats:
        """This tick's skill."""
        first, *later = self._layers
        skill, weights = first.source.next(state), [1.0]
        for layer in later:
            share = layer.shares.pop()
            skill = skill + share * (layer.source.next(state) - skill)
            weights = [*(weight * (1 - share) for weight in weights), share]
        if later:
            self._keep_step(weights)
            last_whole = max(i for i, layer in enumerate(self._layers) if not layer.shares)
            del self._layers[:last_whole]
        return skill

    def _keep_step(self, weights: list[float]) -> None:
        """A walk and a jog have different periods, and would soon lift opposite feet."""
        gaits = [
            (layer.source, weight * np.exp(2j * np.pi * layer.source.gait_phase))
            for layer, weight in zip(self._layers, weights, strict=True)
            if layer.source.is_gait and layer.source.gait_phase is not None
        ]
        if len(gaits) > 1:
            mean_phase = float(np.angle(sum(pointer for _, pointer in gaits))) / (2 * np.pi) % 1
            for source, _ in gaits:
                source.keep_step(mean_phase)
