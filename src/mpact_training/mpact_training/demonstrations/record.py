"""Record the scripted expert into a folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mpact_core.errors import MotionError
from mpact_policy.model import TrackerModel
from mpact_training.demonstrations.expert import demonstrate_touch, play
from mpact_training.rig import Rig

_ATTEMPTS = 20


@dataclass
class RecordingCounts:
    recorded: int = 0
    already_there: int = 0
    failed_attempts: int = 0


def record(folder: Path, task: str, seeds: range, tracker: TrackerModel) -> RecordingCounts:
    """One file a seed. Files that exist are kept, so an interrupted run carries on."""
    rig = Rig("tabletop" if task == "touch" else "flat", tracker)
    expert = demonstrate_touch if task == "touch" else play
    counts = RecordingCounts()
    for seed in tqdm(seeds, desc=f"recording {task}", unit="episode", disable=None):
        path = folder / f"{task}_{seed:06d}.npz"
        if path.exists():
            counts.already_there += 1
            continue
        for attempt in range(_ATTEMPTS):
            rig.reset(seed, for_training=True)
            if episode := expert(rig, np.random.default_rng([2, seed, attempt])):
                episode.save(path)
                counts.recorded += 1
                break
            counts.failed_attempts += 1
        else:
            raise MotionError(
                f"the expert failed {_ATTEMPTS} times on seed {seed}; check the tracker"
            )
    return counts
