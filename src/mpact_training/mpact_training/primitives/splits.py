"""Which recordings are learned from. Neighbouring segments resemble each other, so no split
ever parts a recording."""

import logging
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from mpact_core.errors import InputError
from mpact_data.hands.dataset import HandDataset
from mpact_data.hands.recording import HandRecording

_HELD_OUT_EVERY = 10
_HELD_OUT_TASK_SHARE = 0.3  # the paper's 37 of 124

_log = logging.getLogger("mpact")


def is_held_out(recording_index: int) -> bool:
    """Whether a recording is kept out of training."""
    return recording_index % _HELD_OUT_EVERY == 1


def split_indices(source: HandDataset) -> tuple[list[int], list[int]]:
    """The training recordings, and the held-out ones."""
    if len(source) < 2:
        raise InputError(f"{source.path} needs two recordings or more, so that one can be held out")
    indices = range(len(source))
    return [i for i in indices if not is_held_out(i)], [i for i in indices if is_held_out(i)]


def held_out_tasks(tasks: Iterable[str], seed: int) -> set[str]:
    """The task names that a seed keeps out of training."""
    names = sorted(set(tasks))
    if len(names) < 2:
        raise InputError("holding out tasks needs two or more task names in each source")
    count = max(1, round(_HELD_OUT_TASK_SHARE * len(names)))
    return {names[index] for index in np.random.default_rng(seed).permutation(len(names))[:count]}


def at_most(count: int, indices: Sequence[int]) -> list[int]:
    """A sample in the same order. It is random, since a stride could keep step with a split."""
    chosen = np.random.default_rng(0).permutation(len(indices))[:count]
    return [indices[place] for place in np.sort(chosen)]


def readable(source: HandDataset, indices: Iterable[int]) -> Iterator[tuple[int, HandRecording]]:
    """Damaged recordings are named, and counted in the source's summary."""
    for index in indices:
        try:
            yield index, source.read(index)
        except InputError as error:
            source.skipped += 1
            _log.warning("skipped %s", error)
