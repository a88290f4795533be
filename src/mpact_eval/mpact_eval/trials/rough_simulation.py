"""The whole-body stack in one process, with noisy sensors, late commands, slopes and loads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import mujoco
import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.rotations import tilt_rad
from mpact_core.state import JointCommand, RobotState, SensorReading
from mpact_policy.arbiter import Arbiter
from mpact_policy.model import TrackerModel
from mpact_policy.ownership import Claim
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.choreography import Choreography
from mpact_policy.skills.library import SkillLibrary
from mpact_safety.health import Health
from mpact_safety.loop import ControlLoop
from mpact_safety.supervisor import Supervisor
from mpact_sim_bridge.plant import SimulatedPlant
from mpact_sim_bridge.scene_description import Floor, SceneDescription
from mpact_sim_bridge.world import World

DELAY_MS = 15

_FALLEN_HEIGHT_M, _FALLEN_TILT_RAD = 0.35, 1.0
_LOAD_IN_WRIST_M = np.array([0.13, 0.0, 0.0])  # between the fingertips


@dataclass(frozen=True)
class Roughness:
    """What stays the same through one simulation."""

    seed: int = 0  # of the sensors' errors
    slope_deg: float = 0.0  # uphill, ahead of where the robot starts
    left_slope_deg: float = 0.0  # uphill, to its left
    load_kg: float = 0.0
    loaded_side: g1.Side = "right"
    odometry: bool = True


class _FailingPlant(SimulatedPlant):
    distort: Callable[[SensorReading], SensorReading] | None = None

    def sense(self) -> tuple[SensorReading, Health]:
        reading, health = super().sense()
        return (self.distort(reading) if self.distort else reading), health


class RoughSimulation:
    """A robot that stands on an open floor. Time passes only in `run`.

    Attributes:
        plant: set its `health` or its `distort` to make the robot or a sensor fail.
        is_tracker_silent: while set, no command reaches the supervisor.
    """

    def __init__(self, tracker: Path, conditions: Roughness) -> None:
        model, library = _load(tracker)
        slope_deg = conditions.slope_deg, conditions.left_slope_deg
        self.world = _world(slope_deg, conditions.load_kg, conditions.loaded_side)
        self.world.reset()
        self.plant = _FailingPlant(self.world, conditions.seed, DELAY_MS)
        self.supervisor = Supervisor(model, engaged=True, odometry=conditions.odometry)
        self.arbiter = Arbiter(model, TrackerSettings(odometry=conditions.odometry), library)
        self.library = library
        self.is_tracker_silent = self.fell = False
        self._loop = ControlLoop(self.plant, self.supervisor, self._ask)
        self.run(0.5)

    @property
    def seconds(self) -> float:
        """Since the start."""
        return self.world.stamp_ns / 1e9

    @property
    def state(self) -> RobotState:
        """What the stack believes."""
        return self._loop.state

    def run(self, seconds: float) -> None:
        """Let time pass, unless the robot has fallen."""
        world, floor = self.world, self.world.description.floor
        for _ in range(round(seconds / g1.TICK_S)):
            if self.fell:
                return
            self._loop.tick()
            qpos = world.data.qpos
            is_low = qpos[2] - floor.height_m(qpos) < _FALLEN_HEIGHT_M
            self.fell = bool(is_low) or tilt_rad(qpos[3:7]) > _FALLEN_TILT_RAD

    def push(self, velocity_m_s: Floats) -> None:
        """Add to the robot's velocity along the floor, at once."""
        self.world.data.qvel[:2] += velocity_m_s

    def perform(self, choreography: Choreography) -> None:
        """Begin a choreography, as a client would."""
        loaded = self.arbiter.player.repertoire.load(choreography)
        self.arbiter.perform(Claim(choreography.title), loaded)

    def _ask(self, state: RobotState) -> list[JointCommand]:
        command = self.arbiter.step(state)
        return [] if self.is_tracker_silent else [command]


@cache
def _load(tracker: Path) -> tuple[TrackerModel, SkillLibrary]:
    model = TrackerModel(tracker)
    return model, SkillLibrary.load(model)


@cache  # compiling a world takes as long as several simulated seconds
def _world(slope_deg: tuple[float, float], load_kg: float, side: g1.Side) -> World:
    world = World(SceneDescription(floor=Floor(slope_deg=slope_deg)), "dex3")
    wrist = world.model.body(g1.WRIST_FRAME[side])
    wrist.ipos = (wrist.mass * wrist.ipos + load_kg * _LOAD_IN_WRIST_M) / (wrist.mass + load_kg)
    wrist.mass += load_kg
    mujoco.mj_setConst(world.model, world.data)
    return world
