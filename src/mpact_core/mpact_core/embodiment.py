"""The map between a robot's hand and the convention that humans and robots share.

That convention is a right hand, at human size, in a level frame at the head: x forward, y left,
z up. Left hands are mirrored into it.
"""

from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.hand import HandState

_MIRROR = np.array([1.0, -1.0, 1.0])
_MIRROR_EFFECT = np.concatenate([_MIRROR, -_MIRROR, [1.0]])  # a rotation vector is axial


def as_right_hand(hand: HandState, side: g1.Side) -> HandState:
    """A left hand mirrored into a right one; a right hand as it is."""
    if side == "right":
        return hand
    rotation = hand.rotation * np.outer(_MIRROR, _MIRROR)
    return HandState(hand.position_m * _MIRROR, rotation, hand.aperture_m)


@dataclass(frozen=True)
class Embodiment:
    """The robot's wrist already has the shared axes, so only origin and sizes differ."""

    head_in_torso_m: tuple[float, float, float]
    arm_scale: float  # robot length per human length
    aperture_offset_m: float  # the robot's aperture that counts as closed
    aperture_scale: float  # robot aperture per human aperture

    def shared_state(self, hand_in_torso: HandState, side: g1.Side) -> HandState:
        """This robot's hand in the shared convention."""
        hand = HandState(
            (hand_in_torso.position_m - self.head_in_torso_m) / self.arm_scale,
            hand_in_torso.rotation,
            (hand_in_torso.aperture_m - self.aperture_offset_m) / self.aperture_scale,
        )
        return as_right_hand(hand, side)

    def robot_state(self, shared: HandState, side: g1.Side) -> HandState:
        """The inverse of `shared_state`."""
        hand = as_right_hand(shared, side)
        return HandState(
            hand.position_m * self.arm_scale + self.head_in_torso_m,
            hand.rotation,
            hand.aperture_m * self.aperture_scale + self.aperture_offset_m,
        )

    def robot_effect(self, shared_effect: Floats, side: g1.Side) -> Floats:
        """An effect in the shared convention as this robot's, in the torso's axes."""
        effect: Floats = shared_effect * np.repeat(
            [self.arm_scale, 1.0, self.aperture_scale], [3, 3, 1]
        )
        return effect if side == "right" else effect * _MIRROR_EFFECT


# The head camera's height and reach, the paper's arm scale, and the pinch's range onto 0 to 11 cm.
G1_WITH_DEX3 = Embodiment((0.0576, 0.0, 0.4299), 0.561, -0.045, 1.6)
