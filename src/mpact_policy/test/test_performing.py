"""Skills, steering and driving on the simulated robot, behind the supervisor."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from mpact import Robot
from mpact_core import g1
from mpact_core.errors import BundleError, InputError
from mpact_core.hand import HandGoal, HandState
from mpact_core.motion import MotionClip
from mpact_eval.skills import chaining, steering
from mpact_eval.skills.catalogue import write_catalogue
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.choreography import Choreography, Cue
from mpact_policy.skills.clips import OwnSkills
from mpact_policy.skills.foreign import ForeignPolicy
from mpact_sim_bridge.backend import InProcessBackend
from mpact_sim_bridge.in_process import InProcessStack
from mpact_training.library import controls
from mpact_training.library.generated import Gait

SHOULDER = g1.BODY_JOINTS.index("right_shoulder_pitch_joint")
ECHO_POSE_RAD = 0.001 * np.arange(29)  # each joint its own, with the arms clear of the body
ECHO_POSE_RAD[[16, 23]] = 0.3, -0.3


def test_the_library_is_large_and_its_loops_have_no_seam(stage):
    assert len(stage.library.loops) >= 28
    for loop in stage.library.loops.values():
        steps = np.linalg.norm(np.diff(loop.skills, axis=0, append=loop.skills[:1]), axis=1)
        assert steps[-1] <= 1.2 * steps[:-1].max() + 0.01, loop.name


def test_random_switches_neither_fall_nor_set_off_a_guard(stage):
    assert chaining.random_switches(stage, 40, seed=7) == {
        "switches": 40,
        "switch_falls": 0,
        "switch_faults": [],
    }


def test_a_mix_of_gaits_has_the_speed_between_and_ends_standing(stage):
    run = stage.perform([Cue(skill="walk_forward", mix="jog_forward")], 5)
    assert run.between(2, 5).mean_velocity()[0] == pytest.approx(1.15, abs=0.2)
    assert stage.watch(4).between(3, 4).mean_velocity() == pytest.approx([0, 0, 0], abs=0.02)
    assert stage.stack.arbiter.player.blender.source is None and stage.stack.supervisor.faults == []


@pytest.mark.parametrize("base", controls.BASES)
def test_an_arm_control_raises_the_shoulder_and_little_else(stage, base):
    plain, raised = (
        steering.steered(stage, base, amounts) for amounts in ({}, {"right_arm_up": 1})
    )
    change_rad = raised.mean_joint_rad() - plain.mean_joint_rad()
    assert (
        raised.is_clean
        and change_rad[SHOULDER] < -0.85
        and np.abs(np.delete(change_rad, SHOULDER)).max() < 0.15
    )


def test_a_solved_control_makes_the_change_that_was_asked_for(stage):
    walk, (change, _) = stage.library.loops["walk_forward"], controls.NAMED["crouch"]
    offset = controls.solve_control(stage.model, [walk], change)
    assert controls.predicted_change(stage.model, walk.skills, offset) == pytest.approx(
        change, abs=0.06
    )


def test_the_catalogue_has_a_row_and_a_picture_for_each_direction(stage, tmp_path):
    directions = steering.try_directions(stage, 2)
    assert all(direction.correlation > 0.7 for direction in directions)
    assert (
        write_catalogue(directions, tmp_path).read_text().count(".jpg")
        == len(list(tmp_path.glob("*.jpg")))
        == 2
    )


@pytest.mark.parametrize("velocity", [(1.5, 0, 0), (-0.5, 0.3, 0), (0.6, 0, -1), (9, 0, 0)])
def test_a_velocity_is_followed_within_its_limits_and_silence_stops_it(stage, velocity):
    run = stage.drive(np.array(velocity, float), 7)
    errors = np.abs(run.between(4, 7).mean_velocity() - np.minimum(velocity, 1.5))
    assert run.is_clean and (errors < [0.1, 0.1, 0.15]).all()
    assert stage.watch(4).between(3, 4).mean_velocity() == pytest.approx([0, 0, 0], abs=0.02)


def test_a_hand_target_is_reached_and_kept_while_walking(stage):
    stack, target = (
        stage.stack,
        HandState(np.array([0.25, -0.2, 0.25]), np.eye(3), np.array([np.nan])),
    )
    stage.drive(velocity := np.array([0.5, 0, 0]), 2)
    stack.start_move(HandGoal("right", target))
    run = stage.watch(4, lambda: stack.arbiter.teleoperate("a script", velocity))
    assert run.is_clean and run.mean_velocity()[0] == pytest.approx(0.5, abs=0.1)
    assert (
        np.linalg.norm(
            stack.kinematics.hand_in_torso(stack.state.joint_rad, "right").position_m
            - target.position_m
        )
        < 0.03
    )


def test_near_a_table_it_only_backs_away_and_stops_short_on_its_return(stage):
    stack = InProcessStack({"scene": "tabletop"})
    robot, outcomes = Robot(InProcessBackend(stack)), []
    for skill, seconds in (("boxing", 1), ("walk_backward", 5), ("walk_forward", 8)):
        outcomes.append(robot.play(skill, seconds=seconds).reason.partition(";")[0])
        robot.sleep(2)
    assert outcomes == ["the table is too near", "finished", "the table is too near"]
    assert -1.2 < stack.world.robot_qpos[0] < -0.2 and not (
        stack.referee.touched or stack.supervisor.faults
    )


def walking_clip():
    gait = Gait((0.5, 0, 0))
    return MotionClip("stroll", "", gait.qpos()[: gait.period_ticks + 1])


def use(stage, **settings):
    stage.stack.tracker_settings = TrackerSettings(**settings)
    stage.stack.reset(0)
    stage.stack.tracker_settings = TrackerSettings()
    return stage.stack


def test_a_users_own_loop_walks_on_and_is_never_overwritten(stage, tmp_path):
    OwnSkills(tmp_path).add("stroll", walking_clip(), loops=True)
    with pytest.raises(InputError, match="already"):
        OwnSkills(tmp_path).add("stroll", walking_clip(), loops=False)
    use(stage, own_skills=str(tmp_path)).start_playing(Choreography([Cue(skill="stroll")], 8))
    run = stage.watch(8)
    assert run.is_clean and run.between(3, 8).mean_velocity() == pytest.approx(
        [0.5, 0, 0], abs=0.08
    )


def test_a_bad_choreography_is_refused_before_it_begins(stage):
    lying = MotionClip("nap", "", walking_clip().qpos * np.where(np.arange(36) == 2, 0.2, 1))
    for choreography, message in (
        (Choreography([Cue(0, "march"), Cue(5, "moonwalk")]), "unknown skill 'moonwalk'"),
        (Choreography([Cue(0, "march"), Cue(5, steer={"tail": 1})]), "unknown control 'tail'"),
        (Choreography([Cue(0, "nap")], clips={"nap": lying}), "lies down"),
    ):
        with pytest.raises(InputError, match=message):
            use(stage).start_playing(choreography)
        assert stage.watch(0.2).mean_velocity() == pytest.approx([0, 0, 0], abs=0.02)


def export_echo_policy(path, names, **changes):
    """Its action is its joint_pos observation, so its target shows the order and the scale."""
    weights = np.vstack([np.zeros((6, 29)), np.eye(29)]).astype(np.float32)
    ports = [
        helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, s])
        for n, s in (("obs", 35), ("actions", 29))
    ]
    node = helper.make_node("MatMul", ["obs", "weights"], ["actions"])
    graph = helper.make_graph(
        [node], "echo", ports[:1], ports[1:], [numpy_helper.from_array(weights, "weights")]
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    metadata = {
        "joint_names": names,
        "joint_stiffness": [10 + g1.BODY_JOINTS.index(name) for name in names],
        "joint_damping": [1] * 29,
        "default_joint_pos": [ECHO_POSE_RAD[g1.BODY_JOINTS.index(name)] for name in names],
        "action_scale": [0.5],
        "observation_names": ["base_ang_vel", "command", "joint_pos"],
    } | changes
    helper.set_model_props(
        model, {key: ",".join(map(str, values)) for key, values in metadata.items()}
    )
    onnx.save(model, path)
    return path


def test_another_projects_policy_is_mapped_by_name_with_its_own_gains(
    stage, standing_state, tmp_path
):
    path = export_echo_policy(
        tmp_path / "echo.onnx", list(np.random.default_rng(0).permutation(g1.BODY_JOINTS))
    )
    policy = ForeignPolicy(path)
    policy.start(standing_state)
    halfway_rad = (ECHO_POSE_RAD + standing_state.joint_rad[g1.BODY]) / 2
    assert policy.target_rad(standing_state, np.zeros(3)) == pytest.approx(halfway_rad, abs=1e-6)

    use(stage, policy=str(path)).start_playing(Choreography([Cue(skill="policy")]))
    stiffness = []
    stage.watch(
        1.8, lambda: stiffness.append((-stage.stack.world.model.actuator_biasprm[:29, 1]).tolist())
    )
    assert stiffness[0] == stage.model.kp_nm_rad[:29].tolist() and list(range(10, 39)) in stiffness


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"observation_names": ["height_scan"]}, "unknown observation 'height_scan'"),
        ({"observation_names": ["joint_pos"]}, "make 29 numbers, but it takes 35"),
        ({"joint_stiffness": [9000]}, "gains are outside"),
        ({"joint_names": g1.BODY_JOINTS[:12]}, "joint names do not match"),
    ],
)
def test_a_policy_that_cannot_be_run_is_refused(tmp_path, changes, message):
    with pytest.raises(BundleError, match=message):
        ForeignPolicy(export_echo_policy(tmp_path / "echo.onnx", g1.BODY_JOINTS, **changes))
