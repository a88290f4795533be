"""Hand recordings of any source, brought into the shared convention at one rate."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from mpact_core import g1
from mpact_core.arrays import Floats, finite_array
from mpact_core.errors import InputError
from mpact_core.files import NPZ_ERRORS
from mpact_core.hand import HandState
from mpact_core.rotations import heading_quat, matrix_from_quat
from mpact_planner.embodiment import G1_WITH_DEX3, as_right_hand
from mpact_training.demonstrations.episodes import Episode, episode_paths

RATE_HZ = 30
_MIN_FRAMES = 10
_HELD_OUT_EVERY = 10

_log = logging.getLogger("mpact")


@dataclass(frozen=True)
class Source:
    """One file or folder. Each recording has a track for each hand that it shows."""

    name: str
    simulated: bool
    recordings: list[list[HandState]]

    def training_tracks(self) -> list[HandState]:
        kept = (tracks for index, tracks in enumerate(self.recordings) if not is_held_out(index))
        return [track for tracks in kept for track in tracks]

    def summary(self) -> str:
        kind = "simulated" if self.simulated else "real"
        return f"{self.name}: {len(self.recordings)} {kind} recordings"


def is_held_out(recording_index: int) -> bool:
    """Splits go by whole recordings, since neighbouring segments resemble each other."""
    return recording_index % _HELD_OUT_EVERY == 1


def load_sources(paths: Sequence[Path]) -> list[Source]:
    """A folder holds robot episodes; a file holds human clips (docs/formats.md)."""
    return [_robot_source(path) if path.is_dir() else _human_source(path) for path in paths]


def episode_track(episode: Episode) -> HandState:
    """The commands, not the measurements: only they show how hard a contact was pressed."""
    return _resampled(G1_WITH_DEX3.shared_state(episode.commanded, episode.side), episode.fps)


def _robot_source(folder: Path) -> Source:
    recordings, simulated = [], True
    for episode in map(Episode.load, episode_paths(folder)):
        recordings.append([episode_track(episode)])
        simulated &= episode.domain == "simulation"
    return Source(folder.name, simulated, recordings)


def _human_source(path: Path) -> Source:
    try:
        with np.load(path) as stored:
            fps, lengths = float(stored["fps"]), stored["lengths"]
            frames = int(lengths.sum())
            head = finite_array("head", stored["head"], (frames, 7))
            wrist = finite_array("wrist", stored["wrist"], (frames, 2, 7))
            aperture_m = np.full((frames, 2), np.nan)
            if "aperture" in stored:
                aperture_m = finite_array("aperture", stored["aperture"], (frames, 2))
            if not 1 <= fps <= 1000:
                raise InputError(f"fps must be from 1 to 1000, not {fps}")
    except (InputError, *NPZ_ERRORS) as error:
        raise InputError(f"{path} is not a readable file of hand clips: {error}") from error

    hands = [
        as_right_hand(_in_level_head_frame(head, wrist[:, index], aperture_m[:, index]), side)
        for index, side in enumerate(g1.SIDES)
    ]
    clips = [
        slice(end - length, end)
        for end, length in zip(lengths.cumsum(), lengths, strict=True)
        if length >= _MIN_FRAMES
    ]
    if len(clips) < len(lengths):
        _log.warning("%s: left out %d clips as too short", path, len(lengths) - len(clips))
    recordings = [[_resampled(hand[clip], fps) for hand in hands] for clip in clips]
    return Source(path.name, False, recordings)


def _in_level_head_frame(head: Floats, wrist: Floats, aperture_m: Floats) -> HandState:
    # Only the head's heading: a nod would otherwise read as a sweep of both hands.
    head_from_world = np.swapaxes(matrix_from_quat(heading_quat(head[:, 3:])), 1, 2)
    position_m = np.einsum("tij,tj->ti", head_from_world, wrist[:, :3] - head[:, :3])
    return HandState(
        position_m, head_from_world @ matrix_from_quat(wrist[:, 3:]), aperture_m[:, None]
    )


def _resampled(hand: HandState, fps: float) -> HandState:
    if fps == RATE_HZ:
        return hand
    times_s = np.arange(len(hand)) / fps
    wanted_s = np.arange(0, times_s[-1] - 1e-9, 1 / RATE_HZ)
    position_m, aperture_m = (
        make_interp_spline(times_s, values, k=1, check_finite=False)(wanted_s)
        for values in (hand.position_m, hand.aperture_m)
    )
    rotation = Slerp(times_s, Rotation.from_matrix(hand.rotation))(wanted_s).as_matrix()
    return HandState(position_m, rotation, aperture_m)
