import json
from dataclasses import replace

import numpy as np
import pytest

from mpact_core.errors import BundleError, InputError
from mpact_core.hand import FeltHand
from mpact_planner.decoder import Decoder
from mpact_planner.predictor import Observation, Predictor
from mpact_planner.settings import SHIPPED_MODELS, PlannerSettings
from mpact_training.demonstrations.episodes import Episode
from mpact_training.hands.sources import open_source
from mpact_training.primitives.context import Context
from mpact_training.primitives.prediction import train_predictor
from mpact_training.primitives.vocabulary import Vocabulary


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

    paper = Predictor.named_in(PlannerSettings(predictor=str(predictor), decoder=str(decoder)))
    hand = FeltHand(paper.start_in_torso, 0.0)
    decision = paper.decide(Observation(hand, "touch", np.zeros(512), np.zeros(512)))
    best = decision.candidates[0]
    assert not best.primitive.translation_residual_code
    assert best.effect == pytest.approx(decision.code_effects[best.primitive.translation_code])
    with pytest.raises(BundleError, match="trained together"):
        Predictor.named_in(PlannerSettings(predictor=str(predictor)))


@pytest.mark.parametrize(
    "blocks", [("image", "text", "state"), ("image",), ("text",), ("text", "state")]
)
def test_a_predictor_reads_its_context_and_nothing_else(demos, clip, tmp_path, monkeypatch, blocks):
    monkeypatch.setattr("mpact_training.primitives.prediction.other_instructions", lambda _: ["no"])
    monkeypatch.setattr("mpact_training.primitives.views._MAX_COPIES", 4)
    bundles = Vocabulary(SHIPPED_MODELS / "primitives"), Decoder(SHIPPED_MODELS / "decoder")
    context = Context(*(name in blocks for name in ("image", "text", "state")))
    options = {"context": context, "pose_weight": 1.0, "steps": 5, "seed": 0}
    train_predictor([open_source(demos)], *bundles, clip, tmp_path, **options)

    predictor = Predictor.named_in(PlannerSettings(predictor=str(tmp_path)))
    hand, rng = FeltHand(predictor.start_in_torso, 0.0), np.random.default_rng(0)
    plain = Observation(hand, "touch", np.zeros(512), np.zeros((49, 768)))
    changed = {
        "image": replace(plain, image_features=rng.normal(size=(49, 768))),
        "text": replace(plain, text_features=rng.normal(size=512)),
        "state": replace(plain, hand=FeltHand(hand.measured.after(np.full(7, 0.05)), 0.0)),
    }
    before = predictor.decide(plain).code_probabilities
    after = {name: predictor.decide(seen).code_probabilities for name, seen in changed.items()}
    assert tuple(name for name in after if not np.array_equal(after[name], before)) == blocks


def test_a_damaged_episode_is_named(demos, tmp_path):
    original = min(demos.glob("touch*"))
    episode = Episode.load(original)
    assert episode.image(max(episode.pngs)).shape == (224, 400, 3)
    (damaged := tmp_path / "cut.npz").write_bytes(original.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cut\.npz is not a readable episode"):
        Episode.load(damaged)
