"""A folder of mpact's episodes as a LeRobot v3.0 data set, with files of its own for each."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import RgbImage
from mpact_core.errors import InputError
from mpact_core.files import atomic_path
from mpact_data.episodes import Episode
from mpact_data.hands.options import DEFAULT_OPTIONS
from mpact_data.hands.readers.episode_folder import EpisodeFolder
from mpact_data.hands.readers.lerobot import (
    ACTION,
    DECLINED,
    HAS_IMAGE,
    IMITATE,
    STATE,
    hand_state_names,
)
from mpact_data.video import write_video

_CAMERA = "observation.images.head"
_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA_PATH, _VIDEO_PATH = f"data/{_FILE}.parquet", f"videos/{{video_key}}/{_FILE}.mp4"
_FILES_A_CHUNK = 1000
_ROBOT_TYPES = {"real": "unitree_g1", "simulation": "unitree_g1_sim"}
# Training draws single frames, each decoded from the key frame before it.
_ENCODER = ("-g", "10", "-preset", "veryfast")
_QUANTILES = (1, 10, 50, 90, 99)
# LeRobot finds a task's text as the row label of a pandas frame.
_TASK_AS_LABEL = {
    "index_columns": ["task"],
    "columns": [
        {
            "name": name,
            "field_name": name,
            "pandas_type": kind,
            "numpy_type": held,
            "metadata": None,
        }
        for name, kind, held in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}

Stats = dict[str, Any]


def require_free(out: Path) -> None:
    """Refuse a destination that holds anything."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is already there; remove it, or name another folder")


def write_lerobot(folder: Path, out: Path) -> dict[str, Any]:
    """Write a folder of episodes as a LeRobot v3.0 data set, and return a report."""
    require_free(out)
    if not folder.exists():
        raise InputError(f"{folder} does not exist")
    source = EpisodeFolder(folder, DEFAULT_OPTIONS)
    with atomic_path(out) as draft:
        data_set = _DataSet(draft)
        for index, _ in tqdm(source.recordings(), "writing LeRobot", len(source), disable=None):
            data_set.add(source.names[index], source.stored(index))
        data_set.finish()
    return {"out": out, "episodes": len(data_set.episodes), "skipped": source.skipped}


class _DataSet:
    def __init__(self, root: Path) -> None:
        self.episodes: list[dict[str, Any]] = []
        self._root = root
        self._frames = 0
        self._tasks: dict[str, int] = {}
        self._stats: dict[str, list[Stats]] = defaultdict(list)
        self._common: dict[str, Any] = {}

    def add(self, name: str, episode: Episode) -> None:
        number, frames = len(self.episodes), len(episode.imitate)
        images = episode.image_frames
        self._require_like_the_first(
            name,
            {
                "rate": episode.fps,
                "domain": episode.domain,
                "state": hand_state_names(episode.side) if episode.joint_rad is None else g1.JOINTS,
                "image size": episode.image(images[0]).shape if images else None,
            },
        )
        hands = [episode.measured.vector(), episode.commanded.vector()]
        state, action = hands if episode.joint_rad is None else episode.joint_rad.swapaxes(0, 1)
        task_index = self._tasks.setdefault(episode.instruction, len(self._tasks))
        columns = {
            STATE: state.astype(np.float32),
            ACTION: action.astype(np.float32),
            IMITATE: episode.imitate,
            DECLINED: np.full(frames, episode.declined),
            HAS_IMAGE: np.isin(np.arange(frames), images),
            "timestamp": (np.arange(frames) / episode.fps).astype(np.float32),
            "frame_index": np.arange(frames),
            "episode_index": np.full(frames, number),
            "index": self._frames + np.arange(frames),
            "task_index": np.full(frames, task_index),
        }
        self._features = {key: self._feature(values) for key, values in columns.items()}
        place = dict(
            zip(("chunk_index", "file_index"), divmod(number, _FILES_A_CHUNK), strict=True)
        )
        table = pa.table({key: _arrow(values) for key, values in columns.items()})
        _write_parquet(table, self._root / _DATA_PATH.format(**place))
        stats = {key: _stats(values.reshape(frames, -1)) for key, values in columns.items()}
        row = {
            "episode_index": number,
            "tasks": [episode.instruction],
            "length": frames,
            "dataset_from_index": self._frames,
            "dataset_to_index": self._frames + frames,
            **{f"data/{key}": value for key, value in place.items()},
            **{f"meta/episodes/{key}": 0 for key in place},
        }
        if images:
            video = self._root / _VIDEO_PATH.format(video_key=_CAMERA, **place)
            write_video(video, self._held_images(name, episode), episode.fps, _ENCODER)
            span = {"from_timestamp": 0.0, "to_timestamp": frames / episode.fps}
            row |= {f"videos/{_CAMERA}/{key}": value for key, value in (place | span).items()}
            pixels = np.array([episode.image(frame)[::8, ::8] for frame in images[::10]])
            stats[_CAMERA] = _stats(pixels.reshape(-1, 3, 1, 1) / 255) | {"count": [len(pixels)]}
        for key, figures in stats.items():
            self._stats[key].append(figures)
            row |= {f"stats/{key}/{figure}": value for figure, value in figures.items()}
        self.episodes.append(row)
        self._frames += frames

    def finish(self) -> None:
        meta, fps = self._root / "meta", self._common["rate"]
        first_file = _FILE.format(chunk_index=0, file_index=0)
        _write_parquet(pa.Table.from_pylist(self.episodes), meta / f"episodes/{first_file}.parquet")
        tasks = {"task_index": list(self._tasks.values()), "task": list(self._tasks)}
        labelled = pa.table(tasks, metadata={"pandas": json.dumps(_TASK_AS_LABEL)})
        _write_parquet(labelled, meta / "tasks.parquet")
        fps = int(fps) if fps.is_integer() else fps
        if shape := self._common["image size"]:
            self._features[_CAMERA] = _video_feature(shape, fps)
        info = {
            "codebase_version": "v3.0",
            "robot_type": _ROBOT_TYPES[self._common["domain"]],
            "total_episodes": len(self.episodes),
            "total_frames": self._frames,
            "total_tasks": len(self._tasks),
            "chunks_size": _FILES_A_CHUNK,
            "fps": fps,
            "splits": {"train": f"0:{len(self.episodes)}"},
            "data_path": _DATA_PATH,
            "video_path": _VIDEO_PATH if shape else None,
            "features": self._features,
        }
        stats = {key: _pooled(parts) for key, parts in self._stats.items()}
        for name, content in (("info.json", info), ("stats.json", stats)):
            (meta / name).write_text(json.dumps(content, indent=2))

    def _require_like_the_first(self, name: str, properties: dict[str, Any]) -> None:
        for what, value in properties.items():
            if self._common.setdefault(what, value) != value:
                raise InputError(
                    f"{name} differs from the first episode in its {what}, which one LeRobot "
                    "data set cannot hold; keep them in separate folders"
                )

    def _feature(self, values: Any) -> dict[str, Any]:
        names = self._common["state"] if values.ndim > 1 else None
        return {"dtype": str(values.dtype), "shape": values.shape[1:] or [1], "names": names}

    def _held_images(self, name: str, episode: Episode) -> Iterator[RgbImage]:
        image = episode.image(episode.image_frames[0])
        for frame in range(len(episode.imitate)):
            if frame in episode.pngs:
                image = episode.image(frame)
                self._require_like_the_first(name, {"image size": image.shape})
            yield image


def _video_feature(shape: tuple[int, ...], fps: float) -> dict[str, Any]:
    details = dict(zip(("height", "width", "channels"), shape, strict=True))
    info = details | {"codec": "h264", "pix_fmt": "yuv420p", "fps": fps}
    return {
        "dtype": "video",
        "shape": shape,
        "names": list(details),
        "info": {f"video.{key}": value for key, value in info.items()} | {"has_audio": False},
    }


def _arrow(values: Any) -> pa.Array:
    flat = pa.array(values.ravel())
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _write_parquet(table: pa.Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)


def _stats(values: Any) -> Stats:
    values = values.astype(np.float64)
    figures = {name: getattr(values, name)(axis=0) for name in ("min", "max", "mean", "std")}
    figures |= {f"q{q:02d}": np.percentile(values, q, axis=0) for q in _QUANTILES}
    return {name: figure.tolist() for name, figure in figures.items()} | {"count": [len(values)]}


def _pooled(parts: list[Stats]) -> Stats:
    """Quantiles cannot be pooled, so like LeRobot this gives the outermost of the episodes'."""
    each = {name: np.array([part[name] for part in parts]) for name in parts[0]}
    counts = each["count"][:, 0]
    mean = np.average(each["mean"], axis=0, weights=counts)
    variance = np.average(each["std"] ** 2 + (each["mean"] - mean) ** 2, axis=0, weights=counts)
    pooled = {"mean": mean, "std": np.sqrt(variance), "count": counts.sum(keepdims=True)}
    pooled |= {name: each[name].min(axis=0) for name in ("min", "q01", "q10", "q50")}
    pooled |= {name: each[name].max(axis=0) for name in ("max", "q90", "q99")}
    return {name: figure.tolist() for name, figure in pooled.items()}
