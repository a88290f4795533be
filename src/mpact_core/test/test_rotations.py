import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mpact_core import rotations
from mpact_core.hand import HandState

seeds = st.integers(0, 2**32 - 1)
HALF_TURNS = Rotation.from_rotvec(np.pi * np.eye(3))


@given(seeds)
def test_conversions_agree_with_scipy(seed):
    turns = Rotation.concatenate([Rotation.random(8, rng=seed), Rotation.identity(1), HALF_TURNS])
    quat_wxyz, matrix = turns.as_quat(scalar_first=True), turns.as_matrix()
    assert np.allclose(rotations.matrix_from_quat(3 * quat_wxyz), matrix)
    assert np.allclose(np.abs((rotations.quat_from_matrix(matrix) * quat_wxyz).sum(1)), 1)
    assert np.allclose(rotations.matrix_from_rotvec(turns.as_rotvec()), matrix)
    assert np.allclose(rotations.rotvec_from_matrix(matrix)[:9], turns.as_rotvec()[:9])


@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(0, 2.5))
def test_heading_and_tilt_are_independent(yaw, direction, lean):
    leaning = Rotation.from_rotvec(lean * np.array([np.cos(direction), np.sin(direction), 0]))
    facing = Rotation.from_euler("z", yaw)
    quat_wxyz = (facing * leaning).as_quat(scalar_first=True)
    assert np.isclose(rotations.tilt_rad(quat_wxyz), lean, atol=1e-7)
    assert np.allclose(
        rotations.matrix_from_quat(rotations.heading_quat(quat_wxyz)), facing.as_matrix()
    )


@given(seeds)
def test_an_effect_leads_from_one_hand_state_to_another(seed):
    rng = np.random.default_rng(seed)
    start, end = (
        HandState(rng.normal(size=3), Rotation.random(rng=rng).as_matrix(), rng.random(1))
        for _ in range(2)
    )
    assert np.allclose(start.after(start.effect_to(end)).vector(), end.vector())
    assert np.allclose(HandState.from_vector(end.vector()).rotation, end.rotation)
