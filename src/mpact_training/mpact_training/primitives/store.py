"""A source's segments on disk, so that memory does not grow with the data."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mpact_core.arrays import Floats
from mpact_core.bundle import OnnxGraph
from mpact_core.files import atomic_path
from mpact_data.hands.dataset import HandDataset
from mpact_data.hands.segmentation import segment
from mpact_data.hands.segments import ROW_WIDTH, Segments, usable_segments
from mpact_training.primitives.splits import readable

_BLOCK_RECORDINGS = 128
_CHUNK_ROWS = 16_384
_LANES = 64
_ROW_BYTES = 4 * ROW_WIDTH


def segments_of(source: HandDataset, indices: Iterable[int], segmenter: OnnxGraph) -> Segments:
    """The segments of some of the recordings of a data set."""
    return Segments.joined(
        usable_segments(track, segment(track, segmenter))[0]
        for _, recording in readable(source, indices)
        for track in recording.tracks()
    )


class SegmentStore:
    """One file of float32 rows, which grows by a shuffled block of recordings at a time."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._rows, self._note = folder / "rows.float32", folder / "progress.json"
        self._done = {"recordings": 0, "skipped": 0, "rows": 0}
        if self._note.exists():
            self._done = json.loads(self._note.read_text())

    def __len__(self) -> int:
        return self._done["rows"]

    def fill(
        self, source: HandDataset, indices: Sequence[int], segmenter: OnnxGraph, shown: bool
    ) -> None:
        """Goes on from the last whole block, if an earlier fill was cut short."""
        begun, source.skipped = self._done["recordings"], self._done["skipped"]
        bar = tqdm(desc=source.name, total=len(indices), initial=begun, disable=not shown)
        with bar, self._rows.open("ab") as file:
            file.truncate(len(self) * _ROW_BYTES)
            for start in range(begun, len(indices), _BLOCK_RECORDINGS):
                block = indices[start : start + _BLOCK_RECORDINGS]
                table = segments_of(source, block, segmenter).rows
                file.write(np.random.default_rng(start).permutation(table).tobytes())
                file.flush()
                os.fsync(file.fileno())
                self._done = {
                    "recordings": start + len(block),
                    "skipped": source.skipped,
                    "rows": len(self) + len(table),
                }
                with atomic_path(self._note) as draft:
                    draft.write_text(json.dumps(self._done))
                bar.update(len(block))

    def draw(self, turn: int, count: int) -> Segments:
        """About `count` rows from all over the file. Successive turns meet every row in a pass."""
        run = -(-count // _LANES)
        starts = np.arange(_LANES) * len(self) // _LANES + turn * run
        return Segments(self._mapped()[(starts[:, None] + np.arange(run)).ravel() % len(self)])

    def chunks(self) -> Iterator[Segments]:
        """The stored segments, a file at a time."""
        for start in range(0, len(self), _CHUNK_ROWS):
            yield Segments(np.array(self._mapped()[start : start + _CHUNK_ROWS]))

    def _mapped(self) -> Floats:
        """A new map for each read, since pages stay resident for as long as their map lives."""
        return np.memmap(self._rows, np.float32, "r", shape=(len(self), ROW_WIDTH))
