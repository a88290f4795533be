import json
from dataclasses import replace

import imageio_ffmpeg
import mujoco
import numpy as np
import onnx
import pytest
import yaml
from PIL import Image

from mpact_bringup.cli import main
from mpact_core import g1
from mpact_core.errors import InputError
from mpact_data.motions import write_corpus
from mpact_eval.tracking import robustness
from mpact_eval.tracking.peers import Twist2Policy, WbcPolicy
from mpact_policy.model import TrackerModel
from mpact_sim_bridge.robot import robot_spec
from mpact_training.generated_motion import generate_clips
from mpact_training.validation import bodies, scoring
from mpact_training.validation.model_file import ModelFileWorld
from mpact_training.validation.policies import SkillPolicy
from mpact_training.validation.rollout import Conditions, roll_out


@pytest.fixture(scope="module")
def policy():
    return SkillPolicy(TrackerModel())


@pytest.fixture(scope="module")
def walk():
    (clip,) = generate_clips(0.1, kinds=["walk"])
    return replace(clip, name="walk $1$", qpos=clip.qpos[:200])


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, walk):
    path = tmp_path_factory.mktemp("corpus") / "walk.npz"
    write_corpus(path, [walk, replace(walk, name="brief", qpos=walk.qpos[:20])])
    return path


def levitating(clip):
    qpos = clip.qpos.copy()
    qpos[50:, 2] += 1.0
    return replace(clip, qpos=qpos)


@pytest.mark.parametrize(
    "conditions",
    [Conditions(), Conditions("none", "dex3"), Conditions("legs", delay_ms=10, noise_seed=1)],
)
def test_the_tracker_follows_a_walk_the_same_way_each_time(policy, walk, conditions):
    first, second = (roll_out(policy, walk, conditions) for _ in range(2))
    np.testing.assert_array_equal(first.qpos, second.qpos)
    np.testing.assert_allclose(first.link_error_m[0], 0, atol=1e-5)
    figures = scoring.figures([first])
    assert figures["success_rate"] == 1
    assert figures["mpjpe_local_mm"] < 30


def test_a_failed_clip_lowers_the_rate_and_stays_out_of_the_errors(policy, walk):
    good, bad = scoring.evaluate(policy, [walk, levitating(walk)], Conditions())
    assert "height" in bad.failure
    assert scoring.clip_row(bad)["failed_at_s"] <= 1
    expected = scoring.figures([good]) | {"clips": 2, "success_rate": 0.5}
    assert scoring.figures([good, bad]) == expected
    assert scoring.figures([bad])["mpjpe_global_mm"] is None


def test_a_body_that_the_policy_cannot_hold_does_not_pass(policy, walk, monkeypatch):
    roll_out = scoring.roll_out

    def failing_on_13(policy, clip, conditions):
        too_hard = conditions.body == "29dof_new_wrist"
        return roll_out(policy, levitating(clip) if too_hard else clip, conditions)

    monkeypatch.setattr(scoring, "roll_out", failing_on_13)
    rows = bodies.score_bodies(policy, [replace(walk, qpos=walk.qpos[:80])], Conditions())
    assert bodies.passed_machines(rows) == [5, 11, 15]
    assert rows[0]["mpjpe_local_mm"] != rows[1]["mpjpe_local_mm"]


def write_model_file(path, floor=True, torque_nm=None):
    """A G1 as other projects lay it out: torque motors, a 2 ms step, and no IMU."""
    spec = robot_spec("none")
    for extra in (*spec.actuators, *spec.sensors, *spec.sites):
        spec.delete(extra)
    for name in reversed(g1.BODY_JOINTS):
        limits = {"ctrlrange": [-torque_nm, torque_nm]} if torque_nm else {}
        spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, **limits)
    if floor:
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    spec.option.timestep = 0.002
    spec.compiler.discardvisual = True
    spec.compile()
    path.write_text(spec.to_xml())
    return path


def test_a_model_file_is_scored_with_its_own_motors(policy, walk, tmp_path):
    strong = write_model_file(tmp_path / "strong.xml")
    figures = scoring.figures([roll_out(policy, walk, Conditions("legs", model_file=strong))])
    assert figures["success_rate"] == 1 and figures["mpjpe_global_mm"] < 60
    weak = write_model_file(tmp_path / "weak.xml", torque_nm=3)
    assert roll_out(policy, walk, Conditions(model_file=weak)).failure


def test_a_model_file_that_cannot_be_used_says_why(tmp_path):
    (tmp_path / "empty.xml").write_text("<mujoco/>")
    write_model_file(tmp_path / "robot.xml", floor=False)
    for name, cause in (("empty", "no left_hip"), ("robot", "no floor"), ("absent", "cannot load")):
        with pytest.raises(InputError, match=cause):
            ModelFileWorld(tmp_path / f"{name}.xml")


def test_facing_the_wrong_way_fails(policy, walk):
    qpos = np.tile(walk.qpos[0], (40, 1))
    qpos[3:, 3:7] = np.cos(0.7), 0, 0, np.sin(0.7)
    assert roll_out(policy, replace(walk, qpos=qpos), Conditions()).failure == "pelvis orientation"


def test_a_shift_of_the_whole_robot_is_global_error_only(policy, walk):
    rollout = roll_out(policy, replace(walk, qpos=walk.qpos[:5]), Conditions())
    shifted = replace(rollout, link_error_m=np.tile([0.03, 0.04, 0.0], (5, 14, 1)))
    figures = scoring.figures([shifted])
    assert (figures["mpjpe_local_mm"], figures["mpjpe_global_mm"]) == pytest.approx((0, 50))


def test_the_delay_margin_is_the_last_delay_that_is_borne(policy, walk):
    rollouts = scoring.evaluate(policy, [walk], Conditions())
    margin_ms = robustness.tracking_delay_margin_ms(policy, rollouts, Conditions())
    assert 10 <= margin_ms < robustness.MAX_DELAY_MS
    assert not roll_out(policy, walk, Conditions(delay_ms=margin_ms)).failure
    assert roll_out(policy, walk, Conditions(delay_ms=margin_ms + 5)).failure


def test_the_command_reports_draws_and_films(corpus, tmp_path, capsys):
    plot, video = tmp_path / "errors.png", tmp_path / "ghost.mp4"
    options = ["--start", "2", "--seconds", "0.2", "--odometry", "legs", "--standing", "--json"]
    pictures = ["--plot", str(plot), "--video", str(video)]
    assert main(["eval", "tracking", str(corpus), *options, *pictures]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["clips"], report["success_rate"]) == (1, 1)
    assert report["end_before_start"] == ["brief@2s"]
    assert report["per_clip"][0]["seconds"] == pytest.approx(0.2)
    assert report["odometry_drift"] >= 0
    assert 0 < report["standing_ankle_torque_nm"] < 15
    assert 10 <= report["standing_delay_margin_ms"] < robustness.MAX_DELAY_MS
    assert Image.open(plot).width > 500
    _, *frames = imageio_ffmpeg.read_frames(str(video))
    red, green, _ = np.frombuffer(frames[-1], np.uint8).reshape(-1, 3).T.astype(int)
    assert len(frames) == 6
    assert (green - red > 40).sum() > 500  # the ghost


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--start", "60"], "earlier --start"),
        (["--only", "dance*"], "none of the 2"),
        (["--plot", "a.txt"], ".png"),
        (["--twist2", "absent.onnx"], "absent.onnx"),
    ],
)
def test_a_mistake_gets_one_message(corpus, capsys, options, remedy):
    assert main(["eval", "tracking", str(corpus), *options]) == 2
    assert remedy in capsys.readouterr().err


def echo(path, size, first):
    """A policy whose action is the 29 observations from `first` on."""
    path.write_bytes(
        onnx.parser.parse_model(
            f"""<ir_version: 8, opset_import: ["" : 17]>
            echo (float[1, {size}] obs) => (float[1, 29] action)
            <int64[1] a = {{{first}}}, int64[1] b = {{{first + 29}}}, int64[1] axis = {{1}}>
            {{ action = Slice(obs, a, b, axis) }}"""
        ).SerializeToString()
    )
    return path


def test_wbc_adds_its_scaled_action_to_the_reference(tmp_path, walk):
    path = echo(tmp_path / "policy.onnx", 132, first=10)  # the reference's joints
    with pytest.raises(InputError, match=r"config\.yaml"):
        WbcPolicy(path)
    config = {
        "joint_names": list(g1.BODY_JOINTS),
        "default_joint_pos": [0] * 29,
        "stiffness": [50] * 29,
        "damping": [2] * 29,
        "action": {"scale": [0.1] * 29},
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    rollout = roll_out(WbcPolicy(path), walk, Conditions())
    np.testing.assert_allclose(rollout.target_rad[1:9, :29], 1.1 * walk.qpos[:8, 7:], atol=1e-5)


def test_twist2_sees_its_newest_past_frame_last(tmp_path, walk):
    moving = replace(walk, qpos=walk.qpos[100:])
    path = echo(tmp_path / "policy.onnx", 1432, first=10 * 127 + 6)
    target_rad = roll_out(Twist2Policy(path), moving, Conditions()).target_rad[1:, :29]
    np.testing.assert_allclose(target_rad[1:4] - target_rad[0], moving.qpos[:3, 7:] / 2, atol=1e-5)
    with pytest.raises(InputError, match="1432"):
        Twist2Policy(echo(path, 132, first=0))
