import numpy as np
import pytest

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.motion import JOINTS, QUAT, MotionClip
from mpact_core.rotations import matrix_from_quat, quat_from_matrix
from mpact_core.whole_body import whole_body
from mpact_data.motions import repairs
from mpact_data.motions.editing import trimmed
from mpact_data.motions.signals import about
from mpact_training.generated_motion import generate_clips


@pytest.fixture(scope="module")
def run():
    """Three seconds from the fastest part of a run."""
    qpos = generate_clips(0.1, seed=1, kinds=["run"])[0].qpos
    start = np.linalg.norm(qpos[150:, :2] - qpos[:-150, :2], axis=1).argmax()
    return qpos[start : start + 150]


def speeds_m_s(qpos):
    return np.linalg.norm(np.diff(qpos[:, :2], axis=0), axis=1) * 50


def bowing(tilt_rad, height_m=0.76):
    """The pelvis tilts forwards and back again over 4 s, on legs that stay upright."""
    share = np.pad(np.sin(np.linspace(0, np.pi, 101)) ** 2, (150, 50))
    qpos = np.zeros((len(share), 36))
    qpos[:, 2], qpos[:, QUAT] = height_m, quat_from_matrix(about(1, tilt_rad * share))
    for leg in (7, 13):
        qpos[:, leg], qpos[:, leg + 3], qpos[:, leg + 4] = -0.3 - tilt_rad * share, 0.6, -0.3
    return MotionClip("bow", "", qpos)


def test_a_run_gains_strides_from_and_to_a_stand_and_is_itself_unchanged(run):
    whole, before, after = repairs.with_run_up_and_out(run)
    own = whole[before:-after]
    assert speeds_m_s(run).min() > 1
    np.testing.assert_allclose(own[:, JOINTS], run[:, JOINTS], atol=1e-9)
    np.testing.assert_allclose(own[:, 2], run[:, 2], atol=1e-6)
    np.testing.assert_allclose(speeds_m_s(own), speeds_m_s(run), atol=1e-6)
    assert speeds_m_s(whole)[[0, -1]].max() < 0.1 and np.abs(np.diff(speeds_m_s(whole))).max() < 0.3
    assert np.abs(whole_body().sole_corners_m(whole[[0, -1]])[..., 2]).max() < 0.01
    steps_rad = [np.abs(np.diff(qpos[:, JOINTS], axis=0)).max() for qpos in (whole, run)]
    assert steps_rad[0] < 1.2 * steps_rad[1]
    assert repairs.with_run_up_and_out(whole)[1:] == (0, 0)


def test_slowing_and_toning_down(run):
    slow, frames = repairs.slowed(run, np.repeat([1, 0.5], [100, 50]))
    assert len(slow) == 199 and frames[[100, 102]].tolist() == [100, 101]
    np.testing.assert_allclose(slow[100::2, JOINTS], run[100:, JOINTS])
    small = repairs.toned_down(run, np.full(150, 0.5))
    np.testing.assert_allclose(speeds_m_s(small), speeds_m_s(run) / 2, atol=1e-6)
    assert np.array_equal(small[:, JOINTS][:, g1.ARMS], run[:, JOINTS][:, g1.ARMS])


def test_a_spike_is_smoothed_and_named_at_its_time_in_the_file(run):
    spiked = run.copy()
    spiked[50, 25] += 1.0
    qpos, (change,) = repairs.mended(MotionClip("run", "", spiked), start_s=20)
    np.testing.assert_allclose(qpos, run, atol=0.05)
    assert 20.9 < change.from_s <= 21 <= change.to_s < 21.1 and "jerk" in change.what


def test_a_deep_bow_is_raised_short_of_a_fall_with_the_feet_in_place():
    clip = bowing(1.1)
    qpos, (change,) = repairs.mended(clip)
    assert np.arccos(matrix_from_quat(qpos[:, QUAT])[:, 2, 2]).max() == pytest.approx(0.8, abs=0.04)
    moved_m = whole_body().sole_corners_m(qpos) - whole_body().sole_corners_m(clip.qpos)
    assert np.abs(moved_m).max() < 0.005 and change.from_s < 4 < change.to_s


def test_lying_down_is_refused_with_a_part_that_is_not():
    with pytest.raises(InputError, match=r"lies or sits down at 3\.\d+ s") as refusal:
        repairs.mended(bowing(1.6))
    *_, start_s, _, end_s = str(refusal.value).split()
    assert len(repairs.mended(trimmed(bowing(1.6), float(start_s), float(end_s)))[0]) > 150
