"""CC-EPMT's objective (M-PACT, equation 13)."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn.functional import cross_entropy

from mpact_training.primitives.epmt import EffectDecoder

_ROTATION_WEIGHT = 1.0


def context_loss(
    heads: Sequence[Tensor],
    tokens: Sequence[Tensor],
    decoder: EffectDecoder,
    state: Tensor,
    effect: Tensor,
    pose_weight: float = 1.0,
) -> Tensor:
    """One loss a row. A `pose_weight` of 0 leaves out the decoded effect.

    `heads` holds translation logits, aperture logits and a rotation latent; `tokens` holds what
    was recorded, in that order. An aperture that was not recorded (NaN in `effect`) costs nothing.
    """
    translation_logits, aperture_logits, rotation = heads
    translation_code, aperture_code, recorded_rotation = tokens
    known = effect.isfinite()
    loss = (
        cross_entropy(translation_logits, translation_code, reduction="none")
        + cross_entropy(aperture_logits, aperture_code, reduction="none") * known.all(1)
        + _ROTATION_WEIGHT * (rotation - recorded_rotation).square().mean(1)
    )
    if not pose_weight:
        return loss
    soft = decoder.expected_embedding(
        translation_logits.softmax(1), aperture_logits.softmax(1), rotation
    )
    error: Tensor = (decoder.standard_effect(state, soft) - decoder.effects(effect)) * known
    return loss + pose_weight * error.square().mean(1)
