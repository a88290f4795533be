"""One policy following one clip in MuJoCo, until the clip ends or the success rule fails."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import Literal

import mujoco
import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import STOCK_BODY
from mpact_core.motion import QPOS_SIZE, QUAT, MotionClip
from mpact_core.state import MotorCommand, RobotState, SensorReading
from mpact_core.whole_body import whole_body
from mpact_policy.odometry import LegOdometry
from mpact_safety.health import Health
from mpact_safety.loop import ControlLoop
from mpact_sim_bridge.plant import PHYSICS_STEP_MS, SimulatedPlant
from mpact_sim_bridge.world import World
from mpact_training.validation.model_file import ModelFileWorld
from mpact_training.validation.policies import OPEN_FINGERS_RAD, Policy

# BeyondMimic's 14 links, with the pelvis first.
LINKS = (
    g1.PELVIS_FRAME,
    *(f"{side}_{name}_link" for side in g1.SIDES for name in ("hip_roll", "knee", "ankle_roll")),
    g1.TORSO_FRAME,
    *(f"{s}_{name}_link" for s in g1.SIDES for name in ("shoulder_roll", "elbow", "wrist_yaw")),
)
_JUDGED = [i for i, link in enumerate(LINKS) if i == 0 or "ankle" in link or "wrist" in link]
_MAX_HEIGHT_ERROR_M = 0.25
_MAX_ORIENTATION_ERROR_RAD = 1.0


@dataclass(frozen=True)
class Conditions:
    """The robot that a policy is scored on, and what the policy knows of it."""

    odometry: Literal["true", "legs", "none"] = "true"
    hands: g1.Hands = "none"
    delay_ms: int = PHYSICS_STEP_MS  # from a state to its answer; whole physics steps
    noise_seed: int | None = None  # without one, the sensors are exact
    body: str = STOCK_BODY
    model_file: Path | None = None  # a MuJoCo scene with a G1, in place of `hands` and `body`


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
    world = _world(conditions.hands, conditions.body, conditions.model_file)
    world.reset()
    qvel = clip.qvel()[0]
    qvel[:2] += shove_m_s
    qpos = np.concatenate([clip.qpos[0], OPEN_FINGERS_RAD])
    world.place_robot(qpos[: len(world.robot_qpos)], qvel)
    bodies = [world.model.body(link).id for link in LINKS]
    reference_m, _ = whole_body().link_poses(clip.qpos, LINKS)

    policy.start(clip, "heading" if conditions.odometry == "none" else "odometry")
    plant = SimulatedPlant(world, conditions.noise_seed, conditions.delay_ms)
    gatekeeper, frames = _Unsupervised(world, conditions), count()
    loop = ControlLoop(plant, gatekeeper, lambda state: [policy.command(state, next(frames))])
    rows = []
    for frame in range(len(clip)):
        if frame:
            loop.tick()
        mujoco.mj_kinematics(world.model, world.data)  # a step leaves the links one step behind
        qpos, state = world.robot_qpos[:QPOS_SIZE], loop.state
        error_m = world.data.xpos[bodies] - reference_m[frame]
        rows.append((qpos, error_m, state.pelvis_position_m, state.joint_nm, state.last_target_rad))
        failure = _failure(error_m, qpos[QUAT], clip.qpos[frame, QUAT])
        if not (failure or np.isfinite(gatekeeper.decide().target_rad).all()):
            failure = "non-finite target"
        if failure:
            break
    return Rollout(clip, failure, *map(np.array, zip(*rows, strict=True)))


class _Unsupervised:
    """Stands in for the supervisor, so that a score is the policy's own and no guard's."""

    def __init__(self, world: World | ModelFileWorld, conditions: Conditions) -> None:
        self._world = world
        self._odometry = LegOdometry() if conditions.odometry == "legs" else None
        self._origin_m = world.robot_qpos[:3] * (1, 1, 0)
        self._command: MotorCommand | None = None

    def observe(self, reading: SensorReading, health: Health) -> RobotState:
        position_m = self._world.robot_qpos[:3]
        if self._odometry:
            position_m = self._origin_m + self._odometry.update(reading)
        return RobotState(
            **vars(reading),
            pelvis_position_m=position_m,
            last_target_rad=self._command.target_rad if self._command else reading.joint_rad,
            following=True,
        )

    def submit(self, command: MotorCommand) -> None:
        self._command = command

    def decide(self) -> MotorCommand:
        assert self._command is not None, "the policy answers every state"
        return self._command


def _failure(link_error_m: Floats, quat_wxyz: Floats, reference_wxyz: Floats) -> str | None:
    height_error_m = np.abs(link_error_m[_JUDGED, 2])
    if height_error_m.max() > _MAX_HEIGHT_ERROR_M:
        return f"{LINKS[_JUDGED[height_error_m.argmax()]].removesuffix('_link')} height"
    if abs(quat_wxyz @ reference_wxyz) < math.cos(_MAX_ORIENTATION_ERROR_RAD / 2):
        return "pelvis orientation"
    return None


@cache
def _world(hands: g1.Hands, body: str, model_file: Path | None) -> World | ModelFileWorld:
    return ModelFileWorld(model_file) if model_file else World("flat", hands, body)
