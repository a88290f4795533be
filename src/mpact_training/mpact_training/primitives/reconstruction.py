"""The loss that EPMT and every embodiment's decoder are fitted with."""

import numpy as np
import torch
from torch import Tensor

from mpact_core.hand import ROTATION
from mpact_data.hands.segments import FACTORS, STILL, Segments, sizes
from mpact_training.primitives.epmt import ROTATION_LATENT, EffectDecoder
from mpact_training.primitives.layers import tensor

_MIN_STATE_SPREAD = 0.02
_STATE_NOISE = 0.6  # at most, in spreads
_SWAPPED_SHARE = 0.5
_SMALL, _SMOOTH = 0.3, 0.01  # in typical motions


class ReconstructionLoss:
    """Equation 8 with distances for squares, and with more weight on small motions.

    Squares spend the codes on a few long sweeps, while a hand needs its precision in small moves.
    Making this loss fits the decoder's normalisers to `sample`.
    """

    def __init__(self, decoder: EffectDecoder, sample: Segments) -> None:
        self._decoder = decoder
        decoder.states.fit(tensor(sample.state), _MIN_STATE_SPREAD)
        decoder.effects.fit(tensor(sample.effect))
        self._typical = {
            name: float(np.median(np.append(size[size > STILL[name]], STILL[name])))
            for name, size in sizes(sample.effect).items()
        }

    def __call__(self, state: Tensor, embedding: Tensor, effect: Tensor) -> Tensor:
        """A factor that was not recorded is left out."""
        decoder = self._decoder
        # An exact state or rotation latent would let the decoder recognise each training segment.
        noise = _STATE_NOISE * torch.rand_like(state[:, :1]) * torch.randn_like(state)
        state = state + noise * decoder.states.spread
        embedding, effect = _swapped(embedding, ROTATION_LATENT), _swapped(effect, ROTATION)

        known, effect = effect.isfinite(), effect.nan_to_num()
        error = (decoder.effects.undo(decoder.standard_effect(state, embedding)) - effect) * known
        losses = []
        for name, part in FACTORS.items():
            distance = ((error[:, part] / self._typical[name]).square().sum(1) + _SMOOTH**2).sqrt()
            size = effect[:, part].norm(dim=1) / self._typical[name]
            losses.append(distance * (size + _SMALL).rsqrt())
        return torch.stack(losses).mean()


def _swapped(rows: Tensor, columns: slice) -> Tensor:
    """The first rows of a shuffled batch pass these columns on to their neighbours."""
    count = int(_SWAPPED_SHARE * len(rows))
    swapped = rows.clone()
    swapped[:count, columns] = rows[:count, columns].roll(1, 0)
    return swapped
