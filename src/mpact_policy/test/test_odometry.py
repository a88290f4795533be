from dataclasses import replace

import numpy as np
import pytest

from mpact_core import g1
from mpact_core.motion import MotionClip
from mpact_core.state import SensorReading
from mpact_policy.model import TrackerModel
from mpact_policy.odometry import LegOdometry
from mpact_sim_bridge.scenes import standing_qpos
from mpact_training.generated_motion import generate_clips
from mpact_training.validation.policies import SkillPolicy
from mpact_training.validation.rollout import Conditions, roll_out
from mpact_training.validation.scoring import evaluate, odometry_drift

STANDING = standing_qpos("flat")


@pytest.fixture(scope="module")
def policy():
    return SkillPolicy(TrackerModel())


def unloaded(tick):
    zeros = np.zeros(len(g1.JOINTS))
    biased_m_s2 = np.array([0.3, 0.0, 9.81])
    return SensorReading(
        tick * g1.TICK_NS, STANDING[3:7], np.zeros(3), biased_m_s2, STANDING[7:], zeros, zeros
    )


@pytest.mark.parametrize("kind", ["walk", "run"])
@pytest.mark.parametrize("noise_seed", [None, 0])
def test_drift_is_under_three_percent_of_the_distance(policy, kind, noise_seed):
    clips = generate_clips(0.6, seed=11, kinds=[kind])
    drift = odometry_drift(evaluate(policy, clips, Conditions("legs", noise_seed=noise_seed)))
    assert drift["distance_m"] > 8
    assert drift["odometry_drift"] < 0.03


def test_noise_does_not_add_up_in_a_long_stand(policy):
    stand = MotionClip("stand", "stand", np.tile(STANDING[:36], (3000, 1)))
    rollout = roll_out(policy, stand, Conditions("legs", noise_seed=0))
    error_m = rollout.believed_m - rollout.qpos[:, :3]
    assert len(error_m) == 3000
    assert np.abs(error_m[100:200].mean(axis=0) - error_m[-100:].mean(axis=0)).max() < 0.003


def test_a_hanging_robot_does_not_drift_with_its_accelerometer():
    odometry = LegOdometry()
    positions_m = np.array([odometry.update(unloaded(tick)) for tick in range(200)])
    np.testing.assert_allclose(positions_m, np.tile(STANDING[:3], (200, 1)), atol=2e-3)


@pytest.mark.parametrize("tick", [5, 0, 10**6])
def test_a_clock_that_stalls_or_jumps_moves_nothing(tick):
    odometry = LegOdometry()
    knee_nm = np.array([-15.0 * ("knee" in name) for name in g1.JOINTS])
    before_m = odometry.update(replace(unloaded(5), joint_nm=knee_nm))
    np.testing.assert_allclose(odometry.update(replace(unloaded(tick), joint_nm=knee_nm)), before_m)
