"""The simulated robots: no two alike, so that the real one is likely to be among them."""

from typing import NamedTuple

import mujoco
import numpy as np
import torch
from torch import Tensor

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_policy.model import TrackerModel
from mpact_sim_bridge.scenes import scene_spec
from mpact_sim_bridge.world import STEPS_PER_TICK
from mpact_training.tracking.policy import JOINT_COUNT

# (lowest, nominal, highest), in the order of Robots.build. The model has Dex3 hands; for
# half the robots the nominal is the lowest, which is a G1 without them.
_BUILD = {
    "floor_friction": (0.4, 1.0, 1.2),
    "torso_kg": (-1.5, 0.0, 2.5),
    "torso_centre_x_m": (-0.03, 0.0, 0.03),
    "torso_centre_y_m": (-0.03, 0.0, 0.03),
    "torso_centre_z_m": (-0.03, 0.0, 0.03),
    "left_hand_kg": (-0.53, 0.0, 0.7),
    "right_hand_kg": (-0.53, 0.0, 0.7),
    "damping_share": (0.85, 1.0, 1.15),
    "dry_friction_share": (0.0, 0.0, 0.008),  # of each joint's torque limit
    "delay_steps": (-0.49, 1.0, 3.49),  # of 5 ms, rounded
}
BUILD_SIZE = len(_BUILD)
_STIFFNESS_ERROR = 0.1
_ENCODER_BIAS_RAD = 0.01
_TILT_BIAS_RAD = 0.015
# The noisiest robot's deviations, along a history row; it knows its own last target exactly.
_SENSOR_NOISE = (*[0.15] * 3, *[0.02] * 3, *[0.005] * 29, *[0.4] * 29, *[0.0] * 29)
_ODOMETRY_SHARE, _HEADING_SHARE = 0.65, 0.9
_NEAR_NOMINAL_SHARE = 0.4  # these differ only a fifth as much, so that precision still pays


class Robots(NamedTuple):
    """One row for each robot."""

    build: Tensor  # the quantities of _BUILD, each mapped to -1..1
    kp_nm_rad: Tensor
    kd_nm_s_rad: Tensor
    delay_share: Tensor  # of a tick
    encoder_bias_rad: Tensor
    sensor_bias: Tensor  # along a history row
    sensor_noise: Tensor
    has_odometry: Tensor
    has_heading: Tensor

    def select(self, index: Tensor) -> "Robots":
        return Robots(*(column[index] for column in self))

    def motor_target_rad(self, target_rad: Tensor) -> Tensor:
        """The true angle that a motor pulls to, as it trusts its own encoder."""
        return target_rad - self.encoder_bias_rad

    def pull_nm(self, target_rad: Tensor, joint_rad: Tensor, joint_rad_s: Tensor) -> Tensor:
        """The servos' torque, before it is limited."""
        error_rad = self.motor_target_rad(target_rad) - joint_rad
        return self.kp_nm_rad * error_rad - self.kd_nm_s_rad * joint_rad_s


def training_model(self_collision: bool) -> mujoco.MjModel:
    """The simulator's G1 on a flat floor, with stiff fingers and nothing that is only seen."""
    spec = scene_spec("flat", "dex3")
    for name in g1.FINGER_JOINTS:
        spec.delete(spec.actuator(name))
        spec.delete(spec.joint(name))
    for extra in (*spec.sensors, *spec.sites, *spec.cameras):
        spec.delete(extra)
    if not self_collision:
        for geom in list(spec.geoms):
            if geom.type == mujoco.mjtGeom.mjGEOM_SPHERE:  # the corners of the soles
                geom.conaffinity = 0
            elif geom.type != mujoco.mjtGeom.mjGEOM_PLANE:
                spec.delete(geom)
    spec.compiler.fusestatic = spec.compiler.discardvisual = True
    return spec.compile()


def draw_robots(
    model: mujoco.MjModel, servos: TrackerModel, count: int, spread: float, device: torch.device
) -> tuple[Robots, dict[str, Floats]]:
    """The robots, and the fields of the MuJoCo model in which they differ."""
    spreads = spread * torch.where(torch.rand(count, 1) < _NEAR_NOMINAL_SHARE, 0.2, 1.0)

    def errors(size: int) -> Tensor:
        return spreads * (2 * torch.rand(count, size) - 1)

    low, nominal, high = torch.tensor(list(_BUILD.values())).T
    bare = (torch.rand(count, 1) < spread / 2) & torch.tensor(["hand" in name for name in _BUILD])
    nominal = torch.where(bare, low, nominal)
    build = nominal + spreads * (low + (high - low) * torch.rand(count, BUILD_SIZE) - nominal)
    build[:, -1] = build[:, -1].round()
    named = dict(zip(_BUILD, build.T[..., None], strict=True))
    kp = torch.tensor(servos.kp_nm_rad[g1.BODY]) * (1 + _STIFFNESS_ERROR * errors(JOINT_COUNT))
    kd = torch.tensor(servos.kd_nm_s_rad[g1.BODY]) * named["damping_share"]
    encoder_bias_rad = _ENCODER_BIAS_RAD * errors(JOINT_COUNT)
    gyro, speeds_and_targets = torch.zeros(count, 3), torch.zeros(count, 2 * JOINT_COUNT)
    mode = torch.rand(count, 1)
    robots = Robots(
        build=2 * (build - low) / (high - low) - 1,
        kp_nm_rad=kp.float(),
        kd_nm_s_rad=kd.float(),
        delay_share=named["delay_steps"] / STEPS_PER_TICK,
        encoder_bias_rad=encoder_bias_rad,
        sensor_bias=torch.cat(
            [gyro, _TILT_BIAS_RAD * errors(3), encoder_bias_rad, speeds_and_targets], 1
        ),
        sensor_noise=errors(1).abs() * torch.tensor(_SENSOR_NOISE),
        has_odometry=mode < _ODOMETRY_SHARE,
        has_heading=mode < _HEADING_SHARE,
    )
    fields = _model_fields(model, {name: value.numpy() for name, value in named.items()}, robots)
    return Robots(*(column.to(device) for column in robots)), fields


def _model_fields(
    model: mujoco.MjModel, build: dict[str, Floats], robots: Robots
) -> dict[str, Floats]:
    names = ("geom_friction", "body_mass", "body_ipos", "dof_frictionloss", "actuator_biasprm")
    fields = {name: np.stack([getattr(model, name)] * len(robots.build)) for name in names}
    fields["geom_friction"][..., 0] = build["floor_friction"]
    torso = model.body(g1.TORSO_FRAME).id
    fields["body_mass"][:, [torso]] += build["torso_kg"]
    fields["body_ipos"][:, torso] += np.hstack([build[f"torso_centre_{axis}_m"] for axis in "xyz"])
    for side in g1.SIDES:
        fields["body_mass"][:, [model.body(g1.WRIST_FRAME[side]).id]] += build[f"{side}_hand_kg"]
    limit_nm = model.actuator_forcerange[:, 1]
    fields["dof_frictionloss"][:, 6:] = build["dry_friction_share"] * limit_nm
    fields["actuator_biasprm"][..., 1] = -robots.kp_nm_rad.numpy()
    fields["actuator_biasprm"][..., 2] = -robots.kd_nm_s_rad.numpy()
    return fields
