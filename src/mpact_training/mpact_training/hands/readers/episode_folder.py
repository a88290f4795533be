"""mpact's own episodes, as `mpact data record` writes them."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from mpact_core.files import NPZ_ERRORS
from mpact_training.demonstrations.episodes import Episode
from mpact_training.hands.recording import Recording
from mpact_training.hands.source import FileSource


class EpisodeFolder(FileSource):
    format = "mpact episodes"
    pattern = "*.npz"
    is_robot = True

    @cached_property
    def simulated(self) -> bool:
        return not any(map(self._is_real, range(len(self))))

    def _is_real(self, index: int) -> bool:
        # A damaged file is named when it is read.
        with suppress(OSError, TypeError, *NPZ_ERRORS), np.load(self._file(index)) as stored:
            return bool(stored["domain"] == "real")
        return False

    def _read(self, index: int) -> Recording:
        return Recording.of_episode(self.names[index], Episode.load(self._file(index)))
