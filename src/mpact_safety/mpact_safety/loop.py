"""The 50 Hz control loop. The robot, the simulator, the trials and evaluation all run this one."""

from collections.abc import Callable, Iterable
from typing import Generic, Protocol, TypeVar

from mpact_core.state import MotorCommand, RobotState, SensorReading
from mpact_safety.health import Health

Answer = TypeVar("Answer")
Answer_contra = TypeVar("Answer_contra", contravariant=True)


class Plant(Protocol):
    """A robot's sensors and motors, real or simulated."""

    def sense(self) -> tuple[SensorReading, Health]:
        """Read the sensors."""

    def apply(self, command: MotorCommand) -> None:
        """Give the motors a command, and return when the next reading is due."""


class Gatekeeper(Protocol[Answer_contra]):
    """What stands between a controller and the motors: as a rule, the supervisor."""

    def observe(self, reading: SensorReading, health: Health) -> RobotState:
        """Turn a reading into the state that the controller is given."""

    def submit(self, command: Answer_contra) -> None:
        """Take one of the controller's answers."""

    def decide(self) -> MotorCommand:
        """Choose what the motors run for this tick."""


class ControlLoop(Generic[Answer]):
    """Sense, ask the controller, decide, apply.

    `ask` gives the answers to a state that came in time: usually one, and none from a controller
    that is late. Between ticks, `state` has been answered and the motors not yet told.
    """

    def __init__(
        self,
        plant: Plant,
        gatekeeper: Gatekeeper[Answer],
        ask: Callable[[RobotState], Iterable[Answer]],
    ) -> None:
        self._plant, self._gatekeeper, self._ask = plant, gatekeeper, ask
        self.state = self._observe()

    def tick(self) -> None:
        """Let 20 ms pass under the decided command, and have the next state answered."""
        self._plant.apply(self._gatekeeper.decide())
        self.state = self._observe()

    def _observe(self) -> RobotState:
        state = self._gatekeeper.observe(*self._plant.sense())
        for answer in self._ask(state):
            self._gatekeeper.submit(answer)
        return state
