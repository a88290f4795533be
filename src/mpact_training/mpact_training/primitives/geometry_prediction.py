"""Training CC-EPMT on located geometry, with the decoder frozen."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot

from mpact_core.bundle import require_bundle_destination, write_bundle
from mpact_core.hand import APERTURE, EFFECT_SIZE, ROTATION, STATE_SIZE, TRANSLATION
from mpact_planner.decoder import Decoder
from mpact_planner.manipulation.predictor import BUNDLE_KIND, Inputs
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES
from mpact_training.demonstrations.situations import demonstrate, random_situations
from mpact_training.export import export_graph, load_weights
from mpact_training.primitives.candidates import calibrated_threshold, coverage_and_size
from mpact_training.primitives.epmt import ROTATION_WIDTH, EffectDecoder
from mpact_training.primitives.layers import Standardizer, fit, tensor
from mpact_training.runs.layers import Mlp

_OUTPUT_PORTS = (
    "translation_probabilities", "aperture_probabilities", "rotation_latent", "aim", "done", "look",
)  # fmt: skip
_SITUATIONS_PER_STEP, _HELD_OUT, _BATCH = 20, 4000, 256
_WIDTH = 96
_TURN_WEIGHT = 8.0


class _Examples(NamedTuple):
    """The network's inputs, and what was demonstrated."""

    state: Tensor
    ways: Tensor
    grips: Tensor
    cues: Tensor
    way: Tensor
    grip: Tensor
    done: Tensor
    wants_look: Tensor
    effect: Tensor
    translation_code: Tensor
    aperture_code: Tensor


class GeometryNetwork(nn.Module):
    """A trunk attends to one of the ways and one of the grips, which gives an aim.

    From the aim and the hand's state, the heads choose the codes and the rotation latent.
    """

    def __init__(self, examples: _Examples) -> None:
        super().__init__()
        self._trunk_widths = [examples.ways.shape[1], examples.grips.shape[1], 1, 1]
        self.trunk = Mlp([examples.cues.shape[1], _WIDTH, _WIDTH, sum(self._trunk_widths)])
        self.states, self.effects = Standardizer(STATE_SIZE), Standardizer(EFFECT_SIZE)
        self.states.fit(examples.state)
        self.effects.fit(examples.effect)
        self._head_widths = [TRANSLATION_CODES, APERTURE_CODES, ROTATION_WIDTH]
        self.heads = Mlp([STATE_SIZE + 2 * EFFECT_SIZE, _WIDTH, _WIDTH, sum(self._head_widths)])

    def attend(self, cues: Tensor) -> tuple[Tensor, ...]:
        """Logits for the way, the grip, being done and wanting a look."""
        return tuple((4 * self.trunk(cues)).split(self._trunk_widths, 1))

    def choose(self, state: Tensor, aim: Tensor) -> tuple[Tensor, ...]:
        """Logits for the translation and the aperture code, and the rotation latent."""
        standard = self.effects(aim)
        # Several codes are for small moves, which the second copy of the aim magnifies.
        features = torch.cat([self.states(state), standard, (4 * standard).tanh()], 1)
        return tuple((4 * self.heads(features)).split(self._head_widths, 1))

    def forward(
        self, state: Tensor, ways: Tensor, grips: Tensor, cues: Tensor
    ) -> tuple[Tensor, ...]:
        """The chances of both codes, the latent, the aim, and the chances of done and of a look."""
        way, grip, done, look = self.attend(cues)
        way, grip = (one_hot(logits.argmax(1), logits.shape[1]) for logits in (way, grip))
        aim = torch.cat([(way[..., None] * ways).sum(1), (grip * grips).sum(1, keepdim=True)], 1)
        translation, aperture, latent = self.choose(state, aim)
        flags = done[:, 0].sigmoid(), look[:, 0].sigmoid()
        return translation.softmax(1), aperture.softmax(1), latent, aim, *flags


def train_geometry_predictor(
    decoder: Decoder, folder: Path, *, steps: int, seed: int
) -> dict[str, Any]:
    """Write a geometry predictor's bundle, and report its accuracy on situations held out."""
    require_bundle_destination(folder)
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    frozen = EffectDecoder().requires_grad_(False)
    load_weights(frozen, decoder.bundle, "decoder")
    count = max(_SITUATIONS_PER_STEP * steps, _BATCH)
    training, calibration, test = (
        _examples(size, decoder, frozen, rng) for size in (count, _HELD_OUT, _HELD_OUT)
    )
    network = GeometryNetwork(training)

    def loss() -> Tensor:
        rows = torch.randint(count, (_BATCH,))
        return _loss(network, frozen, _Examples(*(column[rows] for column in training)))

    fit("CC-EPMT", network, loss, steps, learning_rate=4e-3, weight_decay=0.0)
    with torch.no_grad():
        chances = network(*calibration[: len(Inputs._fields)])[0]
        threshold = calibrated_threshold(chances, calibration.translation_code)
        chances, _, _, aim, done, _ = network(*test[: len(Inputs._fields)])
    coverage, candidates = coverage_and_size(chances, test.translation_code, threshold)
    example = {name: getattr(test, name)[:8] for name in Inputs._fields}
    write_bundle(
        folder,
        kind=BUNDLE_KIND,
        domain="simulation",
        provenance={"data": [f"{count} generated situations"], "steps": steps, "seed": seed},
        properties={"decoder": decoder.bundle.id, "candidate_threshold": threshold},
        graphs={"predictor": export_graph(network, example, _OUTPUT_PORTS)},
    )
    held_out = {
        "aim_accuracy": (aim == test.effect).all(1).float().mean().item(),
        "translation_top1": (chances.argmax(1) == test.translation_code).float().mean().item(),
        "done_accuracy": ((done > 0.5) == test.done).float().mean().item(),
        "candidate_coverage": coverage,
        "candidates": candidates,
    }
    return {"bundle": folder, "decisions": count, "held_out": held_out}


def _examples(
    count: int, decoder: Decoder, frozen: EffectDecoder, rng: np.random.Generator
) -> _Examples:
    situation = random_situations(count, rng)
    state, ways, grips, cues = map(tensor, Inputs.of(situation, decoder.embodiment, "right"))
    way, grip, done, wants_look = map(torch.as_tensor, demonstrate(situation))
    rows = torch.arange(count)
    effect = torch.cat([ways[rows, way], grips[rows, grip, None]], 1)

    # The labels are the codes from which the residual codes get nearest to the effect.
    first, unturned = torch.zeros(count, dtype=torch.long), torch.zeros(count, ROTATION_WIDTH)
    misses = [
        effect - frozen(state, first + code, first, unturned) for code in range(TRANSLATION_CODES)
    ]
    translation_code = torch.stack(misses)[..., TRANSLATION].norm(dim=2).argmin(0)
    misses = [
        (effect - frozen(state, translation_code, first + code, unturned))[:, APERTURE]
        - tensor(decoder.residuals.aperture_m[code, :, 0])
        for code in range(APERTURE_CODES)
    ]
    aperture_code = torch.stack(misses).abs().amin(2).argmin(0)
    demonstrated = way, grip, done, wants_look, effect, translation_code, aperture_code
    return _Examples(state, ways, grips, cues, *demonstrated)


def _loss(network: GeometryNetwork, frozen: EffectDecoder, batch: _Examples) -> Tensor:
    """Equation 13, whose decoded effect here teaches the rotation latent, and the trunk's terms."""
    way, grip, done, look = network.attend(batch.cues)
    translation, aperture, latent = network.choose(batch.state, batch.effect)
    decoded = frozen(batch.state, batch.translation_code, batch.aperture_code, latent)
    turn_miss_rad: Tensor = (decoded - batch.effect)[:, ROTATION].abs().mean()
    return (
        cross_entropy(translation, batch.translation_code)
        + cross_entropy(aperture, batch.aperture_code)
        + _TURN_WEIGHT * turn_miss_rad
        + cross_entropy(way, batch.way)
        + cross_entropy(grip, batch.grip)
        + binary_cross_entropy_with_logits(done[:, 0], batch.done.float())
        + binary_cross_entropy_with_logits(look[:, 0], batch.wants_look.float())
    )
