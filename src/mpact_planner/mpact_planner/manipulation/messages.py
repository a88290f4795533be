"""A hand step's decision as a ROS message, and back."""

from typing import Any

import numpy as np
from mpact_msgs import msg

from mpact_core import g1
from mpact_core.errors import require_choice
from mpact_core.hand import TRANSLATION
from mpact_node.messages import from_pose, from_xyz, to_pose, to_time, to_vector
from mpact_planner.context import AnnouncedDecision
from mpact_planner.manipulation.contact import Contact
from mpact_planner.manipulation.predictor import VERBS, PredictorInput


def to_hand_step_message(
    situation: PredictorInput, announced: AnnouncedDecision
) -> msg.HandStepDecision:
    """What the predictor read, and which of its candidates was chosen."""
    hand, contact = situation.hand, situation.contact
    message = msg.HandStepDecision(
        side=announced.side,
        verb=VERBS[int(situation.verb)],
        has_acted=bool(situation.has_acted),
        hand=to_pose(hand),
        hand_aperture_m=float(hand.aperture_m[0]),
        contact=to_pose(contact.hand),
        contact_aperture_m=float(contact.hand.aperture_m[0]),
        before_m=to_vector(contact.before_m),
        after_m=to_vector(contact.after_m),
        primitive=msg.Primitive(**vars(announced.chosen.primitive)),
        translation_m=to_vector(announced.chosen.effect[TRANSLATION]),
    )
    message.header.frame_id, message.header.stamp = g1.TORSO_FRAME, to_time(announced.stamp_ns)
    return message


def from_hand_step_message(message: Any) -> PredictorInput:
    """What the predictor read."""
    require_choice("verb", message.verb, VERBS)
    contact = Contact(
        from_pose(message.contact, message.contact_aperture_m),
        from_xyz(message.before_m),
        from_xyz(message.after_m),
    )
    hand = from_pose(message.hand, message.hand_aperture_m)
    verb = np.array(VERBS.index(message.verb))
    return PredictorInput(verb, np.array(message.has_acted), hand, contact)
