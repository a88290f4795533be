"""The link to an arbiter in the same process, and the scheduler that runs commands against it."""

from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Generator, Mapping, Sequence
from typing import Any

from typing_extensions import override

from mpact_core.arrays import Floats
from mpact_core.bend import Bend
from mpact_core.errors import MotionError, MpactError
from mpact_core.paths import ArmPath
from mpact_core.results import CANCELLED, Result
from mpact_core.state import RobotState
from mpact_policy.arbiter import Arbiter, ArbiterStatus, StreamAnswer, StreamStep
from mpact_policy.link import REMEMBERED_STATES, BodyLink
from mpact_policy.ownership import FINISHED, Claim, Part
from mpact_policy.skills.choreography import Choreography


class _NextTick:
    """Awaiting this hands control back to the scheduler."""

    def __await__(self) -> Generator[None, None, None]:
        yield


class DirectLink(BodyLink):
    """Calls the arbiter itself."""

    def __init__(self, name: str, arbiter: Arbiter, recent_states: Sequence[RobotState]) -> None:
        super().__init__(name)
        self._arbiter, self._recent_states = arbiter, recent_states
        self._claim = Claim(name)
        self._playing: Claim | None = None  # of a choreography that is played for it

    @property
    @override
    def recent_states(self) -> Sequence[RobotState]:
        return self._recent_states

    @property
    @override
    def arbiter_status(self) -> ArbiterStatus:
        return self._arbiter.status()

    @override
    async def hold(self, *parts: Part) -> int:
        return self._arbiter.hold(self._claim, parts)

    @override
    async def reference_rad(self, stamp_ns: int) -> Floats:
        return self._arbiter.controller.reference.joint_rad(stamp_ns)

    @override
    async def follow_arm_path(self, path: ArmPath, start_ns: int = 0) -> int:
        return self._arbiter.follow_arm_path(self._claim, path, start_ns or self.state.stamp_ns)

    @override
    async def stream(self, step: StreamStep) -> StreamAnswer:
        return self._arbiter.stream(self._claim, step)

    @override
    async def bend(self, bend: Bend, pace: float = 1.0) -> int:
        return self._arbiter.bend(self._claim, bend, pace)

    @override
    async def drive(self, velocity: Floats) -> None:
        self._arbiter.drive(self._claim, velocity)

    @override
    async def follow_plan(
        self, name: str, skills: Floats, stamp_ns: int, *, is_first: bool
    ) -> None:
        self._arbiter.follow_plan(self._claim, name, skills, stamp_ns, is_first=is_first)

    @override
    async def steer(self, amounts: Mapping[str, float], *, release: bool = False) -> None:
        self._arbiter.steer(amounts, release=release)

    @override
    async def halt(self) -> None:
        self._arbiter.halt()
        self._claim = Claim(self.name)
        await self.hold()

    def release(self) -> None:
        """End the claim, and with it any motion that is left."""
        self._arbiter.ownership.end(self._claim, FINISHED)
        if self._playing:
            self._arbiter.ownership.end(self._playing, CANCELLED)

    @override
    async def _start_playing(self, choreography: Choreography) -> Callable[[], bool]:
        self._playing = claim = Claim(choreography.title)
        self._arbiter.perform(claim, self._arbiter.player.repertoire.load(choreography))

        def has_finished() -> bool:
            if claim.outcome not in ("", FINISHED):
                raise MotionError(claim.outcome)
            return bool(claim.outcome)

        return has_finished

    @override
    def _why_ended(self) -> str:
        return self._claim.outcome

    @override
    async def _news(self) -> None:
        await _NextTick()


class CommandScheduler:
    """Runs commands side by side, each as far as it can go between two ticks."""

    def __init__(self, arbiter: Arbiter) -> None:
        self._arbiter = arbiter
        self._recent_states = deque[RobotState](maxlen=REMEMBERED_STATES)
        self._running: dict[DirectLink, Coroutine[Any, None, None]] = {}

    def start(
        self, name: str, command: Callable[[BodyLink], Awaitable[str]], result: Result
    ) -> BodyLink:
        """Begin a command, whose returned words or MpactError will end `result`."""
        link = DirectLink(name, self._arbiter, self._recent_states)

        async def run() -> None:
            try:
                await link.hold()
                result.end(await command(link), success=True)
            except MpactError as error:
                result.end(str(error), success=False)
            finally:
                link.release()

        self._running[link] = run()
        self._resume(link)
        return link

    def advance(self, state: RobotState) -> None:
        """Show every command a new state."""
        self._recent_states.append(state)
        for link in list(self._running):
            self._resume(link)

    def interrupt_all(self, reason: str) -> None:
        """End every command now."""
        for link in list(self._running):
            link.interrupt(reason)
            self._resume(link)

    def _resume(self, link: DirectLink) -> None:
        command = self._running.pop(link)
        try:
            command.send(None)
        except StopIteration:
            return
        self._running[link] = command
