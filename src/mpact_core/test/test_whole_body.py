import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mpact_core import g1
from mpact_core.description import joint_limits
from mpact_core.motion import FOOT_LINKS, MotionClip
from mpact_core.whole_body import LinkGoal, whole_body

LINKS = ["pelvis", "torso_link", *FOOT_LINKS, *g1.WRIST_FRAME.values()]
BENT = np.array([0, 0, 0.75, 1, 0, 0, 0, *[-0.4, 0, 0, 0.9, -0.4, 0] * 2, *[0] * 17])


def nearby(seed):
    qpos = BENT + np.random.default_rng(seed).uniform(-0.2, 0.2, (2, 36))
    qpos[:, 3:7] /= np.linalg.norm(qpos[:, 3:7], axis=1, keepdims=True)
    return qpos


def solve_for(position_m, rotation):
    goals = [
        LinkGoal(link, position_m[:, index], rotation[:, index], np.ones(6))
        for index, link in enumerate(LINKS)
    ]
    return whole_body().solve(goals, np.tile(BENT, (len(position_m), 1)), np.full(29, 1e-3))


@given(st.integers(0, 10**6))
def test_reachable_poses_are_reached(seed):
    position_m, rotation = whole_body().link_poses(nearby(seed), LINKS)
    reached_m, turned = whole_body().link_poses(solve_for(position_m, rotation), LINKS)
    np.testing.assert_allclose(reached_m, position_m, atol=2e-3)
    np.testing.assert_allclose(turned, rotation, atol=2e-3)


@given(st.integers(0, 10**6))
def test_unreachable_goals_leave_joints_within_limits(seed):
    position_m, rotation = whole_body().link_poses(nearby(seed), LINKS)
    scatter_m = np.random.default_rng(seed).normal(0, 1, position_m.shape)
    joint_rad = solve_for(position_m + scatter_m, rotation)[:, 7:]
    limits = joint_limits()
    assert (limits.lower_rad[g1.BODY] <= joint_rad).all()
    assert (joint_rad <= limits.upper_rad[g1.BODY]).all()


@given(st.integers(0, 10**6))
def test_a_mirrored_clip_has_mirrored_links(seed):
    clip = MotionClip("a", "other", nearby(seed))
    position_m, _ = whole_body().link_poses(clip.qpos, LINKS)
    mirrored_m, _ = whole_body().link_poses(clip.mirrored().qpos, LINKS)
    np.testing.assert_allclose(
        mirrored_m[:, [0, 1, 3, 2, 5, 4]] * (1, -1, 1), position_m, atol=1e-4
    )
