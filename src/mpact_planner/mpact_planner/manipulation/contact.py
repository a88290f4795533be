"""Where a hand acts on the world, and the search for such a place that the arm can reach."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike, NDArray

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import UnreachableError
from mpact_core.hand import HandState
from mpact_core.rotations import matrix_from_rotvec
from mpact_ik.limb import BlockedError, Limb
from mpact_ik.solver import for_side

UP = np.array([0.0, 0.0, 1.0])
OPEN_M, CLOSED_M = 0.13, -0.045  # the ends of the pinch's aperture

_FULL_REACH_M, _EASY_REACH_M = 0.358, 0.32  # from the shoulder to where the wrist bends
_WRIST_LINK_M = 0.046
_EASY_TURN_IN_RAD = 0.4  # a wrist turns inward more readily, since the elbow then swings out
_ELBOW_OUT_M = 0.11  # from under the shoulder, as the forearm reaches over a table
_OPTIONS_TRIED = 160
# Postures of the left arm from which IK finds most poses over a table: elbow out, and elbow down.
_OVER_A_TABLE_RAD = np.array(
    [[-0.5, 0.7, -0.2, 0.6, 0.9, -0.2, -0.3], [-0.4, 0.3, -0.1, 0.5, 0.0, 0.0, 0.0]]
)


@dataclass(frozen=True)
class Contact:
    """A wrist pose at which the hand grips, lets go or touches, over any leading dimensions.

    The pose's aperture is the one that the fingers open to.
    """

    hand: HandState
    before_m: Floats  # from there to where the straight approach begins
    after_m: Floats  # from there to where the straight departure ends

    def __getitem__(self, index: Any) -> "Contact":
        return Contact(self.hand[index], self.before_m[index], self.after_m[index])

    @property
    def before(self) -> HandState:
        """The pose where the approach begins."""
        return shifted(self.hand, self.before_m)

    @property
    def after(self) -> HandState:
        """The pose where the departure ends."""
        return shifted(self.hand, self.after_m)

    def further(self, by_m: float) -> "Contact":
        """The contact further along its approach, which begins where it did."""
        back_m = by_m * self.before_m / lengths(self.before_m)
        return Contact(shifted(self.hand, -back_m), self.before_m + back_m, self.after_m + back_m)

    def in_frame(self, new_from_old: pin.SE3) -> "Contact":
        """The same contact in another frame."""
        turn = new_from_old.rotation.T
        return Contact(in_frame(self.hand, new_from_old), self.before_m @ turn, self.after_m @ turn)


@dataclass(frozen=True)
class Options:
    """Contacts in odom that would do, and what speaks against each. A cost of 1 is slight."""

    contacts: Contact
    costs: Floats

    def __getitem__(self, index: Any) -> "Options":
        return Options(self.contacts[index], self.costs[index])

    def __add__(self, other: "Options") -> "Options":
        ours, theirs = self.contacts, other.contacts
        hand = HandState.from_vector(np.concatenate([ours.hand.vector(), theirs.hand.vector()]))
        before_m = np.concatenate([ours.before_m, theirs.before_m])
        after_m = np.concatenate([ours.after_m, theirs.after_m])
        return Options(Contact(hand, before_m, after_m), np.append(self.costs, other.costs))


@dataclass(frozen=True)
class Approach:
    """A contact in odom, and clear poses of the limb at it and before it."""

    contact: Contact
    before_rad: Floats
    contact_rad: Floats


@dataclass(frozen=True)
class Stance:
    """Where one arm's shoulder is. Headings are angles about odom's vertical."""

    side: g1.Side
    torso_from_odom: pin.SE3
    shoulder_m: Floats

    @classmethod
    def of(cls, limb: Limb, torso_from_odom: pin.SE3) -> "Stance":
        """The stance of a limb whose torso stands so."""
        in_torso_m = limb.solver.upper_arm_root_m
        return cls(limb.side, torso_from_odom, torso_from_odom.actInv(in_torso_m))

    @property
    def inward(self) -> int:
        """The sign of a turn, or of a step to the left, that goes towards the other arm."""
        return 1 if self.side == "right" else -1

    def reach_m(self, hands: HandState) -> Floats:
        """How far the arm has to stretch for these wrist poses."""
        return lengths(hands.position_m - _WRIST_LINK_M * hands.rotation[..., 0] - self.shoulder_m)

    def easy_heading_rad(self, point_m: Floats) -> Floats:
        """The middle of the headings that the hand can have at these points."""
        left = self.torso_from_odom.rotation[1]
        way_m = point_m - (self.shoulder_m - self.inward * _ELBOW_OUT_M * left)
        heading_rad: Floats = np.arctan2(way_m[..., 1], way_m[..., 0])
        return heading_rad + self.inward * _EASY_TURN_IN_RAD

    def tilted_outward(self, point_m: Floats, tilt_rad: Floats) -> Floats:
        """Turns that swing what points down at `point_m` away from the shoulder."""
        axis = np.cross(point_m - self.shoulder_m, UP)
        return matrix_from_rotvec(axis / lengths(axis)[..., None] * tilt_rad[..., None])


def reachable(
    options: Options, limb: Limb, stance: Stance, other_aperture_m: float, what: str = "it"
) -> Approach:
    """The option of least cost that the arm can approach, or an error that says why none is.

    The hand has to be clear both as it opens and at `other_aperture_m`.
    """
    contacts = options.contacts
    reach_m = np.maximum(stance.reach_m(contacts.hand), stance.reach_m(contacts.before))
    costs = options.costs + (reach_m - _EASY_REACH_M).clip(0) / 0.01
    contacts, costs = contacts[reach_m < _FULL_REACH_M], costs[reach_m < _FULL_REACH_M]
    blocked = None
    for _ in range(min(len(costs), _OPTIONS_TRIED)):
        best = int(costs.argmin())
        try:
            return _approach(contacts[best], limb, stance, other_aperture_m)
        except UnreachableError as refusal:
            is_blocked = isinstance(refusal, BlockedError)
            blocked = blocked or (refusal if is_blocked else None)
            # What is much like it will mostly fail too, so other kinds go first.
            costs = costs + likeness(contacts.hand, contacts.hand[best]) * (1 if is_blocked else 4)
            costs[best] = np.inf
    raise blocked or UnreachableError(f"{what} is out of the {limb.side} hand's reach")


def likeness(hands: HandState, other: HandState) -> Floats:
    """From 1 for the same wrist pose down to 0, which is nearly reached at 5 cm or 25 degrees."""
    apart = lengths(hands.position_m - other.position_m) / 0.03
    turned = lengths((hands.rotation - other.rotation).reshape(-1, 9)) / 0.35
    alike: Floats = np.exp(-(apart**2) - turned**2)
    return alike


def postures_over_a_table(side: g1.Side) -> Floats:
    """Poses of the limb to start IK from."""
    return np.pad(for_side(_OVER_A_TABLE_RAD, side), ((0, 0), (0, 7)))


def shifted(hand: HandState, by_m: Floats) -> HandState:
    """The same hand somewhere else."""
    return replace(hand, position_m=hand.position_m + by_m)


def with_aperture(hand: HandState, aperture_m: float) -> HandState:
    """The same wrist pose with the fingers at another aperture."""
    return replace(hand, aperture_m=np.array([aperture_m]))


def in_frame(hand: HandState, new_from_old: pin.SE3) -> HandState:
    """The same hand in another frame."""
    turn = new_from_old.rotation
    position_m = hand.position_m @ turn.T + new_from_old.translation
    return HandState(position_m, turn @ hand.rotation, hand.aperture_m)


def about_vertical(heading_rad: Floats) -> Floats:
    """Rotation matrices that turn to the left by these angles."""
    return matrix_from_rotvec(heading_rad[..., None] * UP)


def lengths(vectors: Floats) -> Floats:
    """Along the last axis."""
    length: Floats = np.linalg.norm(vectors, axis=-1)
    return length


def combinations(*choices: ArrayLike) -> list[NDArray[Any]]:
    """A column for each list of choices, whose rows hold every combination."""
    return [grid.ravel() for grid in np.meshgrid(*choices, indexing="ij")]


def _approach(contact: Contact, limb: Limb, stance: Stance, other_aperture_m: float) -> Approach:
    in_torso = contact.in_frame(stance.torso_from_odom)
    contact_rad = limb.pose_for(in_torso.hand, postures_over_a_table(limb.side))
    limb.pose_for(with_aperture(in_torso.hand, other_aperture_m), [contact_rad])
    before_rad = limb.pose_for(in_torso.before, [contact_rad])
    after_rad = limb.pose_for(in_torso.after, [contact_rad])
    if not all(limb.is_direct(contact_rad, end_rad) for end_rad in (before_rad, after_rad)):
        raise BlockedError("something stands in the way of the hand")
    return Approach(contact, before_rad, contact_rad)
