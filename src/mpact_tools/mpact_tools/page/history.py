"""The commands that the page lists, each with how it is going."""

from collections import deque
from dataclasses import dataclass
from itertools import count
from typing import Any

from mpact import Result, TaskResult
from mpact.watching import REMEMBERED_TASKS
from mpact_core.results import CANCELLED
from mpact_policy.arbiter import SUPERVISOR_TOOK_OVER
from mpact_tools.page.wording import plain_reason, step_in_words

_SHOWN = 8


@dataclass(eq=False)
class Entry:
    """One command."""

    number: int
    title: str
    result: Result
    sender: object | None  # the tab that gave it; None for another program
    was_stopped: bool = False  # it was under way when the page's Stop was pressed
    was_over: bool = False  # at the last `History.note_endings`

    def as_json(self) -> dict[str, Any]:
        """What the browser shows of it."""
        result, reason = self.result, plain_reason(self.result.reason)
        task = result if isinstance(result, TaskResult) else TaskResult(self.title)
        if not result.is_over:
            phase = "running"
        elif result.success:
            phase = "done"
        elif self.was_stopped:
            phase, reason = "ended", "Stopped by you"
        elif SUPERVISOR_TOOK_OVER in result.reason:
            phase, reason = "failed", "Ended by a stop or a fault"
        elif result.reason == CANCELLED or " took over" in result.reason:
            phase = "ended"  # as someone wished, so it is no failure
        else:
            phase = "failed"
        return {
            "number": self.number,
            "title": self.title,
            "phase": phase,
            "reason": reason,
            "steps": [step_in_words(step) for step in task.steps],
            "steps_done": task.steps_done,
            "holding": task.holding,
            "is_foreign": self.sender is None,
        }


class History:
    """The page's own commands, and the instructions of other programs."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []  # oldest first
        self._numbers = count(1)
        self._met = deque[Result](maxlen=4 * REMEMBERED_TASKS)

    @property
    def running(self) -> list[Entry]:
        """The commands that are under way."""
        return [entry for entry in self.entries if not entry.result.is_over]

    @property
    def running_task(self) -> TaskResult | None:
        """The instruction that is being carried out."""
        results = (entry.result for entry in reversed(self.running))
        return next((result for result in results if isinstance(result, TaskResult)), None)

    def note_endings(self, *, is_stopping: bool) -> None:
        """`is_stopping` says whether Stop was pressed since the last call."""
        for entry in self.entries:
            entry.was_stopped |= is_stopping and not entry.was_over
            entry.was_over = entry.result.is_over

    def add(self, title: str, result: Result, sender: object | None) -> None:
        """List a command. Old ones drop out, but none that is under way."""
        if isinstance(result, TaskResult):
            self._met.append(result)
        entries = [*self.entries, Entry(next(self._numbers), title, result, sender)]
        older = [entry for entry in entries[:-_SHOWN] if not entry.result.is_over]
        self.entries = older + entries[-_SHOWN:]

    def add_foreign(self, tasks: list[TaskResult]) -> None:
        """List those of the robot's instructions that are new."""
        for task in tasks:
            if not any(task is met for met in self._met):
                self.add(task.command, task, None)

    def clear(self) -> None:
        """List none of the commands so far."""
        self.entries = []

    def as_json(self) -> list[dict[str, Any]]:
        """Newest first."""
        return [entry.as_json() for entry in reversed(self.entries)]
