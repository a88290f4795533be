"""Microsoft's HoloAssist: HoloLens poses as rows of text, in a folder for each session."""

from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from typing_extensions import override

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_core.errors import InputError
from mpact_data.hands import timing
from mpact_data.hands.dataset import FolderDataset
from mpact_data.hands.images import LazyImages, video_frames
from mpact_data.hands.poses import Poses, axes, level_frame, shared_hand
from mpact_data.hands.recording import HandRecording
from mpact_data.limits import require_size
from mpact_data.text_files import read_json, read_text

_JOINTS, _WRIST, _THUMB_TIP, _INDEX_TIP = 26, 1, 5, 10
_HAND_FIELDS = (471, 473)  # the longer rows have two more flags after the times
_POSE_FIELDS = (18,)
# Counted from a row's end: the active flag, a matrix a joint, then valid and tracked flags.
_ACTIVE, _MATRICES, _VALID, _TRACKED = -18 * _JOINTS - 1, -18 * _JOINTS, -2 * _JOINTS, -_JOINTS
_WRIST_AXES = {"left": axes("x", "-y"), "right": axes("x", "y")}
_TICKS_A_SECOND = 10**7
_HAND_LATENCY_S = 0.05
_STEADY_S = 1.0  # the wearers walk about, and the frame has to keep up
_VIDEOS = ("Video_pitchshift.mp4", "Video_compress.mp4")


class _Label(msgspec.Struct):
    video_name: str
    task: str = msgspec.field(name="taskType")


class HoloAssist(FolderDataset):
    """A session is a folder with an Export_py folder in it."""

    format = "HoloAssist"

    @classmethod
    @override
    def lists(cls, path: Path) -> bool:
        return (path / "Export_py").is_dir() or cls.recognises(path)

    @classmethod
    @override
    def recognises(cls, path: Path) -> bool:
        return any(_hand_file(_export(path), side).is_file() for side in g1.SIDES)

    def _read(self, index: int) -> HandRecording:
        export = _export(self._place(index))
        sides = [side for side in g1.SIDES if _hand_file(export, side).is_file()]
        if not sides:
            raise InputError("it has neither Hands/Left_sync.txt nor Hands/Right_sync.txt")
        camera_s, camera_ticks, camera = _camera(export)
        level = level_frame(camera, _STEADY_S * timing.rate_hz(camera_s))
        hands = {}
        for side in sides:
            wrist, aperture_m = _hand(_hand_file(export, side), camera_s)
            # Rows that are flagged as tracked sometimes jump behind the camera.
            ahead_m = ((wrist.position_m - camera.position_m) * camera.rotation[..., 0]).sum(1)
            wrist.position_m[ahead_m < 0] = np.nan
            hands[side] = shared_hand(level, wrist.with_axes(_WRIST_AXES[side]), aperture_m, side)
        session = export.resolve().parent if export.resolve().name == "Export_py" else export
        task = self._tasks.get(session.name, "")
        return HandRecording(
            self.names[index], task, camera_s, hands, _images(export, camera_ticks)
        )

    @cached_property
    def _tasks(self) -> dict[str, str]:
        """From the label file, if it lies in the folder that was named or beside it."""
        return {
            label.video_name: label.task
            for folder in (self.path.resolve().parent, self.path)
            for path in sorted(folder.glob("data-annotation*.json"))
            for label in read_json(path, list[_Label])
        }


def _export(session: Path) -> Path:
    return session / "Export_py" if (session / "Export_py").is_dir() else session


def _hand_file(export: Path, side: g1.Side) -> Path:
    return export / "Hands" / f"{side.title()}_sync.txt"


def _camera(export: Path) -> tuple[Floats, Ints, Poses]:
    """The video's poses are a download of their own, and the head's serve as well."""
    for name in ("Video/Pose_sync.txt", "Head/Head_sync.txt"):
        if (export / name).is_file():
            times_s, ticks, values = _rows(export / name, _POSE_FIELDS, list(range(2, 18)))
            matrices = values.reshape(-1, 4, 4)
            return (
                times_s,
                ticks,
                Poses.of_matrices("camera", matrices, np.abs(values[:, :12]).sum(1) > 0),
            )
    raise InputError("it has neither Video/Pose_sync.txt nor Head/Head_sync.txt")


def _hand(path: Path, wanted_s: Floats) -> tuple[Poses, Floats]:
    """The wrist and the aperture at these times. A valid joint that is not tracked is frozen."""
    columns = [
        column
        for joint in (_WRIST, _THUMB_TIP, _INDEX_TIP)
        for column in (
            *range(_MATRICES + 16 * joint, _MATRICES + 16 * joint + 16),
            *(_ACTIVE, _VALID + joint, _TRACKED + joint),
        )
    ]
    times_s, _, values = _rows(path, _HAND_FIELDS, columns)
    rows = timing.nearest_frames(times_s, wanted_s)
    in_time = np.abs(times_s[rows] - wanted_s) < 0.5 / timing.rate_hz(times_s)
    wrist, thumb, index = (
        Poses.of_matrices(
            f"joint in {path.name}", joint[:, :16].reshape(-1, 4, 4), joint[:, 16:].all(1) & in_time
        )
        for joint in np.split(values[rows], 3, axis=1)
    )
    return wrist, np.linalg.norm(thumb.position_m - index.position_m, axis=1)


def _rows(path: Path, widths: tuple[int, ...], columns: list[int]) -> tuple[Floats, Ints, Floats]:
    """Seconds, ticks and the wanted columns. Ticks have too many digits for a float."""
    require_size(path.stat().st_size)
    ticks, rows = [], []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, start=1):
            if not (fields := line.split()):
                continue
            if len(fields) not in widths or float(fields[0]) > _TICKS_A_SECOND:
                raise InputError(
                    f"line {number} of {path.name} has {len(fields)} fields; a synchronised row "
                    f"has {' or '.join(map(str, widths))}, and begins with seconds"
                )
            ticks.append(int(fields[1]))
            rows.append(np.array([fields[column] for column in (0, *columns)], dtype=np.float64))
    values = np.reshape(rows, (-1, 1 + len(columns)))
    timing.require_times(values[:, 0])
    return values[:, 0], np.array(ticks, dtype=np.int64), values[:, 1:]


def _images(export: Path, ticks: Ints) -> LazyImages:
    video = next((export / name for name in _VIDEOS if (export / name).is_file()), export)
    video_s = {}
    if (span := export / "Video/VideoMp4Timing.txt").is_file():
        start, end = map(int, read_text(span).split())
        times_s = (ticks - start) / _TICKS_A_SECOND - _HAND_LATENCY_S
        filmed = np.flatnonzero((times_s >= 0) & (ticks < end))
        video_s = dict(zip(filmed.tolist(), times_s[filmed].tolist(), strict=True))
    return video_frames(video, video_s)
