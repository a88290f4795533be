"""From a recording of any hand to the tokens that make this robot's hand do the same.

It needs no torch.
"""

import numpy as np

from mpact_core import g1
from mpact_core.bundle import Bundle
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_data.hands.recording import HandRecording
from mpact_data.hands.segmentation import segment
from mpact_data.hands.segments import FACTORS, Segments
from mpact_planner.decoder import Decoder
from mpact_planner.primitive import Primitive
from mpact_planner.sequence import MAX_PRIMITIVES, PrimitiveSequence


def transcribe(
    recording: HandRecording, side: g1.Side | None, vocabulary: Bundle, decoder: Decoder
) -> PrimitiveSequence:
    """Each segment is taken from where the tokens before it lead, so their errors do not add up."""
    decoder.bundle.require("primitives", vocabulary.id)
    side = side or recording.busiest_side
    track = recording.track(side)
    spans = segment(track, vocabulary.graph("segmenter"))
    if not 0 < len(spans) <= MAX_PRIMITIVES:
        raise InputError(
            f"the {side} hand of {recording.name} makes {len(spans)} movements, "
            f"and from 1 to {MAX_PRIMITIVES} can be performed"
        )
    tokenizer = vocabulary.graph("tokenizer")
    hand, primitives = track[spans[0][0]], []
    start_in_torso = decoder.embodiment.robot_state(hand, side)
    for first, last in spans:
        piece = Segments.of([_begun_at(hand, track[first : last + 1])])
        translation, aperture, latent = tokenizer(**{name: piece.part(name) for name in FACTORS})
        token = Primitive(int(translation[0]), int(aperture[0]), latent[0].astype(np.float64))
        primitives.append(decoder.refined(hand.vector(), token, hand.effect_to(track[last])))
        hand = hand.after(decoder.effect(hand.vector(), primitives[-1]))
    return PrimitiveSequence(decoder.bundle.id, side, start_in_torso, primitives)


def _begun_at(hand: HandState, piece: HandState) -> HandState:
    """The piece, bent to begin at `hand` and still end where it did."""
    return piece.after(np.linspace(piece[0].effect_to(hand), 0, len(piece)))
