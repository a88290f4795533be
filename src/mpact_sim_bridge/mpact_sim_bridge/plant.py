"""A MuJoCo world as the control loop's plant, with a real robot's noise and delay."""

from collections import deque
from typing import Protocol

from mpact_core.state import MotorCommand, SensorReading
from mpact_safety.health import HEALTHY, Health
from mpact_sim_bridge.noise import SensorNoise
from mpact_sim_bridge.robot import PHYSICS_STEP_S
from mpact_sim_bridge.world import STEPS_PER_TICK

PHYSICS_STEP_MS = round(1000 * PHYSICS_STEP_S)


class SimulatedRobot(Protocol):
    """What the plant needs of a `World`, or of a stand-in for one."""

    def sense(self) -> SensorReading:
        """What the sensors measure, without noise."""

    def tick(self, command: MotorCommand, delay_steps: int = 1) -> None:
        """Advance 20 ms."""


class SimulatedPlant:
    """Without a `noise_seed` the sensors are exact. `health` is whatever it is set to."""

    def __init__(
        self, world: SimulatedRobot, noise_seed: int | None = None, delay_ms: int = PHYSICS_STEP_MS
    ) -> None:
        self.health = HEALTHY
        self._world = world
        self._noise = None if noise_seed is None else SensorNoise(noise_seed, world.sense())
        late_ticks, self._late_steps = divmod(delay_ms // PHYSICS_STEP_MS, STEPS_PER_TICK)
        self._under_way = deque[MotorCommand](maxlen=late_ticks + 1)

    def sense(self) -> tuple[SensorReading, Health]:
        """Read the sensors."""
        reading = self._world.sense()
        return (self._noise(reading) if self._noise else reading), self.health

    def apply(self, command: MotorCommand) -> None:
        """Simulate 20 ms, in which the command reaches the motors after its delay."""
        self._under_way.append(command)
        self._world.tick(self._under_way[0], self._late_steps)
