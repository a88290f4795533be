import numpy as np
import pytest

from mpact_core import g1
from mpact_core.errors import UnreachableError
from mpact_core.hand import HandGoal, HandState
from mpact_core.kinematics import Kinematics
from mpact_core.paths import ArmPath
from mpact_core.rotations import matrix_from_rotvec
from mpact_core.scene import Scene, SeenObject, Surface
from mpact_ik.collision import Surroundings
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings

SETTINGS = IkSettings()
KINEMATICS = Kinematics("dex3")
RIGHT = g1.limb_indices("right")
PALM_DOWN = matrix_from_rotvec(np.array([0, 0.44, 0])) @ matrix_from_rotvec(np.array([-1.57, 0, 0]))
PARTS = ("right_thumb_tip", "right_index_tip", "right_hand_palm_link", "right_wrist_roll_link")


@pytest.fixture(scope="module")
def planner():
    return ArmPlanner(SETTINGS)


def table(height_m):
    return Surface(height_m, np.array([[0.18, -0.8], [0.9, -0.8], [0.9, 0.8], [0.18, 0.8]]))


def box_points(low_m, high_m):
    return np.random.default_rng(0).uniform(low_m, high_m, (2000, 3))


def goal(*position_m):
    return HandGoal("right", HandState(np.array(position_m), PALM_DOWN, np.array([0.08])), "odom")


def with_right(state, limb_rad):
    joint_rad = state.joint_rad.copy()
    joint_rad[RIGHT] = limb_rad
    return joint_rad


def swept_m(state, path, parts=PARTS):
    """(ticks, parts, 3) in odom, by forward kinematics alone."""
    odom_from_torso = KINEMATICS.torso_from_odom(state).inverse()
    rows = []
    for limb_rad in path.joint_rad:
        KINEMATICS.update(with_right(state, limb_rad))
        rows.append([(odom_from_torso * KINEMATICS.torso_from(p)).translation for p in parts])
    return np.array(rows)


def enters(points_m, low_m, high_m):
    return ((points_m > low_m) & (points_m < high_m)).all(axis=-1).any()


def raised(planner, state, *position_m):
    return with_right(state, planner.plan(goal(*position_m), state, state.joint_rad).joint_rad[-1])


def assert_within_limits(path_rad):
    speed = np.diff(path_rad[:, :7], axis=0) / g1.TICK_S
    assert np.abs(speed).max() <= SETTINGS.joint_speed_rad_s
    assert np.abs(np.diff(speed, axis=0)).max() / g1.TICK_S <= SETTINGS.joint_acceleration_rad_s2


@pytest.mark.parametrize("height_m", [0.65, 0.75, 0.86])
def test_a_hanging_arm_comes_up_past_a_seen_tables_edge(planner, standing_state, height_m):
    state, scene = standing_state, Scene(surfaces=[table(height_m)])
    path = planner.plan(goal(0.17, -0.3, height_m + 0.22), state, state.joint_rad, scene)
    assert not enters(swept_m(state, path), [0.18, -0.8, height_m - 0.1], [0.9, 0.8, height_m])
    assert_within_limits(path.joint_rad)
    assert path.duration_ns < 2.5e9


@pytest.mark.parametrize("seen_as", ["object", "obstacle"])
def test_the_hand_goes_round_what_was_seen(planner, standing_state, seen_as):
    low_m, high_m = np.array([0.27, -0.24, 0.8]), np.array([0.42, -0.2, 0.95])
    points_m = box_points(low_m, high_m)
    scene = Scene(obstacles_m=points_m)
    if seen_as == "object":
        scene = Scene(objects=[SeenObject(1, points_m, 0.8, (0, 0, 1, 1))])
    start_rad, across = raised(planner, standing_state, 0.22, -0.36, 1.0), goal(0.22, -0.08, 1.0)
    blind, seeing = (planner.plan(across, standing_state, start_rad, s) for s in (None, scene))
    assert enters(swept_m(standing_state, blind), low_m, high_m)
    assert not enters(swept_m(standing_state, seeing), low_m, high_m)


def test_only_the_object_at_the_fingertips_may_be_touched(planner, standing_state):
    can = SeenObject(
        1, box_points([0.26, -0.25, 0.8], [0.36, -0.15, 0.9]), 0.8, (0, 0, 1, 1), "can"
    )
    start_rad, scene = raised(planner, standing_state, 0.22, -0.2, 1.1), Scene(objects=[can])
    path = planner.plan(goal(0.22, -0.2, 0.99), standing_state, start_rad, scene)
    assert enters(swept_m(standing_state, path), [0.26, -0.25, 0.8], [0.36, -0.15, 0.9])
    wall = SeenObject(2, box_points([0.19, -0.3, 0.8], [0.21, -0.1, 1.0]), 0.8, (0, 0, 1, 1), "box")
    with pytest.raises(UnreachableError, match="would hit the box"):
        planner.plan(goal(0.22, -0.2, 0.99), standing_state, start_rad, Scene(objects=[can, wall]))


def test_what_the_hand_holds_is_kept_clear_too(planner, standing_state):
    start_rad = raised(planner, standing_state, 0.22, -0.2, 1.1)
    low_rad = raised(planner, standing_state, 0.22, -0.2, 0.98)[RIGHT]
    scene, rod_m = Scene(surfaces=[table(0.8)]), box_points([0.12, 0.07, -0.01], [0.14, 0.2, 0.01])
    for held_m, is_clear in ((None, True), (rod_m, False)):
        limb = planner.limb(
            "right", standing_state, start_rad, Surroundings(scene, frozenset(), held_m)
        )
        assert limb.obstacles.is_clear(low_rad) == is_clear


def test_a_path_through_several_poses_does_not_stop_at_them(planner, standing_state):
    start_rad = raised(planner, standing_state, 0.2, -0.35, 1.0)
    corners_m = [(0.2, -0.25, 1.08), (0.22, -0.12, 1.08), (0.22, -0.12, 0.98)]
    path = planner.plan_through([goal(*c) for c in corners_m], standing_state, start_rad)
    wrist_m = swept_m(standing_state, path, [g1.WRIST_FRAME["right"]])[:, 0]
    misses_m = np.linalg.norm(wrist_m[:, None] - corners_m, axis=2).min(axis=0)
    assert misses_m.max() < 0.03 and misses_m[-1] < 1e-3
    assert np.linalg.norm(np.diff(wrist_m, axis=0), axis=1)[8:-8].min() / g1.TICK_S > 0.05
    assert_within_limits(path.joint_rad)


def test_a_new_path_takes_over_from_a_moving_arm(planner, standing_state):
    start_rad = raised(planner, standing_state, 0.2, -0.38, 1.0)
    first_rad = planner.plan(goal(0.22, -0.05, 1.0), standing_state, start_rad).joint_rad
    now = len(first_rad) // 3
    left_over, now_rad = (
        ArmPath("right", first_rad[now:]),
        with_right(standing_state, first_rad[now]),
    )
    second = planner.plan_through([goal(0.2, -0.3, 1.12)], standing_state, now_rad, None, left_over)
    assert_within_limits(np.concatenate([first_rad[:now], second.joint_rad]))
    end_m = swept_m(standing_state, second, [g1.WRIST_FRAME["right"]])[-1, 0]
    assert end_m == pytest.approx([0.2, -0.3, 1.12], abs=1e-3)
