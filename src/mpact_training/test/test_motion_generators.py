import json

import numpy as np
import pytest

from mpact_bringup.cli import main
from mpact_core import g1
from mpact_core.description import joint_limits
from mpact_core.errors import InputError
from mpact_core.motion import MotionClip
from mpact_core.whole_body import whole_body
from mpact_data.motions import load_clips, split_by_take
from mpact_training.generated_motion import KINDS, generate_clips
from mpact_training.generated_motion.balance import mass_centre_xy_m, pelvis_height_m


@pytest.fixture(scope="module")
def clips():
    return generate_clips(0.4 * len(KINDS) - 0.01, seed=3)


@pytest.mark.parametrize("kind", KINDS)
def test_motion_is_within_the_robots_means(clips, kind):
    limits = joint_limits()
    chosen = [clip for clip in clips if clip.kind == kind]
    assert len(chosen) == 2
    for clip in chosen:
        joint_rad = clip.qpos[:, 7:]
        assert (joint_rad >= limits.lower_rad[g1.BODY]).all()
        assert (joint_rad <= limits.upper_rad[g1.BODY]).all()
        assert np.abs(clip.qvel()[:, 6:]).max() < 24
        corners_m = whole_body().sole_corners_m(clip.qpos)
        assert corners_m[..., 2].min() > -0.02
        planted = np.maximum(corners_m[1:, ..., 2], corners_m[:-1, ..., 2]) < 0.001
        slip_m_s = np.linalg.norm(np.diff(corners_m, axis=0), axis=-1)[planted] * 50
        assert slip_m_s.mean() < 0.03


@pytest.mark.parametrize("kind", ["sprint", "jump"])
def test_the_body_falls_freely_in_flight(clips, kind):
    clip = next(clip for clip in clips if clip.kind == kind)
    flying = whole_body().sole_corners_m(clip.qpos)[1:-1, ..., 2].min(axis=(1, 2)) > 0.01
    assert flying.mean() > 0.05
    assert np.diff(clip.qpos[:, 2], 2)[flying] * 2500 == pytest.approx(-9.81, abs=0.3)


def test_a_forward_jump_keeps_its_speed_in_the_air():
    airborne = (np.arange(200) >= 90) & (np.arange(200) < 110)
    pressure_m = np.outer(np.arange(200) >= 100, [0.5, 0.0])
    height_m = pelvis_height_m(np.full(200, 0.76), airborne)
    path_m = mass_centre_xy_m(pressure_m, height_m, airborne)
    assert height_m[:90].min() < 0.68 < 0.93 < height_m.max()
    np.testing.assert_allclose(np.diff(path_m[89:111], 2, axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(path_m[[0, -1]], pressure_m[[0, -1]], atol=0.005)


def test_a_seed_fixes_each_clip_and_more_minutes_only_add(clips):
    (again,), (other,) = (generate_clips(0.1, seed) for seed in (3, 4))
    np.testing.assert_array_equal(again.qpos, clips[0].qpos)
    assert not np.allclose(other.qpos, again.qpos)


def test_fast_arms_keep_the_legs_and_the_take_of_their_source(clips):
    source = MotionClip("mine.1", "walk", clips[0].qpos)
    (clip,) = generate_clips(0.1, kinds=["arms"], over=[source])
    np.testing.assert_array_equal(clip.qpos[:, :22], source.qpos[:, :22])
    assert np.abs(clip.qvel()[:, 21:]).max() > 6
    assert clip.take == "mine"


def test_spliced_motion_runs_on_for_longer_than_its_recordings(clips):
    run = next(clip for clip in clips if clip.kind == "sprint")
    fastest = int(np.linalg.norm(run.qvel()[:, :2], axis=1).argmax().clip(60, 500))
    stride = MotionClip("stride", "run", run.qpos[fastest - 60 : fastest + 60])
    (clip,) = generate_clips(0.1, kinds=["spliced"], over=[stride, clips[KINDS.index("stand")]])
    qvel = clip.qvel()
    assert clip.duration_s > 11
    assert np.linalg.norm(qvel[:, :2], axis=1).min() > 1.0
    assert np.abs(qvel[:, 6:]).max() < 1.6 * np.abs(stride.qvel()[:, 6:]).max()  # no cut jumps
    assert np.abs(whole_body().sole_corners_m(clip.qpos)[..., 2].min()) < 0.02
    with pytest.raises(InputError, match="--over"):
        generate_clips(0.1, kinds=["spliced"])


def test_the_split_never_parts_a_take(clips):
    pieces = [MotionClip(f"take{n // 2}.{n % 2}", "walk", clips[0].qpos[:2]) for n in range(600)]
    training, validation = split_by_take(pieces + [piece.mirrored() for piece in pieces])
    assert not {clip.take for clip in training} & {clip.take for clip in validation}
    assert 0.05 < len(validation) / 1200 < 0.15


def test_an_unknown_kind_lists_the_choices():
    with pytest.raises(InputError, match="sprint"):
        generate_clips(1, kinds=["swim"])


def test_the_command_writes_a_corpus(tmp_path, capsys):
    out = tmp_path / "made.npz"
    command = ["data", "generate", "--minutes", "0.3", "--kinds", "squat", "run", "--json"]
    assert main([*command, "--out", str(out)]) == 0
    assert json.loads(capsys.readouterr().out)["clips"] == 2
    assert [clip.kind for clip in load_clips([out])] == ["squat", "run"]
