"""mpact's own episodes, as `mpact data record` writes them."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from typing_extensions import override

from mpact_core.files import NPZ_ERRORS
from mpact_data.episodes import Episode
from mpact_data.hands.dataset import FolderDataset, npz_keys
from mpact_data.hands.recording import HandRecording
from mpact_data.hands.robot import motion_of_joints
from mpact_data.limits import require_size


class EpisodeFolder(FolderDataset):
    """An episode is an npz file."""

    format = "mpact episodes"
    is_robot = True

    @classmethod
    @override
    def lists(cls, path: Path) -> bool:
        return path.suffix.lower() == ".npz"

    @classmethod
    @override
    def recognises(cls, path: Path) -> bool:
        return "commanded" in npz_keys(path)

    @cached_property
    @override
    def simulated(self) -> bool:
        return not any(map(self._is_real, range(len(self))))

    def _is_real(self, index: int) -> bool:
        # A damaged file is named when it is read.
        with suppress(OSError, TypeError, *NPZ_ERRORS), np.load(self._place(index)) as stored:
            return bool(stored["domain"] == "real")
        return False

    def stored(self, index: int) -> Episode:
        """The episode as its file has it, with its joints."""
        require_size(self._place(index).stat().st_size)
        return Episode.load(self._place(index))

    def _read(self, index: int) -> HandRecording:
        episode = self.stored(index)
        recording = HandRecording.of_episode(self.names[index], episode)
        if episode.joint_rad is None:
            return recording
        robot = replace(
            motion_of_joints(episode.joint_rad, episode.domain),
            imitate=episode.imitate,
            declined=episode.declined,
            camera=episode.camera,
        )
        return HandRecording.of_robot(
            recording.name, recording.task, recording.times_s, robot, episode.pngs
        )
