"""What a data set holds, gathered in one pass and in bounded memory."""

from collections import Counter
from typing import Any

import numpy as np
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_data.episodes import decode_image
from mpact_data.hands import timing
from mpact_data.hands.dataset import HandDataset
from mpact_data.hands.recording import RATE_HZ, HandRecording

# Columns of a sample.
POSITION, SPEED, APERTURE = slice(0, 3), 3, 4
_MAX_SAMPLES = 200_000
_NAMED_TASKS = 3


class FrameSample:
    """Every nth frame of one hand's tracks; n doubles whenever they grow too many."""

    def __init__(self) -> None:
        self.frames = 0
        self._stride = 1
        self._parts: list[Floats] = [np.empty((0, 5))]

    def add(self, track: HandState) -> None:
        """Take the frames of another track into the sample."""
        speed_m_s = np.linalg.norm(np.gradient(track.position_m, 1 / RATE_HZ, axis=0), axis=1)
        rows = np.column_stack([track.position_m, speed_m_s, track.aperture_m])
        self._parts.append(rows[-self.frames % self._stride :: self._stride].copy())
        self.frames += len(rows)
        while self.frames > self._stride * _MAX_SAMPLES:
            self._parts, self._stride = [self.rows()[::2]], 2 * self._stride

    def rows(self) -> Floats:
        """(frames, 5): position, speed and aperture."""
        return np.concatenate(self._parts)


class DataSetSurvey:
    """What a data set holds, gathered in one pass over its recordings."""

    def __init__(self, source: HandDataset) -> None:
        self.source = source
        self.samples = {side: FrameSample() for side in g1.SIDES}
        self.rows: list[dict[str, Any]] = []
        self._tracks, self._rates_hz = Counter[str](), list[float]()
        self._image_size: str | None = None
        for index, recording in tqdm(source.recordings(), source.name, len(source), disable=None):
            self._add(index, recording)

    def _add(self, index: int, recording: HandRecording) -> None:
        if not self.rows:
            self.example = recording
        for side in recording.sides:
            for track in recording.tracks(side):
                self.samples[side].add(track)
                self._tracks[side] += 1
        if recording.images and not self._image_size:
            self._image_size = _image_size(recording)
        self._rates_hz.append(timing.rate_hz(recording.times_s))
        self.rows.append(
            {
                "index": index,
                "name": recording.name,
                "seconds": recording.duration_s,
                "busiest": recording.busiest_side,
                "images": len(recording.images),
                "task": recording.task,
            }
        )

    def report(self) -> dict[str, Any]:
        """The figures that `mpact data inspect` shows."""
        source, read = self.source, {row["index"] for row in self.rows}
        tasks = Counter(row["task"] for row in self.rows if row["task"])
        seconds = sum(row["seconds"] for row in self.rows)
        return {
            "format": source.format,
            "of": ("simulated " * source.simulated + "G1") if source.is_robot else "people",
            "recordings": len(self.rows),
            "skipped": source.skipped,
            "skipped_names": [name for index, name in enumerate(source.names) if index not in read],
            "minutes": seconds / 60,
            "fps": float(np.median(self._rates_hz)),
            "with_images": sum(row["images"] > 0 for row in self.rows),
            "image_size": self._image_size,
            "with_task": tasks.total(),
            "tasks": len(tasks),
            "commonest_tasks": [
                {"recordings": count, "task": task}
                for task, count in tasks.most_common(_NAMED_TASKS)
            ],
            "hands": [self._hand(side, seconds) for side in g1.SIDES if self._tracks[side]],
        }

    def _hand(self, side: g1.Side, seconds: float) -> dict[str, Any]:
        sample = self.samples[side]
        rows = sample.rows()
        known_m = rows[np.isfinite(rows[:, APERTURE]), APERTURE]
        return {
            "side": side,
            "busiest_in": sum(row["busiest"] == side for row in self.rows),
            "tracks": self._tracks[side],
            "tracked": (sample.frames - self._tracks[side]) / RATE_HZ / seconds,
            "median_position_m": _rounded(np.median(rows[:, POSITION], axis=0)),
            "speed_m_s_50_99": _rounded(np.percentile(rows[:, SPEED], (50, 99))),
            "aperture_known": len(known_m) / len(rows),
            "aperture_m_1_99": _rounded(np.percentile(known_m, (1, 99))) if len(known_m) else None,
        }


def _rounded(values: Floats) -> list[float]:
    return [round(float(value), 3) for value in values]


def _image_size(recording: HandRecording) -> str:
    try:
        height, width, _ = decode_image(recording.images[min(recording.images)]).shape
    except InputError as error:
        return f"unreadable in {recording.name}: {error}"
    return f"{width}x{height}"
