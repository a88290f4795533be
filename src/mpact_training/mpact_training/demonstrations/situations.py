"""Demonstrations for the geometry predictor: made-up situations, and what a script does in each.

The predictor reads only geometry, so nothing is rendered and no physics runs. The hand is put
wherever it may find itself, on course or off, so that the way back is demonstrated too.
"""

from typing import NamedTuple

import numpy as np

from mpact_core.arrays import Flags, Floats, Ints
from mpact_core.hand import HandState
from mpact_core.rotations import matrix_from_rotvec, rotvec_from_matrix
from mpact_planner.manipulation.contact import (
    CLOSED_M,
    OPEN_M,
    UP,
    Contact,
    about_vertical,
    lengths,
)
from mpact_planner.manipulation.grasps import POINTING_M, approach_axis, palm_down
from mpact_planner.manipulation.predictor import VERBS, PredictorInput

BEFORE, AT, AFTER = range(3)  # the contact: the order of the predictor's ways
TO_OPEN, TO_CLOSE = range(2)  # and of its grips

_WRISTS_M = (0.0, -0.45, -0.08), (0.4, 0.15, 0.42)  # the right arm's reach, in the torso's frame
_ON_COURSE_M, _ON_COURSE_RAD = 0.016, 0.14
_ARRIVED_M, _DEPARTED_M, _FINGERS_THERE_M = 0.013, 0.016, 0.014


class Demonstrated(NamedTuple):
    """What the script does in each situation."""

    way: Ints
    grip: Ints
    done: Flags
    wants_look: Flags


def random_situations(count: int, rng: np.random.Generator) -> PredictorInput:
    """Situations of a right hand, at every stage of each verb."""
    verb, has_acted = rng.integers(len(VERBS), size=count), rng.random(count) < 0.25
    contact = _random_contacts(verb, rng)

    def one_of(*choices: Floats) -> Floats:
        return np.stack(choices)[rng.integers(len(choices), size=count), np.arange(count)]

    def scattered(least: float, most: float) -> Floats:
        sizes = np.exp(rng.uniform(np.log(least), np.log(most), (count, 1)))
        return sizes * rng.normal(size=(count, 3))

    line_m = np.where(has_acted[:, None], contact.after_m, contact.before_m)
    on_course_m = one_of(0 * line_m, line_m, rng.random((count, 1)) * line_m)
    near_m = contact.hand.position_m + on_course_m + scattered(0.001, 0.03)
    is_far = rng.random((count, 1)) < 0.3
    position_m = np.where(is_far, rng.uniform(*_WRISTS_M, (count, 3)), near_m)
    turn_rad = np.where(is_far, scattered(0.03, 0.9), scattered(0.003, 0.12))
    rotation = contact.hand.rotation @ matrix_from_rotvec(turn_rad)
    anyhow_m = rng.uniform(CLOSED_M, OPEN_M, (count, 1))
    aperture_m = one_of(contact.hand.aperture_m, np.full((count, 1), CLOSED_M), anyhow_m)
    aperture_m = (aperture_m + rng.normal(0, 0.008, (count, 1))).clip(CLOSED_M, OPEN_M)
    return PredictorInput(verb, has_acted, HandState(position_m, rotation, aperture_m), contact)


def demonstrate(situation: PredictorInput) -> Demonstrated:
    """Come to before the contact, close in along the line, act, and depart."""
    hand, contact, has_acted = situation.hand, situation.contact, situation.has_acted
    picks, places = (situation.verb == VERBS.index(verb) for verb in ("pick", "place"))
    turn_rad = lengths(rotvec_from_matrix(hand.rotation.transpose(0, 2, 1) @ contact.hand.rotation))
    from_open_m = (hand.aperture_m - contact.hand.aperture_m)[:, 0]
    is_closed = hand.aperture_m[:, 0] < CLOSED_M + _FINGERS_THERE_M

    is_on_course = (situation.off_the_approach_m < _ON_COURSE_M) & (turn_rad < _ON_COURSE_RAD)
    has_arrived = is_on_course & (lengths(hand.position_m - contact.hand.position_m) < _ARRIVED_M)
    is_shaped = places | (np.abs(from_open_m) < _FINGERS_THERE_M)
    closes_in = has_arrived | (is_on_course & is_shaped)
    way = np.select([has_acted, closes_in], [AFTER, AT], BEFORE)

    is_acting = has_acted | has_arrived
    grip = np.where((picks & is_acting) | (places & ~is_acting), TO_CLOSE, TO_OPEN)
    has_finished = np.select(
        [picks, places], [is_closed, from_open_m > -_FINGERS_THERE_M / 2], True
    )
    has_departed = lengths(hand.position_m - contact.after.position_m) < _DEPARTED_M
    done = np.where(has_acted, has_departed, has_arrived & has_finished)
    return Demonstrated(way, grip, done, closes_in & ~has_acted)


def _random_contacts(verb: Ints, rng: np.random.Generator) -> Contact:
    count = len(verb)
    is_from_above = rng.random(count) < 0.8
    untilted = np.where(is_from_above[:, None, None], palm_down("right"), np.eye(3))
    level = about_vertical(rng.uniform(-1.6, 2.4, count)) @ untilted
    rotation = matrix_from_rotvec(rng.normal(0, 0.25, (count, 3))) @ level
    aperture_m = np.where(
        verb == VERBS.index("touch"), POINTING_M, rng.uniform(0.02, OPEN_M, count)
    )
    hand = HandState(rng.uniform(*_WRISTS_M, (count, 3)), rotation, aperture_m[:, None])
    # A hand that grips from the side comes in level and lifts; to let go, it does the reverse.
    backward = np.where(is_from_above[:, None], UP, -approach_axis(level, "right"))
    places = (verb == VERBS.index("place"))[:, None]
    before_m, after_m = (
        (direction + rng.normal(0, 0.1, (count, 3))) * rng.uniform(0.04, 0.15, (count, 1))
        for direction in (np.where(places, UP, backward), np.where(places, backward, UP))
    )
    return Contact(hand, before_m, after_m)
