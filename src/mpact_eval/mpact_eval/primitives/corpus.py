"""A source's recordings in memory, split once, and the examples that a frontend cuts from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from tqdm import tqdm

from mpact_core.arrays import Flags, Floats, Ints
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_data.hands.dataset import HandDataset
from mpact_data.hands.recording import RATE_HZ
from mpact_data.hands.segmentation import motion_features
from mpact_data.hands.segments import Segments, usable_segments
from mpact_training.primitives.splits import at_most, held_out_tasks, is_held_out, readable

Split = Literal["episode", "task"]
Frontend = Callable[[HandState], list[tuple[int, int]]]


@dataclass(frozen=True)
class Examples:
    """Segments, each with the recording that it is from and its duration."""

    segments: Segments
    recording: Ints  # each segment's, as an index into its source
    seconds: Floats  # how long each lasts

    @classmethod
    def of(cls, recording: int, segments: Segments, spans: Ints) -> "Examples":
        """One recording's segments, whose first and last frames are `spans`."""
        return cls(segments, np.full(len(spans), recording), (spans[:, 1] - spans[:, 0]) / RATE_HZ)

    @classmethod
    def joined(cls, parts: Iterable["Examples"]) -> "Examples":
        """Several sets end to end."""
        segments, recordings, seconds = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(Segments.joined(segments), np.concatenate(recordings), np.concatenate(seconds))


@dataclass(frozen=True)
class SplitRecordings:
    """A data set's hand tracks by recording, and which recordings are held out."""

    source: HandDataset
    tracks: dict[int, list[HandState]]  # by recording
    tasks: dict[int, str]
    pictured: list[int]  # the recordings that have images
    held_out: list[int]
    held_out_widely: list[int]  # 30%, which the paper's translation classifiers are tested on

    @classmethod
    def read(
        cls, source: HandDataset, split: Split, seed: int, max_recordings: int
    ) -> "SplitRecordings":
        """Read at most `max_recordings` of a data set, and split them."""
        chosen = tqdm(at_most(max_recordings, range(len(source))), source.name, disable=None)
        tracks, tasks, pictured = {}, {}, []
        for index, recording in readable(source, chosen):
            tracks[index], tasks[index] = recording.tracks(), recording.task
            pictured += [index] if recording.images else []
        if not any(tracks.values()):
            raise InputError(f"{source.path} has no readable recording with a tracked hand")
        if split == "task":
            unseen = held_out_tasks(tasks.values(), seed)
            held_out = widely = [index for index, task in tasks.items() if task in unseen]
        else:
            held_out = [index for index in tasks if is_held_out(index)]
            widely = [i for i in tasks if any(is_held_out(i - shift) for shift in (0, 3, 6))]
        return cls(source, tracks, tasks, pictured, held_out, widely)

    @cached_property
    def moving_s(self) -> float:
        """How long the motion gate is open, summed over the hands."""
        tracks = self._tracks_of(self.tracks)
        return sum(int(motion_features(track)[1].sum()) for track in tracks) / RATE_HZ

    def training_tracks(self) -> list[HandState]:
        """The tracks of the recordings that are not held out."""
        return self._tracks_of(sorted(self.tracks.keys() - self.held_out))

    def cut(self, frontend: Frontend) -> Examples:
        """Every track's usable segments, as a front end cuts them."""
        return Examples.joined(
            Examples.of(index, *usable_segments(track, frontend(track)))
            for index, tracks in self.tracks.items()
            for track in tracks
        )

    def is_held_out(self, examples: Examples) -> Flags:
        """Which of the examples come from held-out recordings."""
        return np.isin(examples.recording, self.held_out)

    def parted(self, examples: Examples) -> tuple[Segments, Segments]:
        """The training segments, and the held-out ones."""
        held_out = self.is_held_out(examples)
        return examples.segments[~held_out], examples.segments[held_out]

    def _tracks_of(self, indices: Iterable[int]) -> list[HandState]:
        return [track for index in indices for track in self.tracks[index]]
