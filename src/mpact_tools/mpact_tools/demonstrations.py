"""Recording episodes of what a robot does. It only listens."""

import logging
import os
import select
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from mpact import HandDecision, Listener, Robot
from mpact.watching import TaskPhase
from mpact_core import g1
from mpact_core.bundle import Domain
from mpact_core.errors import InputError, MpactError, SetupError
from mpact_core.kinematics import Kinematics
from mpact_data.episodes import MountedCamera
from mpact_data.hands.episode_recorder import MAX_EPISODE_S, EpisodeRecorder

_STRAGGLERS_S = 0.2  # the last image is still on its way
_STACK_PATIENCE_S = 10.0
_CAMERA_PATIENCE_S = 2.0  # a stack may have no camera

_log = logging.getLogger("mpact")


class DemonstrationRecorder:
    """Each `next_...` method waits out one episode, and returns its instruction."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._recorder = recorder = EpisodeRecorder()
        self._tasks: dict[str, TaskPhase] = {}
        self._decision: HandDecision | None = None
        listener = Listener(
            on_state=recorder.add_state,
            on_reference=recorder.add_reference,
            on_image=recorder.add_image,
            on_decision=lambda decision: setattr(self, "_decision", decision),
            on_tasks=lambda tasks: setattr(self, "_tasks", tasks),
        )
        robot.listen(listener)

    def record(
        self, folder: Path, episodes: int, next_episode: Callable[[], str], *, declined: bool
    ) -> dict[str, int]:
        """Until there are that many new ones, or Ctrl-C, or the end of standard input."""
        folder.mkdir(parents=True, exist_ok=True)
        self._await_streams()
        domain: Domain = "real" if self._robot.abilities().platform == "real" else "simulation"
        recorded, discarded = 0, 0
        paths = (folder / f"stack_{number:06d}.npz" for number in count())
        with suppress(KeyboardInterrupt, EOFError):
            while recorded < episodes:
                try:
                    episode = self._recorder.finish(next_episode(), domain)
                except InputError as error:
                    self._recorder.start_ns, discarded = None, discarded + 1
                    _log.warning("Not kept: %s.", error)
                    continue
                episode = replace(episode, declined=declined)
                episode.save(path := next(path for path in paths if not path.exists()))
                recorded += 1
                seconds = len(episode.imitate) / episode.fps
                _log.info("%s: %.1f s, %d images", path, seconds, len(episode.pngs))
        return {"recorded": recorded, "discarded": discarded}

    def next_task(self) -> str:
        """An episode is a task for the hand that succeeds, whoever gives it."""
        _log.info("Waiting for a task; give one with: mpact do TEXT")
        self._until(self._task_under_way)
        task = self._task_under_way()
        self._recorder.start_ns = start_ns = self._recorder.now_ns
        _log.info("Recording the task.")
        self._until(lambda: self._tasks.get(task) != "under_way")
        if self._tasks.get(task) != "succeeded":
            raise InputError("the task did not succeed")
        if not self._decision or self._decision.stamp_ns < start_ns:
            raise InputError("it was not a task for the hand")
        return self._decision.instruction

    def next_timed(self, instruction: str, seconds: float) -> str:
        """An episode is so many seconds."""
        _log.info("Recording %g s.", seconds)
        self._recorder.start_ns = self._recorder.now_ns
        self._until(lambda: self._recorder.seconds >= seconds)
        return instruction

    def next_keyed(self, instruction: str) -> str:
        """An episode lasts from one Enter to the next."""
        _log.info("Press Enter to start, or Ctrl-C to end.")
        self._typed_line()
        self._recorder.start_ns = self._recorder.now_ns
        _log.info("Recording. Press Enter once the task is done, or d and Enter to discard it.")
        if self._typed_line():
            raise InputError("you discarded it")
        self._robot.wait_until(lambda: False, _STRAGGLERS_S)
        return instruction

    def _await_streams(self) -> None:
        """Each node is discovered in its own time, and an episode must have all from its start."""
        robot, recorder = self._robot, self._recorder
        if not robot.wait_until(lambda: recorder.now_ns, _STACK_PATIENCE_S):
            raise SetupError(f"waited {_STACK_PATIENCE_S:g} s in vain for the robot's state")
        if not robot.wait_until(lambda: recorder.has_reference, _STACK_PATIENCE_S):
            raise SetupError(f"waited {_STACK_PATIENCE_S:g} s in vain for the tracker's reference")
        if robot.wait_until(lambda: recorder.has_image, _CAMERA_PATIENCE_S):
            with suppress(MpactError):  # a camera with no depth cannot look, and goes unnamed
                frame = robot.look(name_all=False).frame
                if frame and frame.intrinsics:
                    kinematics = Kinematics(*robot.backend.robot_settings().build)
                    pose = kinematics.torso_from(g1.CAMERA_OPTICAL_FRAME).homogeneous
                    recorder.camera = MountedCamera(frame.intrinsics, pose)

    def _typed_line(self) -> bytes:
        self._until(lambda: select.select([sys.stdin], [], [], 0)[0])
        # Unbuffered, or `select` would miss the lines that had been read ahead.
        with os.fdopen(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
            if not (line := keys.readline()):
                raise EOFError
        return line.strip()

    def _until(self, condition: Callable[[], object]) -> None:
        def checked() -> object:
            if not self._robot.is_running():
                raise SetupError("the stack has ended; the episodes so far are saved")
            if self._recorder.seconds > MAX_EPISODE_S + 1:
                # Its end is still waited for, so that its rest does not pass for an episode.
                self._recorder.start_ns = None
            return condition()

        was_recording = self._recorder.start_ns is not None
        self._robot.wait_until(checked)
        if was_recording and self._recorder.start_ns is None:
            raise InputError(f"it lasted over {MAX_EPISODE_S} s")

    def _task_under_way(self) -> str:
        return next((task for task, phase in self._tasks.items() if phase == "under_way"), "")
