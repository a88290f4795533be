"""What the one button for episodes does."""

import logging
import tempfile
from collections import deque
from pathlib import Path
from typing import Any

from mpact import EpisodeRecorder, MpactError, Robot
from mpact_core.errors import InputError
from mpact_core.instruction import checked_instruction
from mpact_tools.teleop.wishes import EpisodeWish

_MOST_WAITING = 8

_log = logging.getLogger("mpact")


class EpisodeSeries:
    """Demonstrations of one task. Any thread may `ask`; one thread calls the rest."""

    def __init__(self, folder: Path, instruction: str) -> None:
        """Makes the folder now, so that no demonstration is lost for want of one."""
        self.kept = self.discarded = 0
        self._folder = folder
        self._instruction = checked_instruction(instruction) if instruction else ""
        self._recorder: EpisodeRecorder | None = None
        self._asked = deque[EpisodeWish](maxlen=_MOST_WAITING)
        self._note = ""
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"episodes cannot be written to {folder}: {error.strerror}") from error

    @property
    def is_recording(self) -> bool:
        """Whether an episode is under way."""
        return bool(self._recorder and self._recorder.is_recording)

    def connect(self, robot: Robot) -> None:
        """Record this robot from now on."""
        recorder = EpisodeRecorder(robot, self._folder)
        recorder.prepare()
        self._recorder = recorder

    def ask(self, wish: EpisodeWish) -> None:
        """Have the next `step` begin, keep or discard an episode."""
        self._asked.append(wish)

    def step(self) -> None:
        """Do what was asked. Keeping an episode takes a moment."""
        while self._recorder and self._asked:
            wish = self._asked.popleft()
            if wish == "begin" and not self.is_recording:
                self._begin(self._recorder)
            elif wish == "keep" and self.is_recording:
                self._keep(self._recorder)
            elif wish == "discard" and self.is_recording:
                self._recorder.discard()
                self.discarded += 1
                self._tell("The last was discarded.")

    def as_json(self) -> dict[str, Any]:
        """What the browser shows."""
        return {
            "instruction": self._instruction,
            "is_recording": self.is_recording,
            "seconds": self._recorder.seconds if self._recorder else 0,
            "kept": self.kept,
            "note": self._note,
        }

    def _begin(self, recorder: EpisodeRecorder) -> None:
        try:
            recorder.begin(self._instruction)
        except MpactError as error:
            self._tell(f"Not begun: {error}.")

    def _keep(self, recorder: EpisodeRecorder) -> None:
        try:
            episode = recorder.keep()
        except (MpactError, OSError) as error:
            self.discarded += 1
            self._tell(f"The last could not be kept: {error}.")
        else:
            self.kept += 1
            self._tell(f"The last is {episode.path.name}, of {episode.seconds:.1f} s.")

    def _tell(self, note: str) -> None:
        self._note = note
        _log.info("%d kept. %s", self.kept, note)
