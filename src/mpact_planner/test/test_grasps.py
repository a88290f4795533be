"""Grasps and releases for shapes that are made up, so that the right answers are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpact_core import g1
from mpact_core.errors import UnreachableError
from mpact_core.hand import HandState
from mpact_core.scene import Hollow, Scene, SeenObject, Surface
from mpact_ik.collision import Surroundings
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings
from mpact_planner.decoder import Decoder
from mpact_planner.manipulation.contact import Contact, Stance, reachable
from mpact_planner.manipulation.grasps import grasps, palm_down
from mpact_planner.manipulation.placements import Destination, Held, placements
from mpact_planner.manipulation.predictor import VERBS, GeometryPredictor, PredictorInput
from mpact_planner.settings import SHIPPED_MODELS

TABLE_M = 0.8
TABLE = Surface(TABLE_M, np.array([[0.2, -0.6], [0.9, -0.6], [0.9, 0.6], [0.2, 0.6]]))
PLANNER = ArmPlanner(IkSettings())
PREDICTOR = GeometryPredictor(
    SHIPPED_MODELS / "geometry_predictor", Decoder(SHIPPED_MODELS / "decoder")
)


def box(size_m, at_m=(0.33, -0.15), yaw_rad=0.0, number=1):
    points_m = np.random.default_rng(0).uniform([-0.5, -0.5, 0], [0.5, 0.5, 1], (3000, 3))
    points_m[:1000, 2] = 1
    cos, sin = np.cos(yaw_rad), np.sin(yaw_rad)
    points_m = (points_m * size_m) @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return SeenObject(number, points_m + np.append(at_m, TABLE_M), TABLE_M, (0, 0, 1, 1), "box")


def grasp(state, seen, side="right", others=()):
    """The chosen approach, and where its thumb and its two fingers end, by forward kinematics."""
    scene = Scene(surfaces=[TABLE], objects=[seen, *others])
    limb = PLANNER.limb(side, state, state.joint_rad, Surroundings(scene, frozenset({seen.id})))
    stance = Stance.of(limb, PLANNER.kinematics.torso_from_odom(state))
    approach = reachable(grasps(seen, stance), limb, stance, 0.06)
    joint_rad = state.joint_rad.copy()
    joint_rad[g1.limb_indices(side)] = approach.contact_rad
    PLANNER.kinematics.update(joint_rad)
    thumb, index = (
        stance.torso_from_odom.actInv(PLANNER.kinematics.torso_from(f"{side}_{name}_tip"))
        for name in ("thumb", "index")
    )
    finger_to_finger = approach.contact.hand.rotation[:, 2]
    return approach, stance, thumb.translation, index.translation - 0.0285 * finger_to_finger


@pytest.mark.parametrize("side", g1.SIDES)
@pytest.mark.parametrize("yaw_deg", [0, 45, 90])
def test_the_pinch_closes_across_the_narrow_side(standing_state, side, yaw_deg):
    mirror = 1 if side == "right" else -1
    at_m, yaw_rad = (0.33, -0.15 * mirror), np.radians(yaw_deg) * -mirror
    *_, thumb_m, fingers_m = grasp(standing_state, box((0.09, 0.04, 0.05), at_m, yaw_rad), side)
    closing = (fingers_m - thumb_m) / np.linalg.norm(fingers_m - thumb_m)
    assert abs(closing @ [-np.sin(yaw_rad), np.cos(yaw_rad), 0]) > 0.95
    assert (thumb_m + fingers_m)[:2] / 2 == pytest.approx(at_m, abs=0.006)
    assert TABLE_M < thumb_m[2] < TABLE_M + 0.025


def test_a_tall_thing_is_taken_from_the_side(standing_state):
    approach, _, thumb_m, _ = grasp(standing_state, box((0.05, 0.05, 0.2)))
    assert approach.contact.hand.rotation[2, 2] > 0.95 and 0.06 < thumb_m[2] - TABLE_M < 0.13


def test_the_fingers_keep_off_a_close_neighbour(standing_state):
    cube, neighbour = box((0.05,) * 3), box((0.05, 0.2, 0.06), (0.39, -0.15), number=2)
    *_, thumb_m, fingers_m = grasp(standing_state, cube, others=[neighbour])
    assert max(thumb_m[0], fingers_m[0]) < 0.35 and abs((fingers_m - thumb_m)[1]) > 0.06


@pytest.mark.parametrize(
    ("seen", "reason"),
    [
        (box((0.15, 0.14, 0.05)), "too wide: 14 cm"),
        (box((0.06, 0.04, 0.006)), "too flat: 6 mm"),
        (box((0.05,) * 3, (0.62, -0.15)), "out of the right hand's reach"),
    ],
)
def test_what_cannot_be_gripped_is_refused_with_the_reason(standing_state, seen, reason):
    with pytest.raises(UnreachableError, match=reason):
        grasp(standing_state, seen)


@pytest.mark.parametrize(
    ("opening_m", "reason"), [(None, "no opening"), (0.04, "too wide for the opening")]
)
def test_a_thing_goes_only_into_what_can_take_it(standing_state, opening_m, reason):
    cube, jar = box((0.06,) * 3), box((0.05, 0.05, 0.08), (0.33, 0.0), number=2)
    if opening_m:
        outline_m = opening_m / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) + (0.33, 0)
        jar = SeenObject(2, jar.points_m, TABLE_M, jar.box_px, hollow=Hollow(outline_m, 0.8, 0.88))
    approach, stance, *_ = grasp(standing_state, cube)
    held = Held.gripped("cube", cube, approach.contact.hand, "right")
    with pytest.raises(UnreachableError, match=reason):
        placements(held, Destination("in", "jar", jar), Scene(), stance, cube.centre_m)


@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1), st.sampled_from(g1.SIDES))
def test_the_primitives_come_down_on_the_contact_and_only_then_close(seed, side):
    rng, mirror = np.random.default_rng(seed), [1, 1 if side == "right" else -1, 1]
    start_m, end_m = rng.uniform([0.1, -0.3, 0.05], [0.28, -0.05, 0.2], (2, 3)) * mirror
    up_m = np.array([0, 0, 0.08])
    contact = Contact(HandState(end_m, palm_down(side), np.array([0.1])), up_m, up_m)
    hand = HandState(start_m + 1.5 * up_m, palm_down(side), np.array([0.09]))
    for _ in range(12):
        situation = PredictorInput(np.array(VERBS.index("pick")), np.array(False), hand, contact)
        decision = PREDICTOR.decide(situation, side).decision
        if decision.done:
            break
        hand = hand.after(decision.candidates[0].effect)
        is_there = np.linalg.norm(hand.position_m - end_m) < 0.015
        assert is_there or hand.aperture_m[0] > 0.07
    assert decision.done and is_there and hand.aperture_m[0] < -0.025
