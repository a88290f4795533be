from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpact_core import g1
from mpact_core.bend import UPRIGHT, Bend
from mpact_core.errors import MpactError
from mpact_core.kinematics import Kinematics
from mpact_core.paths import ArmPath, minimum_jerk
from mpact_core.rotations import matrix_from_quat
from mpact_policy.controller import Controller
from mpact_policy.reference import ReferenceStream

LIMB, TICK = g1.limb_indices("right"), g1.TICK_NS


def standing(model, state):
    reference = ReferenceStream(model.default_pose_rad, model.standing_height_m)
    reference.stand_at(state)
    return reference


def bend(state, by_rad=-1.0, ticks=50):
    return state.joint_rad[LIMB] + np.outer(minimum_jerk(ticks), by_rad * np.eye(14)[3])


def test_a_path_shows_ten_ticks_ahead_and_then_stays(tracker_model, standing_state):
    reference, path = standing(tracker_model, standing_state), bend(standing_state)
    before = reference.window(0)
    reference.follow(ArmPath("right", path), 0)
    assert np.array_equal(reference.window(0), before)
    assert np.allclose(reference.window(5 * TICK)[:, 7:][:, LIMB], path[5:16])
    assert np.allclose(reference.joint_rad(999 * TICK)[LIMB], path[-1])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda state: bend(state) + 0.05, "does not start where"),
        (lambda state: bend(state, ticks=10), "faster than"),
        (lambda state: bend(state, by_rad=1.2), "range"),
        (lambda state: bend(state, by_rad=np.nan), "not finite"),
        (lambda state: bend(state, ticks=4000), "must last"),
    ],
)
def test_an_unsafe_path_changes_nothing(tracker_model, standing_state, spoil, message):
    reference = standing(tracker_model, standing_state)
    with pytest.raises(MpactError, match=message):
        reference.follow(ArmPath("right", spoil(standing_state)), 0)
    assert np.array_equal(reference.window(30 * TICK), reference.window(0))


def test_braking_stops_early_on_the_path_without_a_jump(tracker_model, standing_state):
    reference, path = standing(tracker_model, standing_state), bend(standing_state)
    reference.follow(ArmPath("right", path), 0)
    reference.brake("right", 25 * TICK)
    elbow_rad = [reference.joint_rad(tick * TICK)[LIMB[3]] for tick in range(25, 45)]
    speeds = -np.diff([path[24, 3], *elbow_rad])
    assert (np.diff(speeds) < 1e-9).all() and np.diff(speeds).min() > -0.006
    assert speeds[-1] == 0 and elbow_rad[-1] > path[-1, 3] + 0.2


def test_a_path_that_comes_after_its_join_has_passed_is_refused(tracker_model, standing_state):
    reference, path = standing(tracker_model, standing_state), bend(standing_state)
    reference.follow(ArmPath("right", path), 0)
    back = path[40] + np.outer(minimum_jerk(50), np.eye(14)[3])
    with pytest.raises(MpactError, match="too late"):
        reference.follow(ArmPath("right", back), 40 * TICK, now_ns=70 * TICK)
    assert np.allclose(reference.joint_rad(70 * TICK)[LIMB], path[-1])


def test_a_crouch_keeps_the_feet_flat_and_in_place(tracker_model, standing_state):
    reference, kinematics = standing(tracker_model, standing_state), Kinematics("dex3")
    upright = reference.window(0)[0]
    middle_ns = reference.bend(Bend(1.0, 0.25), 0) // 2 // TICK * TICK
    down = [reference.window(ns)[0] for ns in range(0, middle_ns, TICK)]
    end_ns = reference.bend(UPRIGHT, middle_ns)
    poses = np.array(down + [reference.window(ns)[0] for ns in range(middle_ns, end_ns + 1, TICK)])
    feet_m = []
    for pose in poses:
        kinematics.update(pose[7:])
        foot, turn = kinematics.pelvis_from("left_ankle_roll_link"), matrix_from_quat(pose[3:7])
        feet_m.append(pose[:3] + turn @ foot.translation)
        assert (turn @ foot.rotation)[2, 2] > 0.999
    assert np.ptp(feet_m, axis=0).max() < 0.006 and poses[:, 2].min() < upright[2] - 0.06
    assert np.abs(np.diff(poses, axis=0)).max() < 0.04 and np.allclose(poses[-1], upright)


@given(st.floats(-3, 3))
def test_the_targets_do_not_depend_on_where_the_robot_faces(tracker_model, standing_state, yaw):
    quat_wxyz = np.array([np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)])
    elsewhere = replace(
        standing_state, pelvis_quat_wxyz=quat_wxyz, pelvis_position_m=np.array([yaw, 2, 0.757])
    )
    here, there = (
        Controller(tracker_model).step(s, in_control=True) for s in (standing_state, elsewhere)
    )
    assert there.target_rad == pytest.approx(here.target_rad, abs=1e-4)
