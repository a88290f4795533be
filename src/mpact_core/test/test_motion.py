import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpact_core.errors import InputError
from mpact_core.motion import MotionClip, resampled


def turning(frames, fps):
    """Forward at 1 m/s, turning at 2 rad/s, with every joint moving at 0.1 rad/s."""
    time_s = np.arange(frames) / fps
    qpos = np.zeros((frames, 36))
    qpos[:, 0], qpos[:, 3], qpos[:, 6] = time_s, np.cos(time_s), np.sin(time_s)
    qpos[:, 7:] = 0.1 * time_s[:, None]
    return qpos


@given(st.floats(20, 240), st.integers(10, 200), st.integers(0, 99))
def test_resampling_keeps_time_whatever_the_quaternions_signs(fps, frames, seed):
    qpos = turning(frames, fps)
    qpos[1:, 3:7] *= np.random.default_rng(seed).choice([-1, 1], (frames - 1, 1))
    result = resampled(qpos, fps)
    assert 0 <= (frames - 1) / fps - (len(result) - 1) / 50 + 1e-6 < 0.021
    np.testing.assert_allclose(result, turning(len(result), 50), atol=1e-4)


def test_velocities_are_in_mujocos_frames():
    qvel = MotionClip("a", "walk", turning(60, 50)).qvel()
    np.testing.assert_allclose(qvel, np.tile([1, 0, 0, 0, 0, 2] + [0.1] * 29, (60, 1)), atol=1e-9)


def test_half_speed_takes_twice_as_long():
    assert MotionClip("a", "walk", turning(51, 50)).at_speed(0.5).duration_s == pytest.approx(2)


def test_pieces_and_changed_clips_keep_their_take():
    piece = MotionClip("cmu/05_14.1", "dance", turning(20, 50))
    assert piece.take == piece.mirrored().at_speed(0.8).take == "cmu/05_14"


@pytest.mark.parametrize("qpos", [np.zeros((1, 36)), np.zeros((5, 30)), np.full((5, 36), np.nan)])
def test_a_clip_refuses_unusable_frames(qpos):
    with pytest.raises(InputError, match="the clip odd"):
        MotionClip("odd", "other", qpos)
