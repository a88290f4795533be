import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpact_core import g1
from mpact_core.description import joint_limits
from mpact_core.errors import InputError, UnreachableError
from mpact_core.hand import HandGoal, HandState
from mpact_core.kinematics import Kinematics
from mpact_core.table import TABLETOP_TABLE_M
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings
from mpact_ik.solver import ArmSolver
from mpact_sim_bridge.world import World

SETTINGS = IkSettings(table_m=TABLETOP_TABLE_M)
KINEMATICS = Kinematics("dex3")
SOLVERS = {side: ArmSolver(KINEMATICS, side) for side in g1.SIDES}


@pytest.fixture(scope="module")
def planner():
    return ArmPlanner(SETTINGS)


def goal(side, position_m, frame=g1.ODOM_FRAME, aperture_m=np.nan, **options):
    return HandGoal(
        side, HandState(np.array(position_m), np.eye(3), np.array([aperture_m])), frame, **options
    )


def joints_at(state, side, limb_rad):
    joint_rad = state.joint_rad.copy()
    joint_rad[g1.limb_indices(side)] = limb_rad
    return joint_rad


@given(st.integers(0, 2**32 - 1), st.sampled_from(g1.SIDES))
def test_a_reachable_pose_is_solved_inside_the_limits(seed, side):
    solver = SOLVERS[side]
    target = solver.wrist(
        0.9 * np.random.default_rng(seed).uniform(solver.lower_rad, solver.upper_rad)
    )
    arm_rad = next(solver.solutions(target, np.zeros(7)))
    assert (solver.lower_rad <= arm_rad).all() and (arm_rad <= solver.upper_rad).all()
    joint_rad = np.zeros(len(g1.JOINTS))
    joint_rad[g1.ARM[side]] = arm_rad
    wrist = KINEMATICS.hand_in_torso(joint_rad, side)
    assert np.allclose(wrist.position_m, target.translation, atol=2e-4)
    assert np.allclose(wrist.rotation, target.rotation, atol=2e-3)


@pytest.mark.parametrize("side", g1.SIDES)
def test_an_arm_goes_from_under_the_table_to_above_it_smoothly_and_clear(
    planner, standing_state, side
):
    position_m = [0.25, 0.25 if side == "left" else -0.25, 0.95]
    path = planner.plan(
        goal(side, position_m, aperture_m=0.06), standing_state, standing_state.joint_rad
    ).joint_rad
    speed = np.diff(path[:, :7], axis=0) / g1.TICK_S
    assert np.abs(speed).max() <= SETTINGS.joint_speed_rad_s and np.abs(speed[[0, -1]]).max() < 0.05
    assert np.abs(np.diff(speed, axis=0)).max() / g1.TICK_S <= SETTINGS.joint_acceleration_rad_s2
    limb, limits = g1.limb_indices(side), joint_limits()
    assert (limits.lower_rad[limb] <= path).all() and (path <= limits.upper_rad[limb]).all()

    world = World("tabletop", "dex3")  # an independent judge of collisions and of the pose
    for limb_rad in path:
        world.place_robot(
            np.concatenate([world.robot_qpos[:7], joints_at(standing_state, side, limb_rad)])
        )
        names = {
            world.model.body(body).name
            for body in world.model.geom_bodyid[world.data.contact.geom].ravel()
        }
        assert not any(part in name for name in names for part in ("hand", "wrist", "elbow"))
    assert world.data.body(g1.WRIST_FRAME[side]).xpos == pytest.approx(position_m, abs=1e-3)
    final = KINEMATICS.hand_in_torso(joints_at(standing_state, side, path[-1]), side)
    assert final.aperture_m[0] == pytest.approx(0.06, abs=1e-3)


def test_a_free_relative_move_is_straight_and_takes_its_time(planner, standing_state):
    move = goal("right", [-0.02, -0.06, 0.08], g1.TORSO_FRAME, relative=True, duration_s=2)
    path = planner.plan(move, standing_state, standing_state.joint_rad)
    wrists_m = np.array(
        [SOLVERS["right"].wrist(limb_rad[:7]).translation for limb_rad in path.joint_rad]
    )
    shift_m = move.hand.position_m
    assert path.duration_ns == 2e9 and wrists_m[-1] - wrists_m[0] == pytest.approx(
        shift_m, abs=2e-4
    )
    assert np.linalg.norm(
        np.cross(wrists_m - wrists_m[0], shift_m), axis=1
    ).max() < 0.002 * np.linalg.norm(shift_m)


@pytest.mark.parametrize(
    ("target", "error", "message"),
    [
        (goal("right", [1.0, 0, 1]), UnreachableError, "m from the right shoulder"),
        (goal("right", [0.24, -0.2, 0.8]), UnreachableError, "would hit the table"),
        (goal("right", [0.08, 0.0, 0.95]), UnreachableError, "out of reach"),
        (goal("right", [0.2, np.nan, 1]), InputError, "not finite"),
        (goal("middle", [0.2, 0, 1]), InputError, "unknown side"),
        (
            goal("left", [0.2, 0, 1], "map"),
            InputError,
            "unknown frame 'map'; the choices are: odom",
        ),
        (goal("left", [0.2, 0, 1], duration_s=-1), InputError, "duration_s"),
    ],
)
def test_a_refusal_says_why(planner, standing_state, target, error, message):
    with pytest.raises(error, match=message):
        planner.plan(target, standing_state, standing_state.joint_rad)


def test_a_five_joint_arm_holds_the_position_without_its_missing_joints(standing_state):
    planner = ArmPlanner(IkSettings(hands="none", body="23dof"))
    target = goal("left", [0.25, 0.2, 0.2], g1.TORSO_FRAME)
    path = planner.plan(target, standing_state, standing_state.joint_rad).joint_rad
    assert np.abs(path[:, 5:7]).max() < 2e-4
    assert SOLVERS["left"].wrist(path[-1, :7]).translation == pytest.approx(
        [0.25, 0.2, 0.2], abs=2e-4
    )
