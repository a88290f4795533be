"""Human clips laid end to end in one npz file (docs/formats.md)."""

from functools import cached_property
from pathlib import Path

import numpy as np
from typing_extensions import override

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_data.hands.dataset import HandDataset, npz_keys
from mpact_data.hands.poses import Poses, level_frame, shared_hand
from mpact_data.hands.recording import HandRecording
from mpact_data.hands.timing import regular_times_s
from mpact_data.limits import require_size


class PackedNpz(HandDataset):
    """The poses of head and wrists of all recordings, with the length of each."""

    format = "hand clips (npz)"

    @classmethod
    @override
    def recognises(cls, path: Path) -> bool:
        return not npz_keys(path).isdisjoint({"wrist", "head"})

    def _list(self) -> list[str]:
        with np.load(self.path) as stored:
            require_size(sum(member.file_size for member in stored.zip.infolist()))
            lengths = stored["lengths"]
            if lengths.ndim != 1 or lengths.dtype.kind not in "iu" or (lengths < 0).any():
                raise InputError("lengths must be a list of frame counts")
            self._fps = float(stored["fps"].item())
            self._edges = np.append(0, lengths.astype(np.int64).cumsum())
            self._tasks = list(map(str, stored.get("tasks", [""] * len(lengths))))
            names = list(map(str, stored.get("names", [f"clip {n}" for n in range(len(lengths))])))
        if not len(names) == len(self._tasks) == len(lengths):
            raise InputError("names, tasks and lengths differ in length")
        self._arrays  # noqa: B018 - wrong shapes are a fault of the file, not of each clip
        return names

    @cached_property
    def _arrays(self) -> list[Floats]:
        frames = int(self._edges[-1])
        shapes = {"head": (frames, 7), "wrist": (frames, 2, 7), "aperture": (frames, 2)}
        with np.load(self.path) as stored:
            aperture_m = stored.get("aperture", np.broadcast_to(np.nan, (frames, 2)))
            arrays = [stored["head"], stored["wrist"], aperture_m]
        for (name, shape), array in zip(shapes.items(), arrays, strict=True):
            if array.shape != shape:
                raise InputError(f"{name} has shape {array.shape}, not {shape}")
        return arrays

    def _read(self, index: int) -> HandRecording:
        clip = slice(*self._edges[index : index + 2])
        head, wrist, aperture_m = (array[clip].astype(np.float64) for array in self._arrays)
        times_s = regular_times_s(len(head), self._fps)
        # Not steadied: these performers walk and turn, and a lagging frame adds more than it takes.
        level = level_frame(Poses.of_quaternions("head", head[:, :3], head[:, 3:]))
        hands = {
            side: shared_hand(
                level,
                Poses.of_quaternions(f"{side} wrist", wrist[:, column, :3], wrist[:, column, 3:]),
                aperture_m[:, column],
                side,
            )
            for column, side in enumerate(g1.SIDES)
        }
        return HandRecording(self.names[index], self._tasks[index], times_s, hands)
