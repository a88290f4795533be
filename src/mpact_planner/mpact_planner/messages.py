"""The planner's types as ROS messages, and back."""

from typing import Any

import numpy as np
from mpact_msgs import msg

from mpact_core import g1
from mpact_core.arrays import finite_array
from mpact_core.errors import InputError, require_choice
from mpact_core.hand import APERTURE, ROTATION, TRANSLATION
from mpact_node.messages import from_pose, to_pose, to_sequence, to_vector
from mpact_planner import primitive as codes
from mpact_planner.predictor import Candidate, Decision, Observation
from mpact_planner.primitive import Primitive
from mpact_planner.sequence import MAX_PRIMITIVES, PrimitiveSequence

_CODE_COUNTS = {
    "translation_code": codes.TRANSLATION_CODES,
    "aperture_code": codes.APERTURE_CODES,
    "translation_residual_code": codes.TRANSLATION_RESIDUAL_CODES,
    "aperture_residual_code": codes.APERTURE_RESIDUAL_CODES,
}


def to_decision_message(
    observation: Observation, decision: Decision, chosen: Candidate, side: g1.Side
) -> msg.PrimitiveDecision:
    hand, effect = observation.hand, chosen.effect
    message = msg.PrimitiveDecision(
        instruction=observation.instruction,
        side=side,
        start=to_pose(hand.measured),
        start_aperture_m=float(hand.measured.aperture_m[0]),
        squeeze_m=hand.squeeze_m,
        primitive=msg.Primitive(**vars(chosen.primitive)),
        effect=msg.HandEffect(
            translation_m=to_vector(effect[TRANSLATION]),
            rotation_rad=to_vector(effect[ROTATION]),
            aperture_m=float(effect[APERTURE][0]),
        ),
        done_probability=decision.done_probability,
        done=decision.done,
        candidate_codes=list({one.primitive.translation_code: 0 for one in decision.candidates}),
        candidate_probabilities=to_sequence(decision.code_probabilities),
        candidate_translations_m=list(map(to_vector, decision.code_effects[:, TRANSLATION])),
    )
    message.header.frame_id = g1.TORSO_FRAME
    return message


def to_sequence_message(sequence: PrimitiveSequence) -> msg.PrimitiveSequence:
    return msg.PrimitiveSequence(
        decoder=sequence.decoder,
        side=sequence.side,
        start=to_pose(sequence.start_in_torso),
        start_aperture_m=float(sequence.start_in_torso.aperture_m[0]),
        primitives=[msg.Primitive(**vars(primitive)) for primitive in sequence.primitives],
    )


def from_sequence_message(message: Any) -> PrimitiveSequence:
    require_choice("side", message.side, g1.SIDES)
    if len(message.primitives) > MAX_PRIMITIVES:
        raise InputError(f"a recording has at most {MAX_PRIMITIVES} primitives")
    start = from_pose(message.start, message.start_aperture_m)
    finite_array("the recording's start", start.position_m, (3,))
    if np.isinf(message.start_aperture_m):
        raise InputError("the recording's first aperture is infinite")
    primitives = list(map(_from_primitive_message, message.primitives))
    return PrimitiveSequence(message.decoder, message.side, start, primitives)


def _from_primitive_message(message: Any) -> Primitive:
    for name, count in _CODE_COUNTS.items():
        if getattr(message, name) >= count:
            raise InputError(f"a {name} is below {count}, not {getattr(message, name)}")
    return Primitive(
        rotation_latent=finite_array("a rotation latent", message.rotation_latent, (3,)),
        **{name: getattr(message, name) for name in _CODE_COUNTS},
    )
