"""From a plan to joint angles: footholds, then a balanced path for the body, then IK."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.motion import FOOT_LINKS, JOINTS, POSITION, QPOS_SIZE, QUAT
from mpact_core.rotations import matrix_from_quat, quat_from_matrix
from mpact_core.whole_body import LinkGoal, whole_body
from mpact_data.motions.signals import about, smoothstep
from mpact_training.generated_motion.arms import ARMS, swinging_arms
from mpact_training.generated_motion.balance import mass_centre_xy_m, pelvis_height_m
from mpact_training.generated_motion.feet import Foot, reach_down_m
from mpact_training.generated_motion.plan import Plan

_HIP_M = np.array([0.0, 0.1, -0.103])  # the left one, in the pelvis frame
_BENT_LEG_RAD = (-0.3, 0.0, 0.0, 0.7, -0.35, 0.0)
_POSTURE_WEIGHT = np.array([0.005, 0.005, 0.03, 0.005, 0.005, 0.005] * 2 + [1.0] * 17)
_FOOT_WEIGHT = np.array([1.0, 1.0, 1.0, 0.1, 0.15, 0.2])
_PELVIS_WEIGHT = np.full(6, 10.0)
_PELVIS_PER_MASS_CENTRE = 1.15  # planted legs stay behind, so the pelvis has to move further


def realise(rng: np.random.Generator, plan: Plan) -> Floats:
    """The plan as qpos."""
    heading_rad = plan.velocity[:, 2].cumsum() * g1.TICK_S
    facing = about(2, heading_rad)
    path_xy_m = np.matvec(facing[:, :2, :2], plan.velocity[:, :2]).cumsum(axis=0) * g1.TICK_S
    feet = [Foot(plan, side, path_xy_m, heading_rad) for side in range(2)]
    stride_m = np.vecdot(feet[0].pressure_xy_m - feet[1].pressure_xy_m, facing[:, :2, 0])
    posture = _posture(rng, plan, heading_rad, gaussian_filter1d(stride_m, 2))
    # The first solution tells where the pelvis has to be for the mass centre to be on its path.
    draft = _solved(plan, feet, posture, np.zeros_like(path_xy_m))
    offset_xy_m = (draft[:, POSITION] - whole_body().mass_centre_m(draft))[:, :2]
    offset_xy_m = _PELVIS_PER_MASS_CENTRE * gaussian_filter1d(offset_xy_m, 3, axis=0)
    return _solved(plan, feet, posture, offset_xy_m)


def _posture(rng: np.random.Generator, plan: Plan, heading_rad: Floats, stride_m: Floats) -> Floats:
    """All of qpos but the pelvis position and the legs. The trunk twists against the stride."""
    twist_rad = stride_m * rng.uniform(0.0, 0.3)
    roll_rad, pitch_rad, yaw_rad = plan.pelvis_rad.T
    pelvis = about(2, heading_rad + yaw_rad - twist_rad) @ about(1, pitch_rad) @ about(0, roll_rad)
    posture = np.zeros((len(pelvis), QPOS_SIZE))
    posture[:, QUAT] = quat_from_matrix(pelvis)
    joint_rad = posture[:, JOINTS]
    joint_rad[:, g1.LEGS] = _BENT_LEG_RAD * 2
    joint_rad[:, g1.WAIST] = plan.waist_rad + np.outer(twist_rad, [1.5, 0, 0])
    vigour = smoothstep(np.abs(plan.velocity[:, 0]) / 2.0)
    arm_rad = swinging_arms(rng, stride_m, vigour) if plan.arm_rad is None else plan.arm_rad
    joint_rad[:, ARMS] = arm_rad
    return posture


def _solved(plan: Plan, feet: list[Foot], posture: Floats, offset_xy_m: Floats) -> Floats:
    """qpos with the pelvis at an offset from the balanced path of the mass centre."""
    airborne = plan.airborne
    load = np.array([foot.load for foot in feet])[..., None]
    centres_xy_m = np.array([foot.pressure_xy_m for foot in feet])
    pressure_xy_m = (load * centres_xy_m).sum(axis=0) / load.sum(axis=0).clip(1)
    pelvis = matrix_from_quat(posture[:, QUAT])
    wanted_m = plan.height_m
    for _ in range(3):  # each pass lowers the body where the last overstretched a leg
        height_m = pelvis_height_m(wanted_m, airborne)
        xy_m = mass_centre_xy_m(pressure_xy_m, height_m, airborne) + offset_xy_m
        pelvis_m = np.column_stack([xy_m, height_m])
        goals = [LinkGoal(g1.PELVIS_FRAME, pelvis_m, pelvis, _PELVIS_WEIGHT)]
        slack_m = np.zeros(len(pelvis_m))
        for link, foot in zip(FOOT_LINKS, feet, strict=True):
            hip_m = pelvis_m + pelvis @ (_HIP_M * (1, foot.outward, 1))
            ankle_m, rotation = foot.ankle_pose(hip_m)
            goals.append(LinkGoal(link, ankle_m, rotation, _FOOT_WEIGHT))
            spare_m = ankle_m[:, 2] + reach_down_m(hip_m, ankle_m) - hip_m[:, 2]
            slack_m = np.minimum(slack_m, spare_m * foot.down)
        wanted_m = wanted_m + gaussian_filter1d(minimum_filter1d(slack_m, 11), 3)
    posture[:, POSITION] = pelvis_m
    return whole_body().solve(goals, posture, _POSTURE_WEIGHT)
