"""Apple's EgoDex: an HDF5 file of ARKit poses for each episode, beside its video."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from typing_extensions import override

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.errors import InputError
from mpact_data.hands.dataset import FolderDataset
from mpact_data.hands.images import video_frames
from mpact_data.hands.poses import Poses, axes, level_frame, shared_hand
from mpact_data.hands.recording import HandRecording
from mpact_data.hands.timing import regular_times_s

_FPS = 30
_STEADY_S = 4.0  # the wearers stay at a table, so all that the head does is a leak
_Z_UP_FROM_Y_UP = np.eye(4)[[2, 0, 1, 3]]
_CAMERA_AXES = axes("z", "-y")  # optical, unlike ARKit's usual camera
_WRIST_AXES = {"left": axes("x", "-z"), "right": axes("-x", "z")}
_WRIST_CONFIDENCE = 0.5
# A quarter of all frames have a fingertip below 0.5, and their apertures are as smooth as the rest.
_TIP_CONFIDENCE = 0.1


class EgoDex(FolderDataset):
    """An episode is an HDF5 file, with its video beside it."""

    format = "EgoDex"

    @classmethod
    @override
    def lists(cls, path: Path) -> bool:
        return path.suffix.lower() in (".hdf5", ".h5")

    @classmethod
    @override
    def recognises(cls, path: Path) -> bool:
        return cls.lists(path) and bool(h5py.is_hdf5(path))

    def _read(self, index: int) -> HandRecording:
        path = self._place(index)
        with h5py.File(path, "r") as file:
            if "transforms/camera" not in file:
                raise InputError("it lacks transforms/camera, so it is not an EgoDex episode")
            times_s = regular_times_s(len(file["transforms/camera"]), _FPS)

            def poses(joint: str, least_confidence: float) -> Poses:
                matrices, sure = _joint(file, joint, len(times_s), least_confidence)
                return Poses.of_matrices(joint, _Z_UP_FROM_Y_UP @ matrices, sure)

            level = level_frame(poses("camera", 0).with_axes(_CAMERA_AXES), _STEADY_S * _FPS)
            hands = {}
            for side in g1.SIDES:
                wrist = poses(f"{side}Hand", _WRIST_CONFIDENCE).with_axes(_WRIST_AXES[side])
                thumb_m, index_m = (
                    poses(side + tip, _TIP_CONFIDENCE).position_m
                    for tip in ("ThumbTip", "IndexFingerTip")
                )
                aperture_m = np.linalg.norm(thumb_m - index_m, axis=1)
                hands[side] = shared_hand(level, wrist, aperture_m, side)
            task = _description(file.attrs)
        video_s = {frame: frame / _FPS for frame in range(len(times_s))}
        images = video_frames(path.with_suffix(".mp4"), video_s)
        return HandRecording(self.names[index], task, times_s, hands, images)


def _joint(file: h5py.File, name: str, frames: int, least: float) -> tuple[Floats, Flags]:
    transforms, confidences = file.get(f"transforms/{name}"), file.get(f"confidences/{name}")
    if transforms is None or transforms.shape != (frames, 4, 4):
        raise InputError(f"transforms/{name} is not there with {frames} matrices of 4 by 4")
    matrices = transforms[:].astype(np.float64)
    sure = matrices[:, :3, :3].any(axis=(1, 2))
    return matrices, sure if confidences is None else sure & (confidences[:frames] >= least)


def _description(attributes: Mapping[str, Any]) -> str:
    def text(key: str) -> str:
        value = attributes.get(key, "")
        words = (value.decode() if isinstance(value, bytes) else str(value)).strip()
        return "" if words == "None" else words

    # A reversible task has a description for each direction; the selector is text, if it is there.
    second = text("llm_type") == "reversible" and text("which_llm_description") not in ("", "1")
    described = text("llm_description2" if second else "llm_description") or text("description")
    return described or text("task").replace("_", " ").lower()
