"""A command's link to the body. Whatever moves the robot over time is written against this.

The logic is then the same in a node, where `RosLink` reaches the arbiter over ROS, and in one
process, where `DirectLink` calls it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

from mpact_core.arrays import Floats
from mpact_core.bend import Bend
from mpact_core.errors import MotionError
from mpact_core.paths import ArmPath
from mpact_core.state import RobotState
from mpact_policy.arbiter import SUPERVISOR_TOOK_OVER, ArbiterStatus, StreamAnswer, StreamStep
from mpact_policy.ownership import Part
from mpact_policy.skills.choreography import Choreography

REMEMBERED_STATES = 20
_POLL_NS = 100_000_000
_STANDING_WITHIN_NS = 8_000_000_000


class BodyLink(ABC):
    """One command's claim on the body, and its sense of time.

    Every wait raises a MotionError with the reason once the command is cancelled, has lost a part
    that it held, or the supervisor has stepped in. When the command ends, its motion comes to rest.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        # Told of each time that is waited for, which is how far lock step may run.
        self.on_wait: Callable[[int], None] = lambda stamp_ns: None
        self._interruption = ""

    @property
    @abstractmethod
    def recent_states(self) -> Sequence[RobotState]:
        """The last few states, oldest first."""

    @property
    @abstractmethod
    def arbiter_status(self) -> ArbiterStatus:
        """Who has what."""

    @property
    def state(self) -> RobotState:
        """The newest state."""
        return self.recent_states[-1]

    def interrupt(self, reason: str) -> None:
        """Make the command's present or next wait fail."""
        self._interruption = self._interruption or reason

    def check(self) -> None:
        """Raise a MotionError if the command may not go on."""
        if reason := self._interruption or self._why_ended():
            raise MotionError(reason)
        if not self.state.following:
            raise MotionError(SUPERVISOR_TOOK_OVER)

    async def wait_until(self, stamp_ns: int) -> None:
        """Let the robot's time pass."""
        self.check()
        if self.state.stamp_ns < stamp_ns:
            self.on_wait(stamp_ns)
        while self.state.stamp_ns < stamp_ns:
            await self._news()
            self.check()

    async def stand_still(self) -> None:
        """End any steering, and wait until the base has stopped. Hold the base first."""
        if self.arbiter_status.steering:
            await self.steer({}, release=True)
        deadline_ns = self.state.stamp_ns + _STANDING_WITHIN_NS
        while self.arbiter_status.playing:
            if self.state.stamp_ns > deadline_ns:
                raise MotionError("the robot did not come to a stand")
            await self.wait_until(self.state.stamp_ns + _POLL_NS)

    async def play(self, choreography: Choreography) -> None:
        """Give up all parts, and play a choreography to its end."""
        await self.hold()
        has_finished = await self._start_playing(choreography)
        while not has_finished():
            await self.wait_until(self.state.stamp_ns + _POLL_NS)

    @abstractmethod
    async def hold(self, *parts: Part) -> int:
        """Have these parts and no others. Returns when the arms among them will be at rest."""

    @abstractmethod
    async def reference_rad(self, stamp_ns: int) -> Floats:
        """Where the reference has all of g1.JOINTS at a time, by the paths so far."""

    @abstractmethod
    async def follow_arm_path(self, path: ArmPath, start_ns: int = 0) -> int:
        """Take an arm and start it on a path, as `ReferenceStream.follow` does. Returns its end."""

    @abstractmethod
    async def stream(self, step: StreamStep) -> StreamAnswer:
        """Move the parts that are held as one tick of a stream wants."""

    @abstractmethod
    async def bend(self, bend: Bend, pace: float = 1.0) -> int:
        """Take the base, and crouch and lean until it is given up. Returns when that is done."""

    @abstractmethod
    async def drive(self, velocity: Floats) -> None:
        """Take the base, and walk for half a second: forward and left in m/s, turning in rad/s."""

    @abstractmethod
    async def follow_plan(
        self, name: str, skills: Floats, stamp_ns: int, *, is_first: bool
    ) -> None:
        """Take the base, and play skills for the ticks after `stamp_ns`."""

    @abstractmethod
    async def steer(self, amounts: Mapping[str, float], *, release: bool = False) -> None:
        """Ramp steering controls to these amounts."""

    @abstractmethod
    async def halt(self) -> None:
        """End every other command and all steering. This one goes on, holding nothing."""

    @abstractmethod
    async def _start_playing(self, choreography: Choreography) -> Callable[[], bool]:
        """Returns a test of whether it has finished, which raises if it ended otherwise."""

    @abstractmethod
    def _why_ended(self) -> str:
        """Why the claim is over; empty while it lasts."""

    @abstractmethod
    async def _news(self) -> None:
        """Wait for a new state, or for anything else that might end the command."""
