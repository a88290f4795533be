"""One policy following one clip in MuJoCo, until the clip ends or the success rule fails."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Literal

import mujoco
import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.motion import QPOS_SIZE, QUAT, MotionClip
from mpact_core.state import MotorCommand, RobotState
from mpact_core.whole_body import whole_body
from mpact_policy.odometry import LegOdometry
from mpact_sim_bridge.noise import SensorNoise
from mpact_sim_bridge.robot import PHYSICS_STEP_S
from mpact_sim_bridge.world import STEPS_PER_TICK, World
from mpact_training.validation.policies import OPEN_FINGERS_RAD, Policy

# BeyondMimic's 14 links, with the pelvis first.
LINKS = (
    g1.PELVIS_FRAME,
    *(f"{side}_{name}_link" for side in g1.SIDES for name in ("hip_roll", "knee", "ankle_roll")),
    g1.TORSO_FRAME,
    *(f"{s}_{name}_link" for s in g1.SIDES for name in ("shoulder_roll", "elbow", "wrist_yaw")),
)
PHYSICS_STEP_MS = round(1000 * PHYSICS_STEP_S)
_JUDGED = [i for i, link in enumerate(LINKS) if i == 0 or "ankle" in link or "wrist" in link]
_MAX_HEIGHT_ERROR_M = 0.25
_MAX_ORIENTATION_ERROR_RAD = 1.0


@dataclass(frozen=True)
class Conditions:
    odometry: Literal["true", "legs", "none"] = "true"
    hands: g1.Hands = "none"
    delay_ms: int = PHYSICS_STEP_MS  # from a state to its answer; whole physics steps
    noise_seed: int | None = None  # without one, the sensors are exact


@dataclass(frozen=True)
class Rollout:
    """Arrays have one row for each of the clip's frames that was reached."""

    clip: MotionClip
    failure: str | None
    qpos: Floats
    link_error_m: Floats  # (frames, 14, 3): the robot's links minus the reference's
    believed_m: Floats  # the pelvis position that the policy was given
    joint_nm: Floats
    target_rad: Floats


def roll_out(
    policy: Policy,
    clip: MotionClip,
    conditions: Conditions,
    shove_m_s: tuple[float, float] = (0, 0),
) -> Rollout:
    """Start on the clip's first frame at its velocity, plus a shove along x and y."""
    world = _world(conditions.hands)
    world.reset()
    qvel = clip.qvel()[0]
    qvel[:2] += shove_m_s
    qpos = np.concatenate([clip.qpos[0], OPEN_FINGERS_RAD])
    world.place_robot(qpos[: len(world.robot_qpos)], qvel)
    bodies = [world.model.body(link).id for link in LINKS]
    reference_m, _ = whole_body().link_poses(clip.qpos, LINKS)

    policy.start(clip, "heading" if conditions.odometry == "none" else "odometry")
    sensors = _Sensors(world, conditions)
    late_ticks, late_steps = divmod(conditions.delay_ms // PHYSICS_STEP_MS, STEPS_PER_TICK)
    commands: list[MotorCommand] = []
    rows = []
    for frame in range(len(clip)):
        mujoco.mj_kinematics(world.model, world.data)  # a step leaves the links one step behind
        qpos = world.robot_qpos[:QPOS_SIZE]
        error_m = world.data.xpos[bodies] - reference_m[frame]
        state = sensors.state(commands[-1] if commands else None)
        rows.append((qpos, error_m, state.pelvis_position_m, state.joint_nm, state.last_target_rad))
        failure = _failure(error_m, qpos[QUAT], clip.qpos[frame, QUAT])
        if failure:
            break
        commands.append(policy.command(state, frame))
        if not np.isfinite(commands[-1].target_rad).all():
            failure = "non-finite target"
            break
        world.tick(commands[max(0, frame - late_ticks)], late_steps)
    return Rollout(clip, failure, *map(np.array, zip(*rows, strict=True)))


class _Sensors:
    """The state as the policy gets it: with noise, and with the position that was asked for."""

    def __init__(self, world: World, conditions: Conditions) -> None:
        self._world = world
        seed = conditions.noise_seed
        self._noise = None if seed is None else SensorNoise(seed, world.sense())
        self._odometry = LegOdometry() if conditions.odometry == "legs" else None
        self._origin_m = world.robot_qpos[:3] * (1, 1, 0)

    def state(self, last: MotorCommand | None) -> RobotState:
        reading = self._world.sense()
        if self._noise:
            reading = self._noise(reading)
        position_m = self._world.robot_qpos[:3]
        if self._odometry:
            position_m = self._origin_m + self._odometry.update(reading)
        return RobotState(
            **vars(reading),
            pelvis_position_m=position_m,
            last_target_rad=last.target_rad if last else reading.joint_rad,
            following=True,
        )


def _failure(link_error_m: Floats, quat_wxyz: Floats, reference_wxyz: Floats) -> str | None:
    height_error_m = np.abs(link_error_m[_JUDGED, 2])
    if height_error_m.max() > _MAX_HEIGHT_ERROR_M:
        return f"{LINKS[_JUDGED[height_error_m.argmax()]].removesuffix('_link')} height"
    if abs(quat_wxyz @ reference_wxyz) < math.cos(_MAX_ORIENTATION_ERROR_RAD / 2):
        return "pelvis orientation"
    return None


@cache
def _world(hands: g1.Hands) -> World:
    return World("flat", hands)
