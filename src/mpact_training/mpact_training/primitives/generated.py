"""Generated hand motion: smooth moves of every size and direction, with no task behind them."""

import math
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from typing_extensions import override

from mpact_core.arrays import Floats
from mpact_core.hand import HandState
from mpact_core.paths import minimum_jerk
from mpact_core.rotations import matrix_from_rotvec
from mpact_data.hands.dataset import HandDataset
from mpact_data.hands.options import DEFAULT_OPTIONS
from mpact_data.hands.recording import RATE_HZ, HandRecording

RECORDING_S = 30

_TIMES_S = np.arange(RECORDING_S * RATE_HZ) / RATE_HZ
_EASING = minimum_jerk(1000)
_MOVE_S, _REST_SHARE = (0.35, 1.3), 0.15
_PULL_HOME = 0.3  # the share of its distance from home that each move takes back
_HOME_M, _HOME_SPREAD_M = np.array([0.3, -0.15, -0.35]), 0.12
_REACH_M, _TURN_RAD, _GRIP_M = 0.04, 0.18, 0.02  # these give about the medians of the paper's data
_RANGE_M, _APERTURE_RANGE_M = (-1.0, 1.0), (0.005, 0.13)


class GeneratedMotion(HandDataset):
    """One hand. A recording is made whenever it is read, so any amount takes no space."""

    format = "generated"

    def __init__(self, minutes: float, seed: int) -> None:
        self._count, self._seed = max(2, math.ceil(60 * minutes / RECORDING_S)), seed
        super().__init__(Path(self.format), DEFAULT_OPTIONS)

    @classmethod
    @override
    def recognises(cls, path: Path) -> bool:
        """No file holds generated motion."""
        return False

    @property
    @override
    def simulated(self) -> bool:
        """Generated motion comes from no real hand."""
        return True

    def _list(self) -> list[str]:
        return list(map(str, range(self._count)))

    def _read(self, index: int) -> HandRecording:
        rng = np.random.default_rng([self._seed, index])
        size = rng.lognormal(0, 0.4)
        # Two streams of moves overlap, which bends the paths.
        moved = size * (_moves(rng, 6) + 0.4 * _moves(rng, 6))
        hand = HandState(
            np.clip(rng.normal(_HOME_M, _HOME_SPREAD_M) + _REACH_M * moved[:, :3], *_RANGE_M),
            matrix_from_rotvec(rng.normal(0, 0.8, 3))
            @ matrix_from_rotvec(_TURN_RAD * moved[:, 3:]),
            np.clip(rng.uniform(0.03, 0.09) + _GRIP_M * _moves(rng, 1), *_APERTURE_RANGE_M),
        )
        return HandRecording(self.names[index], "", _TIMES_S, {"right": hand})


def _moves(rng: np.random.Generator, axes: int) -> Floats:
    """(frames, axes): minimum-jerk moves of log-normal size about zero, and some rests."""
    count = math.ceil(RECORDING_S / _MOVE_S[0]) + 1
    steps = rng.normal(size=(count, axes)) * rng.lognormal(0, 0.6, (count, 1))
    places = lfilter([1], [1, _PULL_HOME - 1], steps, axis=0)
    places = places[np.cumsum(rng.random(count) > _REST_SHARE).clip(max=count - 1)]
    begins_s = np.append(0, rng.uniform(*_MOVE_S, count - 1)).cumsum()
    share, move = np.modf(np.interp(_TIMES_S, begins_s, np.arange(count)))
    before, eased = move.astype(int), _EASING[np.rint(share * (len(_EASING) - 1)).astype(int)]
    path: Floats = places[before] + eased[:, None] * np.diff(places, axis=0)[before]
    return path
