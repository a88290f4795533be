"""Policies whose action is a part of their observation, so that the targets show what they saw."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
import yaml
from onnx import TensorProto, helper, numpy_helper

import mpact
from mpact_core import g1
from mpact_core.errors import BundleError
from mpact_policy.skills.foreign_policy import ForeignPolicy

STILL = np.zeros(3)
SLOTS = np.random.default_rng(0).permutation(29).tolist()
METADATA = {
    "joint_names": ",".join(g1.BODY_JOINTS),
    "joint_stiffness": "40",
    "joint_damping": "2",
    "default_joint_pos": "0",
    "action_scale": "1",
    "observation_names": "base_ang_vel,command,joint_pos",
    "run_path": "local",
}
DEPLOY = {
    "joint_ids_map": SLOTS,
    "step_dt": 0.02,
    "stiffness": list(range(10, 39)),
    "damping": [2.0] * 29,
    "default_joint_pos": [0.1] * 29,
    "commands": {
        "base_velocity": {
            "ranges": {"lin_vel_x": [-0.5, 1], "lin_vel_y": [-0.3, 0.3], "ang_vel_z": [-0.2, 0.2]}
        }
    },
    "actions": {"JointPositionAction": {"scale": [0.5] * 29, "offset": [0.2] * 29, "clip": None}},
    "observations": {
        "velocity_commands": {"params": {"command_name": "base_velocity"}, "scale": [2, 2, 2]},
        "gait_phase": {"params": {"period": 0.08}},
        "joint_pos_rel": {"params": {}, "clip": None, "scale": None, "history_length": 1},
    },
}


def export(path, size, metadata=None):
    """Its 29 actions are the first 29 of its observations."""
    weights = numpy_helper.from_array(np.eye(size, 29, dtype=np.float32), "weights")
    ports = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, width])
        for name, width in (("obs", size), ("actions", 29))
    ]
    node = helper.make_node("MatMul", ["obs", "weights"], ["actions"])
    graph = helper.make_graph([node], "echo", ports[:1], ports[1:], [weights])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, metadata or {})
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path)
    return path


def unitree_folder(folder, **changes):
    export(folder / "exported/policy.onnx", 34)
    (folder / "params").mkdir()
    (folder / "params/deploy.yaml").write_text(yaml.safe_dump(DEPLOY | changes, sort_keys=False))
    return folder


@pytest.mark.parametrize(
    "history",
    [{"observation_terms_history_length": "2,0,0"}, {"observation_history_lengths": "2,1,1"}],
)
def test_observations_are_clipped_then_scaled_with_their_history_oldest_first(
    tmp_path, standing_state, history
):
    terms = {
        "observation_terms_scale": "0.250,1.000;2.000;3.000,1.000",
        "observation_terms_clip": "-4;4,-inf;inf,-inf;inf",
    }
    policy = ForeignPolicy(export(tmp_path / "a.onnx", 38, METADATA | terms | history))
    policy.start(standing_state)
    first, second = (
        policy.target_rad(replace(standing_state, gyro_rad_s=np.array(gyro)), np.full(3, 0.1))
        for gyro in ([1.0, 2, 8], [-8.0, 0, 0])
    )
    assert first[:9] == pytest.approx([0.25, 0.5, 1, 0.25, 0.5, 1, 0.1, 0.2, 0.3])
    assert second[:6] == pytest.approx([0.25, 0.5, 1, -1, 0, 0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"clip_actions": "5"}, "metadata clip_actions is not understood"),
        ({"observation_terms_scale": "1,1"}, "2 entries for 3 observations"),
        ({"observation_terms_scale": "1;2,1,1"}, "scale of base_ang_vel must be one"),
        ({"observation_terms_history_length": "3,0,0"}, "make 41 numbers, but it takes 35"),
        ({"action_scale": "nan"}, "action_scale must be one finite number"),
    ],
)
def test_metadata_that_is_not_understood_is_refused(tmp_path, changes, message):
    with pytest.raises(BundleError, match=message):
        ForeignPolicy(export(tmp_path / "a.onnx", 35, METADATA | changes))


def test_a_deploy_file_gives_order_gains_ranges_and_phase(tmp_path, standing_state):
    policy = ForeignPolicy(unitree_folder(tmp_path))
    assert policy.gains[:29].tolist() == list(range(10, 39))  # it lists these in the SDK's order
    policy.start(standing_state)
    target_rad = policy.target_rad(standing_state, np.array([3.0, 0.1, -1.0]))
    seen = [2, 0.2, -0.4, 1, 0, *(standing_state.joint_rad[SLOTS] - 0.1)][:29]
    assert target_rad[SLOTS] == pytest.approx(0.2 + 0.5 * np.array(seen), abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"step_dt": 0.01}, "step_dt is 0.01"),
        ({"action_delay": 2}, "unknown field `action_delay`"),
        ({"joint_ids_map": list(range(23))}, "each of the G1's 29 joints"),
        ({"observations": {"height_scan": {}}}, "unknown observation 'height_scan'"),
        ({"observations": {"motion_command": {}}}, "play that file with mpact skill"),
    ],
)
def test_a_deploy_file_that_is_not_understood_is_refused(tmp_path, changes, message):
    with pytest.raises(BundleError, match=message):
        ForeignPolicy(unitree_folder(tmp_path, **changes))


def test_a_policy_that_would_drop_the_robot_is_refused_before_it_moves(tmp_path):
    limp = export(tmp_path / "a.onnx", 35, METADATA | {"joint_stiffness": "5"})
    with mpact.simulate(scene="flat", policy=str(limp)) as robot:
        before_s = robot.state().time_s
        result = robot.play("policy")
        assert result.refused and "s, in policy" in result.reason
        assert robot.state().time_s == before_s


def test_a_real_export_with_scales_acts_as_the_one_without(real_data, standing_state):
    moving = replace(standing_state, gyro_rad_s=np.ones(3), joint_rad_s=np.full(43, 2.0))
    targets_rad = []
    for name in ("safe", "scaled"):
        policy = ForeignPolicy(real_data(f"data/outside/spinkick_{name}.onnx"))
        policy.start(moving)
        targets_rad.append(policy.target_rad(moving, STILL))
    assert targets_rad[0] == pytest.approx(targets_rad[1], abs=1e-4)
