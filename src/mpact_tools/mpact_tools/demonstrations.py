"""`mpact data record --from-stack`: what begins and ends each episode. It only listens."""

import logging
import os
import select
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mpact import EpisodeRecorder, HandDecision, Listener, Robot
from mpact.watching import TaskPhase
from mpact_core.errors import InputError, SetupError

_STRAGGLERS_S = 0.2  # the last image is still on its way

_log = logging.getLogger("mpact")


class RecordingSession:
    """Each `next_...` method begins an episode, waits it out, and returns its instruction."""

    def __init__(self, robot: Robot, folder: Path) -> None:
        self._robot = robot
        self._recorder = EpisodeRecorder(robot, folder)
        self._tasks: dict[str, TaskPhase] = {}
        self._decision: HandDecision | None = None
        listener = Listener(
            on_decision=lambda decision: setattr(self, "_decision", decision),
            on_tasks=lambda tasks: setattr(self, "_tasks", tasks),
        )
        robot.listen(listener)

    def record(
        self, episodes: int, next_episode: Callable[[], str], *, declined: bool
    ) -> dict[str, int]:
        """Until there are that many new ones, or Ctrl-C, or the end of standard input."""
        self._recorder.prepare()
        recorded, discarded = 0, 0
        with suppress(KeyboardInterrupt, EOFError):
            while recorded < episodes:
                try:
                    kept = self._recorder.keep(instruction=next_episode(), declined=declined)
                except InputError as error:
                    self._recorder.discard()
                    discarded += 1
                    _log.warning("Not kept: %s.", error)
                    continue
                recorded += 1
                _log.info("%s: %.1f s, %d images", kept.path, kept.seconds, kept.images)
        return {"recorded": recorded, "discarded": discarded}

    def next_task(self) -> str:
        """An episode is a task for the hand that succeeds, whoever gives it."""
        _log.info("Waiting for a task; give one with: mpact do TEXT")
        self._until(self._task_under_way)
        task, start_ns = self._task_under_way(), self._recorder.now_ns
        self._recorder.begin()
        _log.info("Recording the task.")
        self._until(lambda: self._tasks.get(task) != "under_way")
        if self._tasks.get(task) != "succeeded":
            raise InputError("the task did not succeed")
        if not self._decision or self._decision.stamp_ns < start_ns:
            raise InputError("it was not a task for the hand")
        return self._decision.instruction

    def next_timed(self, instruction: str, seconds: float) -> str:
        """An episode is so many seconds."""
        self._recorder.begin()
        _log.info("Recording %g s.", seconds)
        self._until(lambda: self._recorder.seconds >= seconds)
        return instruction

    def next_keyed(self, instruction: str) -> str:
        """An episode lasts from one Enter to the next."""
        _log.info("Press Enter to start, or Ctrl-C to end.")
        self._typed_line()
        self._recorder.begin()
        _log.info("Recording. Press Enter once the task is done, or d and Enter to discard it.")
        if self._typed_line():
            raise InputError("you discarded it")
        self._robot.wait_until(lambda: False, _STRAGGLERS_S)
        return instruction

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
            return condition()

        self._robot.wait_until(checked)

    def _task_under_way(self) -> str:
        return next((task for task, phase in self._tasks.items() if phase == "under_way"), "")
