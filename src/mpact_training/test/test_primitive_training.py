import json

import numpy as np
import pytest

from mpact_core.errors import BundleError, InputError
from mpact_planner.predictor import Observation, Predictor
from mpact_planner.settings import PlannerSettings
from mpact_training.demonstrations.episodes import Episode


@pytest.fixture(scope="module")
def report(run_mpact):
    def run(*arguments):
        finished = run_mpact(*arguments, "--json")
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    return run


@pytest.fixture(scope="module")
def demos(tmp_path_factory, report):
    folder = tmp_path_factory.mktemp("demos")
    assert report("data", "record", folder, "--task", "play", "--episodes", 12)["recorded"] == 12
    assert report("data", "record", folder, "--episodes", 6)["recorded"] == 6
    return folder


def test_the_three_trainers_lead_from_recordings_to_a_predictor(demos, report, tmp_path):
    vocabulary, decoder, predictor = (
        tmp_path / name for name in ("primitives", "decoder", "predictor")
    )
    scores = report("train", "primitives", demos, "--out", vocabulary, "--steps", 300)["held_out"][
        0
    ]
    assert scores["translation_ratio"] < 0.9
    report("train", "decoder", demos, "--primitives", vocabulary, "--out", decoder, "--steps", 200)
    bundles = "--primitives", vocabulary, "--decoder", decoder
    report(
        "train", "predictor", demos, *bundles, "--out", predictor, "--steps", 20, "--form", "paper"
    )

    paper = Predictor(PlannerSettings(predictor=str(predictor), decoder=str(decoder)))
    decision = paper.decide(Observation(np.zeros(512), np.zeros(512), paper.start_in_torso))
    assert not decision.primitive.translation_residual_code
    assert decision.effect == pytest.approx(
        decision.candidate_effects[decision.primitive.translation_code]
    )
    with pytest.raises(BundleError, match="trained together"):
        Predictor(PlannerSettings(predictor=str(predictor)))


def test_a_damaged_episode_is_named(demos, tmp_path):
    original = min(demos.glob("touch*"))
    episode = Episode.load(original)
    assert episode.image(max(episode.pngs)).shape == (224, 400, 3)
    (damaged := tmp_path / "cut.npz").write_bytes(original.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cut\.npz is not a readable episode"):
        Episode.load(damaged)
