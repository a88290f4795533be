import json
import signal
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mpact_bringup.cli import main
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_core.paths import minimum_jerk
from mpact_data.hands.formats import open_dataset
from mpact_data.hands.segmentation import MIN_GAP_FRAMES, boundaries, segment
from mpact_data.hands.segments import Segments
from mpact_eval.primitives import peers
from mpact_eval.primitives.corpus import SplitRecordings
from mpact_eval.primitives.prediction import candidate_sets
from mpact_planner.decoder import Decoder
from mpact_planner.settings import SHIPPED_MODELS
from mpact_training.primitives.adaptation import train_decoder
from mpact_training.primitives.candidates import calibrated_threshold, coverage_and_size
from mpact_training.primitives.epmt import EffectDecoder
from mpact_training.primitives.generated import GeneratedMotion
from mpact_training.primitives.layers import ALONE
from mpact_training.primitives.scores import error_ratios, mostly_still
from mpact_training.primitives.store import SegmentStore, segments_of
from mpact_training.primitives.training import train_vocabulary
from mpact_training.primitives.vocabulary import Vocabulary

seeds = st.integers(0, 2**32 - 1)
VOCABULARY = Vocabulary(SHIPPED_MODELS / "primitives")
GENERATED = GeneratedMotion(minutes=10, seed=7)


def track(heights_m):
    position_m = np.outer(heights_m, [0, 0, 1])
    return HandState(
        position_m, np.tile(np.eye(3), (len(position_m), 1, 1)), np.zeros((len(position_m), 1))
    )


def write_clips(path, count, tasks):
    """Generated motion as a file of human clips, with both hands alike."""
    hands = [GENERATED.read(index).tracks()[0][:300] for index in range(count)]
    position_m, rotation, aperture_m = map(
        np.concatenate, zip(*(vars(hand).values() for hand in hands), strict=True)
    )
    wrist = np.hstack([position_m, Rotation.from_matrix(rotation).as_quat(scalar_first=True)])
    np.savez(
        path,
        fps=30.0,
        lengths=[300] * count,
        tasks=np.resize(tasks, count),
        head=np.tile([0, 0, 0, 1.0, 0, 0, 0], (len(wrist), 1)),
        wrist=np.stack([wrist, wrist], axis=1),
        aperture=np.tile(aperture_m, 2),
    )
    return path


@pytest.fixture
def report(capsys):
    """The command in this process, which has torch loaded already."""

    def run(*arguments):
        handlers = {number: signal.getsignal(number) for number in signal.Signals}
        status = main([*map(str, arguments), "--json"])
        for number, handler in handlers.items():
            if signal.getsignal(number) != handler:
                signal.signal(number, handler)
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


@given(seeds)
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


def test_losing_the_fingers_is_not_a_movement():
    hand = track(np.zeros(60))
    hand.aperture_m[:] = 0.08
    hand.aperture_m[20:40] = np.nan
    assert segment(hand, VOCABULARY.segmenter) == []


@settings(max_examples=20)
@given(st.integers(0, 800), st.integers(1, 90))
def test_a_segments_factors_run_from_its_state_to_its_effect(first, frames):
    hand = GENERATED.read(0).tracks()[0]
    segments, end = Segments.cut(hand, [(first, first + frames)]), hand[first + frames]
    start = HandState.from_vector(segments.state[0])
    assert start.after(segments.effect[0]).vector() == pytest.approx(end.vector(), abs=1e-5)
    moved_m, turned, gripped_m = (
        segments.part(name).reshape(8, -1)[[0, -1]]
        for name in ("translation", "rotation", "aperture")
    )
    assert moved_m == pytest.approx(np.array([np.zeros(3), segments.effect[0, :3]]), abs=1e-5)
    assert turned[0] == pytest.approx([1, 0, 0, 0, 1, 0], abs=1e-5)
    assert start.rotation @ turned[1, :3] == pytest.approx(end.rotation[:, 0], abs=1e-5)
    assert gripped_m == pytest.approx(np.array([start.aperture_m, end.aperture_m]), abs=1e-5)


def test_the_decoder_has_the_papers_size():
    assert sum(weight.numel() for weight in EffectDecoder().parameters()) == 27_399


def test_the_ratio_is_the_papers_unless_that_would_divide_by_nothing():
    effect = np.zeros((5, 7))
    effect[:, 0], effect[:, 3], effect[:, 6] = [0, 0, 0.1, 0.2, 0.3], np.nan, [0, 0, 0, 0.01, 0.03]
    assert mostly_still(effect) == ["aperture"]
    assert error_ratios(effect + 0.01 * np.eye(7)[[0, 6]].sum(0), effect) == pytest.approx(
        {"translation_ratio": 0.1, "rotation_ratio": None, "aperture_ratio": 0.5}
    )


@given(seeds, st.integers(1, 60))
def test_a_threshold_covers_nine_in_ten_of_rows_left_out_in_turn(seed, count):
    rng = np.random.default_rng(seed)
    probabilities, labels = rng.dirichlet(np.ones(16), count + 1), rng.integers(16, size=count + 1)
    covered = [
        coverage_and_size(
            probabilities[out], labels[out], calibrated_threshold(probabilities[~out], labels[~out])
        )[0]
        for out in np.eye(count + 1, dtype=bool)
    ]
    assert 0.9 - 1e-9 <= np.mean(covered) < 0.9 + 1 / (count + 1)


def test_candidate_sets_keep_their_coverage_where_probabilities_tie():
    shares = np.array([0.6, 0.2, 0.2])
    labels = np.random.default_rng(0).choice(3, 2000, p=shares)
    coverage, size = candidate_sets(np.tile(shares, (2000, 1)), labels, np.arange(2000) // 20)
    assert coverage == pytest.approx(0.9, abs=0.01) and size == pytest.approx(2.5, abs=0.1)


@pytest.mark.parametrize("peer", [peers.k_means, peers.fast])
def test_a_peer_spends_the_same_bits_and_gains_from_more(peer):
    segments = segments_of(GENERATED, range(12), VOCABULARY.segmenter)
    training, test = segments[::2], segments[1::2]
    effects, bits = zip(*(peers.reconstruct(peer, n, training, test) for n in (1, 2)), strict=True)
    coarse, fine = (error_ratios(effect, test.effect)["translation_ratio"] for effect in effects)
    assert bits == pytest.approx((6, 16), rel=0.25)
    assert fine < coarse <= 1


def test_a_store_drops_a_half_written_block_and_a_pass_meets_every_row(tmp_path):
    SegmentStore(tmp_path).fill(GENERATED, range(3), VOCABULARY.segmenter, shown=False)
    with (tmp_path / "rows.float32").open("ab") as file:
        file.write(b"cut short")
    (store := SegmentStore(tmp_path)).fill(GENERATED, range(6), VOCABULARY.segmenter, shown=False)
    expected = segments_of(GENERATED, range(6), VOCABULARY.segmenter)
    drawn = Segments.joined(store.draw(turn, 128) for turn in range(len(store) // 128 + 1))
    assert len(store) == len(expected)
    assert np.array_equal(np.unique(drawn.rows, axis=0), np.unique(expected.rows, axis=0))


def test_an_interrupted_run_goes_on_from_its_stored_segments(tmp_path):
    class Interrupted(GeneratedMotion):
        def _read(self, index):
            if list(tmp_path.glob("*.run/*/segments-*/0/progress.json")):
                raise KeyboardInterrupt
            return super()._read(index)

    class Rewritten(GeneratedMotion):
        def _read(self, index):  # the same names, and one recording with other content
            return super()._read(index or 1)

    class Watched(GeneratedMotion):
        def _read(self, index):
            reads.append(index)
            return super()._read(index)

    out, reads = tmp_path / "bundle", []
    with pytest.raises(KeyboardInterrupt):
        train_vocabulary([Interrupted(75, 0)], out, ALONE, steps=20, seed=0)
    with pytest.raises(InputError, match="differs in data"):
        train_vocabulary([Rewritten(75, 0)], out, ALONE, steps=20, seed=0)
    finished = train_vocabulary([Watched(75, 0)], out, ALONE, steps=20, seed=0)

    assert (reads.count(0), reads.count(149)) == (2, 3)  # the fingerprint and SkillSeg read each
    assert finished["training_segments"] == pytest.approx(75 * 83, rel=0.1)
    assert Vocabulary(out).bundle.provenance["segments"] == finished["training_segments"]
    assert not (tmp_path / "bundle.run").exists()


def test_two_ranks_share_the_recordings_and_write_one_vocabulary(tmp_path):
    clips, out = write_clips(tmp_path / "clips.npz", 8, [""]), tmp_path / "bundle"
    torchrun = (
        "-m torch.distributed.run --nproc-per-node 2 --local-addr 127.0.0.1 "
        "--rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0"
    )
    command = f"{torchrun} -m mpact_bringup train primitives {clips} --out {out} --steps 60 --json"
    result = subprocess.run([sys.executable, *command.split()], stdout=subprocess.PIPE, check=True)
    trained = json.loads(result.stdout)
    alone = segments_of(open_dataset(clips), [0, *range(2, 8)], Vocabulary(out).segmenter)
    assert trained["training_segments"] == len(alone)
    assert trained["held_out"][0]["translation_ratio"] < 1


def test_every_table_is_written_with_tasks_held_out(report, clip, tmp_path):
    clips = write_clips(tmp_path / "clips.npz", 9, ["wave", "point", "stir " * 100])
    corpus = SplitRecordings.read(open_dataset(clips), "task", seed=0, max_recordings=9)
    assert len({corpus.tasks[index] for index in corpus.held_out}) == 1
    assert len(corpus.held_out) == 3

    options = "--fit", "decoder", "--split", "task", "--steps", 100, "--out", tmp_path / "tables"
    scores = report("eval", "primitives", clips, *options)
    assert scores["with_residual_codes"]["translation_ratio"] < scores["translation_ratio"] < 1
    assert {row["method"] for row in scores["table_1"]} == {
        "EPMT",
        "zero change",
        "k-means",
        "FAST",
    }
    assert scores["table_2"][-1]["translation_ratio"] == scores["translation_ratio"]
    recorded, *predicted = scores["table_3a"]
    assert recorded["rotation_deg"] < min(row["rotation_deg"] for row in predicted)
    assert all(
        row["top1"] < row["coverage"] and row["set_size"] < 16 for row in scores["table_3b"][:3]
    )
    assert {path.name for path in (tmp_path / "tables").iterdir()} == {
        *(f"table_{name}.csv" for name in ("1", "2", "3a", "3b")),
        *("segments.png", "vocabulary.png"),
    }


def test_one_recording_can_be_scored_but_not_learned_from(report, tmp_path):
    clips, out = write_clips(tmp_path / "one.npz", 1, [""]), ("--out", tmp_path / "out")
    assert "two recordings or more" in report("train", "primitives", clips, *out)
    assert "too few recordings" in report("eval", "primitives", clips, "--fit", "decoder", *out)
    assert report("eval", "primitives", clips, *out)["translation_ratio"] < 0.9


def test_a_decoder_needs_a_robots_recordings(tmp_path):
    with pytest.raises(InputError, match="--ground"):
        train_decoder(VOCABULARY, [GENERATED], [], tmp_path / "decoder", steps=1, seed=0)


@pytest.mark.parametrize("name", ["cmu.npz", "humoto.npz", "g1_bottle"])
def test_real_motion_of_any_speed_is_cut_at_the_papers_rate(real_data, name):
    corpus = SplitRecordings.read(open_dataset(real_data(f"data/hands/{name}")), "episode", 0, 10)
    cut = corpus.cut(lambda hand: segment(hand, VOCABULARY.segmenter))
    assert 1.5 < len(cut.seconds) / cut.seconds.sum() < 2.0
    effect = VOCABULARY.codec.reconstruct(cut.segments)[6]
    assert error_ratios(effect, cut.segments.effect)["translation_ratio"] < 0.7


def test_grounding_trades_a_real_robots_fidelity_for_a_humans(real_data, report, tmp_path):
    robot, human = real_data("data/hands/g1_bottle"), real_data("data/hands/humoto.npz")
    rows = report("train", "decoder", robot, "--ground", human, "--out", tmp_path, "--steps", 400)
    ratio = {(r["decoder"], r["on"], r["bits"]): r["translation_ratio"] for r in rows["held_out"]}
    assert ratio["adapted", "robot", 6] < ratio["grounded", "robot", 6]
    assert ratio["grounded", "human", 6] < ratio["adapted", "human", 6]
    assert Decoder(tmp_path).bundle.domain == "real"


def test_magnifying_suits_the_frozen_vocabulary_to_fine_work(real_data, report, tmp_path):
    egodex = real_data("data/hands/egodex")
    magnified = report("eval", "primitives", egodex, "--magnify", 2, "--out", tmp_path)
    assert 0.4 < magnified["translation_ratio"] <= 0.65
