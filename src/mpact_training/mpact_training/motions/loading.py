"""Motion files and folders, as clips."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mpact_core.motion import MotionClip
from mpact_training.motions.corpus import corpus_clips


def load_clips(paths: Sequence[Path]) -> list[MotionClip]:
    clips = []
    for path in paths:
        with np.load(path) as arrays:
            clips += corpus_clips(dict(arrays))
    return clips
