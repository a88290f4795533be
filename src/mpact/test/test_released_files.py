"""What users stored with release 0.1.0 still opens and runs.

That release's own code wrote every file in `released_0_1_0`. The tracker, the library and the
language planner are cut down to be small; the other bundles are as it shipped them.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import mpact
from mpact_core import g1
from mpact_core.bundle import Bundle
from mpact_data.episodes import Episode
from mpact_data.hands.formats import open_dataset
from mpact_planner.context import TaskRequest
from mpact_planner.decoder import Decoder
from mpact_planner.transcription import transcribe
from mpact_policy.controller import Controller
from mpact_policy.model import TrackerModel

STORED = Path(__file__).with_name("released_0_1_0")


def simulate(scene, **bundles):
    return mpact.simulate(scene=scene, **{name: str(STORED / at) for name, at in bundles.items()})


def test_an_episode_opens_whole():
    episode = Episode.load(STORED / "episodes/touch_000000.npz")
    assert (episode.instruction, episode.side) == ("reach out and touch blue", "right")
    assert episode.image_frames == [37, 52, 67, 82, 143, 179] and len(episode.imitate) == 180
    assert episode.measured.position_m[-1] == pytest.approx([0.30252, -0.07141, 0.17900], abs=1e-5)
    assert episode.image(179).shape == (224, 400, 3)


def test_a_users_skill_walks():
    with simulate("flat", own_skills="skills") as robot:
        assert robot.play("stroll", seconds=6).success
        assert robot.state().position_m[0] > 1.2  # 0.4 m/s, after its lead-in


def test_a_library_and_a_language_planner_run_on_the_shipped_encoder():
    with simulate("flat", library="library", language="language") as robot:
        for start in (
            lambda: robot.play("wave_left", seconds=2, wait=False),
            lambda: robot.do([{"do": "skill", "name": "wave_left", "seconds": 2}], wait=False),
        ):
            result = start()
            robot.sleep(1.8)
            assert robot.hand("left").position_m[2] > 0.25 and robot.wait(result).success
            robot.sleep(3)


def test_a_tracker_answers(standing_state):
    model = TrackerModel(STORED / "tracker")  # its policy gives little but the default pose
    model.require_body("29dof")
    target_rad = Controller(model).step(standing_state, in_control=True).target_rad
    assert target_rad[g1.BODY] == pytest.approx(model.default_pose_rad, abs=0.01)


@pytest.mark.parametrize("decoder", [{}, {"decoder": "decoder"}], ids=["shipped", "its_own"])
def test_a_pixel_predictor_touches_its_block(decoder):
    with simulate("tabletop", predictor="predictor", **decoder) as robot:
        result = robot.do("touch the red block")
        assert result.success and robot.backend.stack.referee.touched == {"red"}, result.reason


def test_a_state_predictor_moves_the_hand():
    with simulate("tabletop", state_predictor="state_predictor") as robot:
        before_m = robot.hand("right").position_m
        assert robot.do(TaskRequest(state_only=True)).primitives > 0
        assert np.linalg.norm(robot.hand("right").position_m - before_m) > 0.05


def test_a_vocabulary_tokenizes_an_episode_for_its_decoder():
    recording, decoder = open_dataset(STORED / "episodes").read(0), Decoder(STORED / "decoder")
    tokens = transcribe(recording, None, Bundle.load(STORED / "primitives", "primitives"), decoder)
    *_, end = tokens.poses_in_torso(decoder)
    assert end.position_m == pytest.approx([0.303, -0.071, 0.179], abs=0.03)


def test_a_recording_replays_and_is_reported(run_mpact, tmp_path):
    log = STORED / "recording.mcap"
    replayed = run_mpact("replay", log, "--predictor", STORED / "predictor", "--json")
    report = json.loads(replayed.stdout)
    assert (report["ticks"], report["decisions"], report["decisions_that_differ"]) == (89, 3, 0)
    assert json.loads(run_mpact("report", log, "--json", cwd=tmp_path).stdout)["faults"] == []
