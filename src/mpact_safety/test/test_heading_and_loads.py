"""The estimators behind the guards, against answers worked out by other means."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.bodies import RobotSettings
from mpact_core.description import joint_limits
from mpact_policy.heading import SteadyHeading
from mpact_policy.odometry import IN_THE_AIR
from mpact_safety.arm_loads import ArmLoads
from mpact_sim_bridge.world import World


@pytest.mark.parametrize("seed", range(5))
def test_real_turns_are_kept_and_jumps_of_the_yaw_are_not(seed, standing_state):
    rng, heading = np.random.default_rng(seed), SteadyHeading()
    true, error_rad = Rotation.from_rotvec(rng.normal(0, 0.3, 3)), 0.0
    gyro_rad_s = rng.normal(0, 1.0, 3)
    for tick in range(100):
        true *= Rotation.from_rotvec(gyro_rad_s * g1.TICK_S)
        if tick % 20 == 10:
            error_rad += rng.choice([-1, 1]) * rng.uniform(0.2, 3)
        read_wxyz = (Rotation.from_euler("z", error_rad) * true).as_quat(scalar_first=True)
        reading = replace(
            standing_state,
            stamp_ns=tick * g1.TICK_NS,
            pelvis_quat_wxyz=read_wxyz * rng.choice([-1, 1]),
            gyro_rad_s=gyro_rad_s,
        )
        found_wxyz = heading.corrected(reading, IN_THE_AIR).pelvis_quat_wxyz
        assert (Rotation.from_quat(found_wxyz, scalar_first=True) * true.inv()).magnitude() < 0.005


@pytest.fixture(scope="module")
def world():
    return World("flat", "dex3")


def reading_under(world, arm_rad, force_n):
    """MuJoCo's own torques for holding the right arm still, with a force at its fingers."""
    world.reset()
    qpos = world.robot_qpos
    qpos[7:][g1.ARM["right"]] = arm_rad
    world.place_robot(qpos)
    model, data = world.model, world.data
    finger, outside_nm = data.body("right_hand_middle_0_link"), np.zeros(model.nv)
    mujoco.mj_applyFT(model, data, force_n, np.zeros(3), finger.xpos, finger.id, outside_nm)
    rows = [model.joint(name).dofadr[0] for name in g1.JOINTS]
    return replace(world.sense(), joint_nm=(data.qfrc_bias - outside_nm)[rows])


def test_a_kilogram_is_no_push_in_any_pose_and_is_weighed(world):
    rng, limits, arm = np.random.default_rng(0), joint_limits(), g1.ARM["right"]
    loads = ArmLoads(RobotSettings())
    for _ in range(20):
        arm_rad = rng.uniform(limits.lower_rad[arm], limits.upper_rad[arm])
        reading = reading_under(world, arm_rad, np.array([0, 0, -9.81]))
        for _ in range(100):
            loads.update(reading)
        assert np.abs(loads.push_nm).max() < 1.0
        borne_nm = loads.gravity_nm[g1.ARMS] + loads.payload_nm
        assert np.abs(borne_nm - reading.joint_nm[g1.ARMS]).max() < 1.0


@pytest.mark.parametrize("force_n", [(0, 0, 15), (0, 15, 0), (0, 0, -30)])
def test_any_other_force_on_an_outstretched_hand_is_a_push(world, force_n):
    loads = ArmLoads(RobotSettings())
    reading = reading_under(world, [-1.5, 0, 0, 1.4, 0, 0, 0], np.array(force_n, float))
    for _ in range(100):
        loads.update(reading)
    assert np.abs(loads.push_nm).max() > 5.0
