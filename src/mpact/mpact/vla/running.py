"""The loop round an outside policy: observe, ask, and stream its chunks while it thinks again."""

import math
import statistics
import time
from dataclasses import dataclass, field
from typing import Protocol

from mpact.robot import Robot
from mpact.vla.mapping import KeyMapping, Observation
from mpact.vla.wire import BadReply, ServerError
from mpact_core import g1
from mpact_core.errors import InputError, MotionError
from mpact_core.results import Result
from mpact_core.settings import checked_number
from mpact_core.targets import Targets

TIME_IS_UP = "the time is up; nothing has checked whether the task was done"

_MOST_FAILURES = 3  # in a row
_LONGEST_RUN_S = 3600.0
_ASK_AGAIN_S = 0.5  # or halfway through a shorter chunk
_LEAST_LEFT_S = 0.1
_OLDEST_SIGHT_S = 2.0
_CAMERA_WAIT_S, _KEEP_OPEN_S = 3.0, 0.1


class VlaClient(Protocol):
    """One policy on its server."""

    mapping: KeyMapping

    def send(self, observation: Observation, instruction: str) -> None:
        """Ask for actions, and return at once."""

    def receive(self, timeout_s: float) -> list[Targets] | None:
        """The chunk that answers the last request; None if it has not come by then."""


@dataclass
class VlaResult(Result):
    """It succeeds if the policy drove the robot until the time was up, whatever that achieved."""

    chunks: int = 0  # that were streamed
    late: int = 0  # replies that came when their time had passed
    unusable: int = 0  # replies that were empty or malformed
    reply_times_s: list[float] = field(default_factory=list, repr=False)
    hindrances: dict[str, str] = field(default_factory=dict)  # the last of each part

    @property
    def median_reply_s(self) -> float:
        """From an observation to its actions, by the robot's clock."""
        return statistics.median(self.reply_times_s) if self.reply_times_s else math.nan


def run(
    robot: Robot,
    client: VlaClient,
    instruction: str,
    *,
    seconds: float = 30.0,
    timeout_s: float = 60.0,
) -> VlaResult:
    """Let a policy drive the robot for `seconds` from its first chunk.

    The run ends sooner at a stop, when another command takes the body, when a reply takes longer
    than `timeout_s`, and after three replies in a row that are late or unusable.
    """
    if not (isinstance(instruction, str) and instruction.strip()):
        raise InputError("the instruction is empty")
    checked_number("seconds", seconds, 0, _LONGEST_RUN_S)
    checked_number("timeout_s", timeout_s, 0, _LONGEST_RUN_S)
    result = VlaResult(instruction)
    robot.end_stream()
    try:
        _Run(robot, client, result, seconds, timeout_s).go()
        result.end(TIME_IS_UP, success=True)
    except (MotionError, ServerError) as error:
        result.end(str(error), success=False)
    finally:
        robot.end_stream()
    return result


class _Run:
    """One run. Times are the robot's, but for the server's timeout."""

    def __init__(
        self, robot: Robot, client: VlaClient, result: VlaResult, seconds: float, timeout_s: float
    ) -> None:
        self._robot, self._client, self._result = robot, client, result
        self._seconds, self._timeout_s = seconds, timeout_s
        self._streaming = robot.stream(Targets())
        self._now_s = robot.state().time_s
        self._end_s = math.inf
        self._chunk_ends_s = self._ask_at_s = self._sent_s = -math.inf

    def go(self) -> None:
        failures = 0
        while self._now_s < self._end_s:
            if self._now_s < self._ask_at_s:
                self._tick()
                continue
            try:
                self._ask_and_stream()
                failures = 0
            except BadReply as error:
                if (failures := failures + 1) >= _MOST_FAILURES:
                    raise ServerError(f"{failures} replies in a row failed; {error}") from None

    def _ask_and_stream(self) -> None:
        observation, result = self._observe(), self._result
        self._client.send(observation, result.command)
        try:
            if (chunk := self._await_chunk()) is None:
                return
            result.reply_times_s.append(age_s := self._now_s - observation.time_s)
            start_s = self._start_s(observation.time_s, len(chunk))
            if start_s is not None:
                self._stream(chunk, start_s)
        except (BadReply, InputError) as error:
            result.unusable += 1
            raise BadReply(str(error)) from None
        if start_s is None:
            result.late += 1
            self._ask_at_s = self._chunk_ends_s  # what is seen from rest stays true for longer
            raise BadReply(f"the last came {age_s:.1f} s after its observation, which is too late")

    def _start_s(self, observed_s: float, steps: int) -> float | None:
        """A chunk begins when it was asked for, or now if the robot has rested since."""
        if self._chunk_ends_s <= observed_s:
            return self._now_s if self._now_s - observed_s < _OLDEST_SIGHT_S else None
        ends_s = observed_s + steps / self._client.mapping.rate_hz
        return observed_s if ends_s > self._now_s + _LEAST_LEFT_S else None

    def _stream(self, chunk: list[Targets], start_s: float) -> None:
        period_s = 1 / self._client.mapping.rate_hz
        self._send(chunk, period_s, start_s)
        self._result.chunks += 1
        self._end_s = min(self._end_s, self._now_s + self._seconds)
        self._chunk_ends_s = start_s + len(chunk) * period_s
        self._ask_at_s = start_s + min(len(chunk) * period_s / 2, _ASK_AGAIN_S)

    def _await_chunk(self) -> list[Targets] | None:
        """None if the run's time is up first. A simulation gets no further ahead than the wall."""
        deadline_s = time.monotonic() + self._timeout_s
        while self._now_s < self._end_s:
            next_tick_s = time.monotonic() + g1.TICK_S
            self._tick()
            if (chunk := self._client.receive(max(next_tick_s - time.monotonic(), 0))) is not None:
                return chunk
            if time.monotonic() > deadline_s:
                raise ServerError(f"the server has not answered for {self._timeout_s:g} s")
        return None

    def _tick(self) -> None:
        """Empty targets keep the stream open between chunks, so that no stop goes unnoticed."""
        if self._now_s > self._sent_s + _KEEP_OPEN_S or self._streaming.is_over:
            self._send([Targets()])
        self._robot.sleep(g1.TICK_S)
        self._now_s = self._robot.state().time_s

    def _send(self, chunk: list[Targets], period_s: float = 0.0, start_s: float = 0.0) -> None:
        if self._streaming.is_over and not self._streaming.success:
            raise MotionError(self._streaming.reason)
        self._sent_s = self._now_s
        self._result.hindrances |= self._streaming.hindrances
        self._streaming = self._robot.stream(chunk, period_s=period_s, start_s=start_s)

    def _observe(self) -> Observation:
        robot, image = self._robot, None
        deadline_s = self._now_s + _CAMERA_WAIT_S
        while self._client.mapping.images and (image := robot.image()) is None:
            if self._now_s > deadline_s:
                raise MotionError("the head camera sends no images")
            self._tick()
        state, hands = robot.state(), {side: robot.hand(side) for side in g1.SIDES}
        return Observation(state.time_s, state.joint_rad, hands, state.position_m[2], image)
