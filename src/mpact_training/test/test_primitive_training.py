import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from mpact_core.errors import BundleError, InputError
from mpact_core.hand import FeltHand
from mpact_data.episodes import Episode
from mpact_data.hands.formats import open_dataset
from mpact_planner.decoder import Decoder
from mpact_planner.manipulation.predictor import GeometryPredictor
from mpact_planner.predictor import Observation, Predictor
from mpact_planner.settings import SHIPPED_MODELS, PlannerSettings
from mpact_training.demonstrations.record import record
from mpact_training.primitives.context import Context
from mpact_training.primitives.geometry_prediction import train_geometry_predictor
from mpact_training.primitives.locator import CameraView
from mpact_training.primitives.prediction import train_predictor
from mpact_training.primitives.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def demos(tmp_path_factory, run_mpact, tracker_model):
    folder = tmp_path_factory.mktemp("demos")
    finished = run_mpact("data", "record", folder, "--episodes", 3, "--json")
    assert json.loads(finished.stdout)["recorded"] == 3, finished.stderr
    for task in ("play", "place", "decline"):
        assert record(folder, task, range(1), tracker_model).recorded == 1
    assert record(folder, "place", range(1), tracker_model).already_there == 1
    return folder


@pytest.fixture
def trained(demos, clip, tmp_path, monkeypatch):
    monkeypatch.setattr("mpact_training.primitives.prediction.other_instructions", lambda _: ["no"])
    monkeypatch.setattr("mpact_training.primitives.views._MAX_COPIES", 4)

    def train(context):
        bundles = Vocabulary(SHIPPED_MODELS / "primitives"), Decoder(SHIPPED_MODELS / "decoder")
        options = {"context": context, "pose_weight": 1.0, "steps": 5, "seed": 0}
        train_predictor([open_dataset(demos)], *bundles, clip, tmp_path, **options)
        return Predictor.named_in(PlannerSettings(predictor=str(tmp_path)))

    return train


def test_the_papers_form_has_no_residual_and_belongs_to_its_decoder(trained):
    paper = trained(Context(paper_form=True))
    hand = FeltHand(paper.start_in_torso, 0.0)
    decision = paper.decide(Observation(hand, "touch", np.zeros(512), np.zeros(512)))
    best = decision.candidates[0]
    assert not best.primitive.translation_residual_code
    assert best.effect == pytest.approx(decision.code_effects[best.primitive.translation_code])
    paper.decoder.bundle = replace(paper.decoder.bundle, id="another")
    with pytest.raises(BundleError, match="trained together"):
        Predictor(paper.bundle.folder, paper.decoder, PlannerSettings())


@pytest.mark.parametrize(
    "blocks", [("image", "text", "state"), ("image",), ("text",), ("text", "state")]
)
def test_a_predictor_reads_its_context_and_nothing_else(trained, blocks):
    predictor = trained(Context(*(name in blocks for name in ("image", "text", "state"))))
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


def test_the_camera_comes_from_the_episode(demos):
    episode = Episode.load(min(demos.glob("touch*")))
    stock, stored = CameraView.of(replace(episode, camera=None)), CameraView.of(episode)
    assert np.allclose(stored.rays, stock.rays, atol=0.005) and stored.is_like(stock)
    wide_lens = replace(episode.camera.intrinsics, fx=episode.camera.intrinsics.fx / 2)
    wide = CameraView.of(replace(episode, camera=replace(episode.camera, intrinsics=wide_lens)))
    assert np.allclose(wide.rays[0], 2 * stored.rays[0]) and not wide.is_like(stock)


def test_one_real_episode_does_not_make_a_predictor_real(demos, clip, tmp_path):
    mixed = shutil.copytree(demos, tmp_path / "mixed")
    replace(Episode.load(path := min(mixed.glob("touch*"))), domain="real").save(path)
    bundles = Vocabulary(SHIPPED_MODELS / "primitives"), Decoder(SHIPPED_MODELS / "decoder")
    options = {"context": Context(False, False), "pose_weight": 1.0, "steps": 2, "seed": 0}
    train_predictor([open_dataset(mixed)], *bundles, clip, tmp_path / "out", **options)
    with pytest.raises(BundleError, match="may not move a real robot"):
        Predictor.named_in(PlannerSettings(predictor=str(tmp_path / "out"), real_robot=True))


def test_the_geometry_predictor_learns_without_data(tmp_path):
    decoder = Decoder(SHIPPED_MODELS / "decoder")
    report = train_geometry_predictor(decoder, tmp_path, steps=300, seed=0)
    assert report["held_out"]["aim_accuracy"] > 0.85
    assert GeometryPredictor(tmp_path, decoder).bundle["decoder"] == decoder.bundle.id


def test_a_damaged_episode_is_named(demos, tmp_path):
    original = min(demos.glob("touch*"))
    episode = Episode.load(original)
    assert episode.image(max(episode.pngs)).shape == (360, 640, 3)
    (damaged := tmp_path / "cut.npz").write_bytes(original.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cut\.npz is not a readable episode"):
        Episode.load(damaged)
