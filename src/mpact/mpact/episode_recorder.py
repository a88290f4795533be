"""Recording demonstrations of what a robot does, however it is moved."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from mpact.robot import Robot
from mpact.watching import Listener
from mpact_core.arrays import Floats, RgbImage
from mpact_core.bundle import Domain
from mpact_core.errors import InputError, MpactError, SetupError
from mpact_core.instruction import checked_instruction
from mpact_core.settings import checked_number
from mpact_core.state import RobotState
from mpact_data.hands.episode_buffer import MAX_EPISODE_S, EpisodeBuffer

_STACK_PATIENCE_S = 10.0
_CAMERA_PATIENCE_S = 2.0  # a stack may have no camera


@dataclass(frozen=True)
class KeptEpisode:
    """An episode that has been written."""

    path: Path
    seconds: float
    images: int
    depth_images: int


class EpisodeRecorder:
    """Writes episodes to a folder, beside those that it holds. It never moves the robot.

    It hears the robot whenever the program waits for it, as in `sleep` or `wait_until`. Of the
    camera it keeps at most `image_hz` colour images a second, and `depth_hz` with depth.
    """

    def __init__(
        self, robot: Robot, folder: str | Path, *, image_hz: float = 60.0, depth_hz: float = 2.0
    ) -> None:
        self.folder = Path(folder)
        self._robot, self._buffer = robot, EpisodeBuffer(robot.backend.robot_settings())
        self._images = _Pace(checked_number("image_hz", image_hz, 0.01, 1000))
        self._depths = _Pace(checked_number("depth_hz", depth_hz, 0.01, 1000))
        self._instruction: str | None = None  # None between episodes
        self._has_image = self._has_depth = self._is_ready = False
        listener = Listener(
            on_state=self._on_state,
            on_reference=self._buffer.add_reference,
            on_image=self._on_image,
            on_depth=self._on_depth,
            wants_image=self._wants_image,
        )
        robot.listen(listener)

    @property
    def is_recording(self) -> bool:
        """Whether an episode has begun, and is neither kept nor discarded."""
        return self._instruction is not None

    @property
    def seconds(self) -> float:
        """How long the episode under way has lasted; zero between episodes."""
        return self._buffer.seconds

    @property
    def now_ns(self) -> int:
        """The stamp of the newest state that was heard."""
        return self._buffer.now_ns

    def prepare(self) -> None:
        """Make the folder, and wait until the stack's topics arrive. The first `begin` does too."""
        if self._is_ready:
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"episodes cannot be written to {self.folder}: {error}") from error
        robot, buffer = self._robot, self._buffer
        if not robot.wait_until(lambda: buffer.now_ns, _STACK_PATIENCE_S):
            raise SetupError(f"waited {_STACK_PATIENCE_S:g} s in vain for the robot's state")
        if not robot.wait_until(lambda: buffer.has_reference, _STACK_PATIENCE_S):
            raise SetupError(f"waited {_STACK_PATIENCE_S:g} s in vain for the tracker's reference")
        robot.wait_until(lambda: self._has_image and self._has_depth, _CAMERA_PATIENCE_S)
        self._is_ready = True

    def begin(self, instruction: str = "") -> None:
        """Start an episode of a task, or with no instruction of play."""
        if self.is_recording:
            raise InputError("an episode is being recorded; keep or discard it first")
        instruction = checked_instruction(instruction) if instruction else ""
        self.prepare()
        self._instruction = instruction
        # Not the last state that was heard: the program may not have listened since a reset.
        self._buffer.start_ns = round(self._robot.state().time_s * 1e6) * 1000 - 1000
        self._images.restart()
        self._depths.restart()

    def keep(self, *, instruction: str | None = None, declined: bool = False) -> KeptEpisode:
        """End the episode with a look at how things stand, and write it.

        `instruction` replaces the one that it began with. `declined` marks a scene in which the
        task cannot be done. An episode that is too short or too long, or that has a hole, raises
        an InputError; either way the next can begin.
        """
        if self._instruction is None:
            raise InputError("no episode is being recorded")
        instruction = checked_instruction(instruction) if instruction else self._instruction
        try:
            if self._buffer.start_ns is None:
                raise InputError(f"it lasted over {MAX_EPISODE_S} s")
            if self._has_depth:
                with suppress(MpactError):  # the episode is worth keeping without its last frame
                    if frame := self._robot.look(name_all=False).frame:
                        self._buffer.add_frame(frame)
            is_real = self._robot.abilities().platform == "real"
            domain: Domain = "real" if is_real else "simulation"
            episode = replace(self._buffer.finish(instruction, domain), declined=declined)
        finally:
            self.discard()
        paths = (self.folder / f"stack_{number:06d}.npz" for number in count())
        episode.save(path := next(path for path in paths if not path.exists()))
        seconds = len(episode.imitate) / episode.fps
        return KeptEpisode(path, seconds, len(episode.pngs), len(episode.depths))

    def discard(self) -> None:
        """End the episode under way, if there is one, and write nothing."""
        self._instruction = self._buffer.start_ns = None

    def _on_state(self, state: RobotState) -> None:
        self._buffer.add_state(state)
        if self._buffer.seconds > MAX_EPISODE_S + 1:
            self._buffer.start_ns = None  # frees the memory; `keep` says why

    def _wants_image(self, stamp_ns: int) -> bool:
        is_due = self._images.is_due(stamp_ns) or self._depths.is_due(stamp_ns)
        return not self._has_depth or (self.is_recording and is_due)

    def _on_image(self, stamp_ns: int, image: RgbImage) -> None:
        self._has_image = True
        # Its depth may come before or after it.
        if self._images.take(stamp_ns) or self._depths.has_or_wants(stamp_ns):
            self._buffer.add_image(stamp_ns, image)

    def _on_depth(self, stamp_ns: int, depth_m: Floats) -> None:
        self._has_depth = True
        if self.is_recording and self._depths.take(stamp_ns):
            self._buffer.add_depth(stamp_ns, depth_m)


class _Pace:
    """Thins out stamped messages to a rate."""

    def __init__(self, rate_hz: float) -> None:
        self._period_ns = 0.95e9 / rate_hz  # a camera of that very rate may jitter
        self.restart()

    def restart(self) -> None:
        self._last_ns = -math.inf

    def is_due(self, stamp_ns: int) -> bool:
        return abs(stamp_ns - self._last_ns) >= self._period_ns

    def has_or_wants(self, stamp_ns: int) -> bool:
        return stamp_ns == self._last_ns or self.is_due(stamp_ns)

    def take(self, stamp_ns: int) -> bool:
        if is_due := self.is_due(stamp_ns):
            self._last_ns = stamp_ns
        return is_due
