import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpact_core.errors import BundleError, InputError
from mpact_core.hand import HandState
from mpact_core.paths import minimum_jerk
from mpact_planner.predictor import Observation, Predictor
from mpact_planner.settings import SHIPPED_MODELS, PlannerSettings
from mpact_training.demonstrations.episodes import Episode
from mpact_training.primitives.epmt import EffectDecoder
from mpact_training.primitives.segmentation import MIN_GAP_FRAMES, boundaries, segment
from mpact_training.primitives.segments import split_segments
from mpact_training.primitives.tracks import load_sources
from mpact_training.primitives.vocabulary import Vocabulary

VOCABULARY = Vocabulary(SHIPPED_MODELS / "primitives")


def track(heights_m):
    position_m = np.outer(heights_m, [0, 0, 1])
    return HandState(
        position_m, np.tile(np.eye(3), (len(position_m), 1, 1)), np.zeros((len(position_m), 1))
    )


@given(st.integers(0, 2**32 - 1))
def test_segments_are_ordered_and_cover_all_motion(seed):
    rng = np.random.default_rng(seed)
    gate = np.repeat(rng.random(12) < 0.6, rng.integers(1, 40, 12))
    segments = boundaries(rng.random(len(gate)) * 0.3, gate)
    frames = np.ravel(segments)
    assert (np.diff(frames) >= 0).all() and (frames >= 0).all() and (frames < len(gate)).all()
    assert {frame for first, last in segments for frame in range(first, last + 1)} >= set(
        np.flatnonzero(gate)
    )
    for (first, last), (following, _) in pairwise(segments):
        assert following != last or last - first >= MIN_GAP_FRAMES


@pytest.mark.parametrize("depth_m", [0.2, 0.02])
def test_a_pause_before_a_reversal_ends_a_segment(depth_m):
    down, rest = -depth_m * minimum_jerk(15), np.zeros(10)
    hand = track(np.concatenate([rest, down, rest - depth_m, down[::-1], rest]))
    moves_m = [
        hand.position_m[last, 2] - hand.position_m[first, 2]
        for first, last in segment(hand, VOCABULARY.segmenter)
    ]
    assert moves_m == pytest.approx([-depth_m, depth_m], rel=0.02)


def test_the_decoder_has_the_papers_size():
    assert sum(weight.numel() for weight in EffectDecoder().parameters()) == 27_399


def test_real_human_motion_is_cut_at_the_papers_rate_and_uses_every_code(real_data):
    (source,) = load_sources([real_data("data/hands/cmu.npz")])
    _, held_out = split_segments(source.recordings, VOCABULARY.segmenter)
    seconds = sum(len(hand) for hands in source.recordings[1::10] for hand in hands) / 30
    assert 1.2 < len(held_out) / seconds < 2.2
    assert len(set(VOCABULARY.tokens(held_out)[0].tolist())) == 16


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
