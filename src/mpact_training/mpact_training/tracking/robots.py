"""The simulated robots: no two alike, so that the real one is likely to be among them."""

import math
from typing import NamedTuple

import mujoco
import numpy as np
import torch
from torch import Tensor

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import STRONG_HIP_PITCH
from mpact_policy.model import TrackerModel
from mpact_sim_bridge.noise import GYRO_RAD_S, JOINT_RAD, JOINT_RAD_S, ORIENTATION_RAD
from mpact_sim_bridge.robot import robot_spec
from mpact_sim_bridge.world import STEPS_PER_TICK
from mpact_training.skills.observation import HISTORY_JOINTS
from mpact_training.tracking.policy import JOINT_COUNT

# (lowest, nominal, highest), in the order of Robots.build. The model has Dex3 hands.
_BUILD = {
    "floor_friction": (0.4, 1.0, 1.2),
    "torso_kg": (-1.5, 0.0, 2.5),
    "torso_centre_x_m": (-0.03, 0.0, 0.03),
    "torso_centre_y_m": (-0.03, 0.0, 0.03),
    "torso_centre_z_m": (-0.03, 0.0, 0.03),
    "left_hand_kg": (-0.53, 0.0, 1.5),  # the lowest is a G1 without hands
    "right_hand_kg": (-0.53, 0.0, 1.5),
    "damping_share": (0.85, 1.0, 1.15),
    "dry_friction_share": (0.0, 0.0, 0.012),  # of each joint's torque limit
    "extra_armature_kg_m2": (0.0, 0.0, 0.007),  # published models disagree by this much
    "strong_hip_pitch": (0.0, 0.0, 1.0),  # the gear of mode_machine 11 and 15
    "delay_steps": (-0.49, 1.0, 5.49),  # of 5 ms, rounded
}
BUILD_SIZE = len(_BUILD)
_STIFFNESS_ERROR = 0.1
_MAX_SLOPE_RAD = math.radians(5.0)
_GRAVITY_M_S2 = 9.81
# The worst robot's sensors, as multiples of the errors that the simulator assumes.
_WORST_OFFSET, _WORST_NOISE = 3.0, 5.0
# Shares of the robots.
_BARE_SHARE, _LOADED_SHARE, _STRONG_HIP_SHARE, _SLOPE_SHARE = 0.25, 0.35, 0.35, 0.3
_ODOMETRY_SHARE, _HEADING_SHARE = 0.7, 0.92
_NEAR_NOMINAL_SHARE = 0.4  # these differ only a fifth as much, so that precision still pays

_HULL_VERTICES = 32
# Shapes that lie almost wholly inside their neighbours.
_HIDDEN_SHAPES = ("logo", "thumb_0", "thumb_1", "shoulder_pitch", "shoulder_roll", "wrist_roll")
_FLOOR, _TRUNK, _LEFT_LEG, _RIGHT_LEG, _LEFT_ARM, _RIGHT_ARM = (1 << bit for bit in range(6))
_MEETS = {
    _TRUNK: 0,
    _LEFT_LEG: _RIGHT_LEG,
    _RIGHT_LEG: 0,
    _LEFT_ARM: _TRUNK | _LEFT_LEG | _RIGHT_LEG | _RIGHT_ARM,
    _RIGHT_ARM: _TRUNK | _LEFT_LEG | _RIGHT_LEG,
}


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
    floor_normal: Tensor  # a unit vector in the world

    def select(self, index: Tensor) -> "Robots":
        """Some of the rows."""
        return Robots(*(column[index] for column in self))

    def motor_target_rad(self, target_rad: Tensor) -> Tensor:
        """The true angle that a motor pulls to, as it trusts its own encoder."""
        return target_rad - self.encoder_bias_rad

    def pull_nm(self, target_rad: Tensor, joint_rad: Tensor, joint_rad_s: Tensor) -> Tensor:
        """The servos' torque, before it is limited."""
        error_rad = self.motor_target_rad(target_rad) - joint_rad
        return self.kp_nm_rad * error_rad - self.kd_nm_s_rad * joint_rad_s


def training_model(self_collision: bool) -> mujoco.MjModel:
    """The simulator's G1 on a floor, with stiff fingers, coarse hulls and no visual shapes.

    Only the soles meet the floor, since an episode has ended before anything else could.
    """
    spec = robot_spec("dex3")
    for name in g1.FINGER_JOINTS:
        spec.delete(spec.actuator(name))
        spec.delete(spec.joint(name))
    for extra in (*spec.sensors, *spec.sites, *spec.cameras):
        spec.delete(extra)
    for mesh in spec.meshes:
        mesh.maxhullvert = _HULL_VERTICES
    for geom in list(spec.geoms):
        link = geom.parent.name
        is_sole = geom.type == mujoco.mjtGeom.mjGEOM_SPHERE
        is_needed = self_collision and not any(part in link for part in _HIDDEN_SHAPES)
        if not (geom.contype and (is_sole or is_needed)):
            spec.delete(geom)
            continue
        geom.contype = _limb(link)
        geom.conaffinity = _FLOOR if is_sole else _MEETS[geom.contype]
    plane = mujoco.mjtGeom.mjGEOM_PLANE
    spec.worldbody.add_geom(type=plane, size=[0, 0, 1], contype=_FLOOR, conaffinity=0)
    spec.compiler.fusestatic = spec.compiler.discardvisual = True
    spec.option.tolerance = 1e-5
    return spec.compile()


def _limb(link: str) -> int:
    is_leg = any(part in link for part in ("hip", "knee", "ankle"))
    if link.startswith("left"):
        return _LEFT_LEG if is_leg else _LEFT_ARM
    if link.startswith("right"):
        return _RIGHT_LEG if is_leg else _RIGHT_ARM
    return _TRUNK


def draw_robots(
    model: mujoco.MjModel, servos: TrackerModel, count: int, spread: float, device: torch.device
) -> tuple[Robots, dict[str, Floats]]:
    """The robots, and the fields of the MuJoCo model in which they differ."""
    spreads = spread * torch.where(torch.rand(count, 1) < _NEAR_NOMINAL_SHARE, 0.2, 1.0)

    def errors(size: int) -> Tensor:
        return spreads * (2 * torch.rand(count, size) - 1)

    build = _draw_builds(spread, spreads)
    low, _, high = torch.tensor(list(_BUILD.values())).T
    kp = torch.tensor(servos.kp_nm_rad[g1.BODY]) * (1 + _STIFFNESS_ERROR * errors(JOINT_COUNT))
    kd = torch.tensor(servos.kd_nm_s_rad[g1.BODY]) * build["damping_share"]
    # Along a history row, which ends with the last target: that a robot knows exactly.
    sensors = [GYRO_RAD_S] * 3 + [ORIENTATION_RAD] * 3
    sensors += [JOINT_RAD] * JOINT_COUNT + [JOINT_RAD_S] * JOINT_COUNT
    offset, noise = torch.tensor([*sensors, *[(0.0, 0.0)] * JOINT_COUNT]).T
    sensor_bias = _WORST_OFFSET * offset * errors(len(offset))
    mode = torch.rand(count, 1)
    slope_rad = _MAX_SLOPE_RAD * errors(1) * (torch.rand(count, 1) < _SLOPE_SHARE)
    downhill = torch.nn.functional.normalize(torch.randn(count, 2))
    robots = Robots(
        build=2 * (torch.cat(list(build.values()), 1) - low) / (high - low) - 1,
        kp_nm_rad=kp.float(),
        kd_nm_s_rad=kd.float(),
        delay_share=build["delay_steps"] / STEPS_PER_TICK,
        encoder_bias_rad=sensor_bias[:, HISTORY_JOINTS],
        sensor_bias=sensor_bias,
        sensor_noise=_WORST_NOISE * noise * errors(1).abs(),
        has_odometry=mode < _ODOMETRY_SHARE,
        has_heading=mode < _HEADING_SHARE,
        floor_normal=torch.cat([slope_rad.sin() * downhill, slope_rad.cos()], 1),
    )
    fields = _model_fields(model, {name: value.numpy() for name, value in build.items()}, robots)
    return Robots(*(column.to(device) for column in robots)), fields


def _draw_builds(spread: float, spreads: Tensor) -> dict[str, Tensor]:
    """Each quantity of _BUILD, as a column. `spreads` is how far each robot may differ."""

    def some(share: float) -> Tensor:
        return torch.rand_like(spreads) < spread * share

    build = {
        name: nominal + spreads * (torch.empty_like(spreads).uniform_(low, high) - nominal)
        for name, (low, nominal, high) in _BUILD.items()
    }
    bare = some(_BARE_SHARE)
    for name in ("left_hand_kg", "right_hand_kg"):
        usual_kg = torch.where(bare, _BUILD[name][0], 0.0)
        build[name] = torch.where(some(_LOADED_SHARE), build[name], usual_kg)
    build["strong_hip_pitch"] = some(_STRONG_HIP_SHARE).float()
    build["delay_steps"] = build["delay_steps"].round()
    return build


def _model_fields(
    model: mujoco.MjModel, build: dict[str, Floats], robots: Robots
) -> dict[str, Floats]:
    names = (
        "geom_friction", "body_mass", "body_ipos", "dof_frictionloss", "dof_armature",
        "actuator_biasprm", "actuator_forcerange", "jnt_actfrcrange",
    )  # fmt: skip
    fields = {name: np.stack([getattr(model, name)] * len(robots.build)) for name in names}
    fields["geom_friction"][..., 0] = build["floor_friction"]
    torso = model.body(g1.TORSO_FRAME).id
    fields["body_mass"][:, [torso]] += build["torso_kg"]
    fields["body_ipos"][:, torso] += np.hstack([build[f"torso_centre_{axis}_m"] for axis in "xyz"])
    strong = build["strong_hip_pitch"][:, 0] > 0
    limits_nm = -STRONG_HIP_PITCH.torque_nm, STRONG_HIP_PITCH.torque_nm
    for side in g1.SIDES:
        fields["body_mass"][:, [model.body(g1.WRIST_FRAME[side]).id]] += build[f"{side}_hand_kg"]
        hip = model.joint(f"{side}_hip_pitch_joint")
        fields["dof_armature"][strong, hip.dofadr[0]] = STRONG_HIP_PITCH.armature_kg_m2
        fields["jnt_actfrcrange"][strong, hip.id] = limits_nm
        fields["actuator_forcerange"][strong, model.actuator(hip.name).id] = limits_nm
    limit_nm = model.actuator_forcerange[:, 1]
    fields["dof_frictionloss"][:, 6:] = build["dry_friction_share"] * limit_nm
    fields["dof_armature"][:, 6:] += build["extra_armature_kg_m2"]
    fields["actuator_biasprm"][..., 1] = -robots.kp_nm_rad.numpy()
    fields["actuator_biasprm"][..., 2] = -robots.kd_nm_s_rad.numpy()
    # The simulator's floor stays level, and gravity leans instead: see `floor.py`.
    fields["opt.gravity"] = -_GRAVITY_M_S2 * robots.floor_normal.numpy() * (-1, -1, 1)
    return fields
