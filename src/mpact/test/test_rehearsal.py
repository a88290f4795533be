"""Users' motion on the path that they call: it plays, perhaps repaired, or the robot stays put."""

import json
import shlex
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pytest

import mpact
from mpact.choreographies import ClipChoice, choreography_for, choreography_of_clip
from mpact.clip_draft import ClipDraft
from mpact_bringup.cli import main
from mpact_core import g1
from mpact_core.errors import InputError, SetupError
from mpact_core.motion import JOINTS, MotionClip
from mpact_data.motions import load_clips, write_corpus
from mpact_training.commands.train import tracker as train_tracker

STAND = np.array([0, 0, 0.78, 1, 0, 0, 0, *[-0.2, 0, 0, 0.42, -0.22, 0] * 2, *[0.0] * 17])
STAND[JOINTS][g1.ARMS] = np.concatenate(list(g1.HANGING_ARM_RAD.values()))


def standing(seconds, name="pose"):
    return MotionClip(name, "", np.tile(STAND, (round(50 * seconds) + 1, 1)))


@pytest.fixture(scope="module")
def robot():
    with mpact.simulate(scene="flat") as robot:
        yield robot


def is_unharmed(robot):
    return not (robot.backend.stack.referee.fell or robot.state().faults)


def test_the_chosen_part_of_a_clip_with_its_hands_in_its_hips_is_mended_and_plays(robot, tmp_path):
    clip = standing(5)
    clip.qpos[:, JOINTS][:, g1.ARMS] = [0, 0, 0, 1.5, 0, 0, 0] * 2
    clip.qpos[175, JOINTS][g1.ARM["left"]][4] = 1.5  # a glitch of the wrist
    write_corpus(path := tmp_path / "two.npz", [standing(1, "other"), clip])
    with pytest.raises(InputError, match=r"--only: other \(1.0 s\), pose \(5.0 s\)"):
        robot.play(path)
    result = robot.play(path, only="pose", start_s=3, end_s=4)
    assert result.success and result.at_full_speed and is_unharmed(robot)
    report = "\n".join(result.changes)
    assert "pose, 3.00 to 4.00 s: moved the arms clear" in report
    assert "pose, at 3.50 s: smoothed a jerk" in report


def test_motion_that_no_easing_saves_is_refused_unplayed_with_a_tuning_command(robot):
    clip = standing(2, "shiver")
    clip.qpos[:, JOINTS][:, g1.ARM["left"]][:, 3] += 0.22 * np.sin(np.arange(len(clip)) * 1.5)
    before_s = robot.state().time_s
    result = robot.play(choreography_of_clip("shiver", clip, 30))
    assert result.refused and not result.success and robot.state().time_s == before_s
    assert " s of shiver" in result.reason and "oscillation" in result.reason
    assert 30 < float(result.reason.split(" s of ")[0].split()[-1]) < 32
    command = shlex.split(result.reason.partition("with: ")[2].partition(" ; ")[0])
    assert command[:3] == ["mpact", "train", "tracker"]
    assert load_clips([Path(command[3])])[0].duration_s >= 2
    train_tracker.add_arguments(parser := ArgumentParser())
    assert parser.parse_args(command[3:]).focus


def test_a_failure_slows_only_the_stretch_before_it_and_says_so():
    clip = standing(10)
    clip.qpos[:, JOINTS][:, g1.WAIST.start] = np.linspace(0, 0.5, len(clip))  # a clock
    draft = ClipDraft(clip, 20, "dex3")
    assert draft.ease(1.2 + 6, "it falls") and draft.is_eased
    pace = np.diff(draft.clip.qpos[:, JOINTS][:, g1.WAIST.start]) / 0.001
    assert pace[:100] == pytest.approx(1) and pace[-100:] == pytest.approx(1)
    assert pace[210:320] == pytest.approx(0.85)
    (change,) = [change for change in draft.changes() if "slowed" in change.what]
    assert change.what == "slowed to 85%, since at 26.0 s it falls"
    assert 22 < change.from_s < 23.5 and 26.5 < change.to_s < 28


def test_seconds_end_a_choreography_and_trim_a_clip(tmp_path):
    (dance := tmp_path / "a.yaml").write_text("cues: [{skill: march}, {at: 010, skill: bow}]")
    choreography = choreography_for(str(dance), 4, ClipChoice())
    assert (choreography.seconds, len(choreography.cues)) == (4, 1)
    write_corpus(path := tmp_path / "a.npz", [standing(9)])
    (clip,) = choreography_for(str(path), 2, ClipChoice(start_s=1)).clips.values()
    assert clip.duration_s == pytest.approx(2)


def test_without_a_simulator_only_library_skills_play(robot, monkeypatch):
    monkeypatch.setattr("mpact.rehearsal.entry_points", lambda **_: [])
    bare = mpact.Robot(robot.backend)
    with pytest.raises(SetupError, match="install the package mpact_sim_bridge"):
        bare.play(choreography_of_clip("pose", standing(1), 0))
    assert bare.play("stand", seconds=0.1).success


@pytest.mark.parametrize(
    ("name", "fps"),
    [
        ("outside/output_high5.csv", 30),
        ("outside/sub3_largebox_003_mj.npz", None),
        ("motions/samples/kimodo_wave.csv", 30),
    ],
)
def test_real_clips_play(robot, real_data, name, fps):
    result = robot.play(real_data(f"data/{name}"), fps=fps)
    assert result.success and is_unharmed(robot)
    assert result.at_full_speed or "largebox" in name  # that one may be slowed


def test_a_real_clip_with_spikes_is_added(real_data, capsys):
    path = real_data("data/motions/samples/g1_moves_B_BowKarate.csv")
    assert main(["skill", "bow_karate", "--add", str(path), "--fps", "60", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    Path(report["file"]).unlink()
    assert any("smoothed a jerk" in change for change in report["changes"])


def test_a_real_walking_policy_follows_velocities(real_data):
    with mpact.simulate(
        scene="flat", policy=str(real_data("data/outside/rl_lab_velocity"))
    ) as robot:
        result = robot.play("policy", seconds=600, wait=False)
        robot.sleep(2)
        robot.drive(0.5, seconds=4)
        assert not result.is_over and is_unharmed(robot)
        assert robot.backend.stack.world.robot_qpos[0] == pytest.approx(2, abs=0.6)


def test_a_dance_on_the_edges_of_the_soles_is_not_taken_for_a_slope():
    with mpact.simulate(scene="flat") as robot:
        result = robot.play("dance_disco", seconds=8)
        assert result.success and not robot.state().faults, result.reason
