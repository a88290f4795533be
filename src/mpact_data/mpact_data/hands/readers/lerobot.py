"""LeRobot data sets of a G1, versions 2 and 3."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from typing_extensions import override

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_core.errors import InputError, require_choice
from mpact_core.hand import HandState
from mpact_data.hands.dataset import HandDataset, naming_damage
from mpact_data.hands.images import LazyImages, chosen_camera, video_frames
from mpact_data.hands.joint_names import is_limb_name, named_limbs
from mpact_data.hands.recording import HandRecording, Hands, RobotMotion
from mpact_data.hands.robot import Limbs, robot_motion, unnamed_limb, unnamed_limbs
from mpact_data.text_files import read_json, read_json_lines

STATE, ACTION = "observation.state", "action"
# An episode's own marks. LeRobot has an image for every frame, so the others repeat the last.
IMITATE, DECLINED, HAS_IMAGE = "mpact.imitate", "mpact.declined", "mpact.has_picture"

_INDEX_COLUMNS = ("episode_index", "frame_index", "task_index")
_UNITREE_WIDTHS = (14, 16, 26, 28)  # both arms, then nothing, Dex1, Inspire or BrainCo, or Dex3
_MEASURED = "observation"
_NOT_POSITIONS = re.compile("vel|effort|torque|tau|accel")
# Unitree's Dex1 sets have a column for each part. Their `left_ee` is a pose, and no hand.
_ONE_LIMB = re.compile(r"\.(?P<side>left|right)_(?P<part>arm|gripper|hand)(_q?pos|_joints?)?$")


class Feature(msgspec.Struct):
    """A column's entry in meta/info.json."""

    dtype: str
    shape: list[int] = []
    names: list[Any] | dict[str, Any] | None = None


class Info(msgspec.Struct):
    """What is read of meta/info.json."""

    codebase_version: str
    fps: float
    data_path: str
    features: dict[str, Feature]
    robot_type: str | None = None
    video_path: str | None = None
    chunks_size: int = 1000


class LeRobot(HandDataset):
    """Joints are found by their names, or else by the layouts of Unitree's sets."""

    format = "LeRobot"
    is_robot = True

    @classmethod
    @override
    def recognises(cls, path: Path) -> bool:
        return (path / "meta/info.json").is_file()

    @property
    @override
    def simulated(self) -> bool:
        return "sim" in self._robot_words

    def _list(self) -> list[str]:
        self._info = read_json(self.path / "meta/info.json", Info)
        self._version = self._info.codebase_version.lstrip("v").partition(".")[0]
        require_choice("LeRobot version", self._version, ("2", "3"))
        self._robot_words = re.split(r"[^a-z0-9]", str(self._info.robot_type).lower())
        self._columns = self._motion_columns()
        cameras = [
            key
            for key, feature in self._info.features.items()
            if feature.dtype in ("video", "image") and "depth" not in key
        ]
        self._camera = chosen_camera(cameras, self.options.camera)
        return [f"episode {episode['episode_index']}" for episode in self._episodes]

    def _read(self, index: int) -> HandRecording:
        episode = self._episodes[index]
        path = self._file(self._info.data_path, "data", episode)
        if path not in self._last_file:
            self._last_file.clear()
            self._last_file[path] = _read_columns(path, self._columns)
        all_rows = self._last_file[path]
        places = np.flatnonzero(all_rows["episode_index"].to_numpy() == episode["episode_index"])
        if not len(places):
            raise InputError(f"{path.name} has none of its frames")
        rows = all_rows.take(places)
        frames = rows["frame_index"].to_numpy().astype(np.float64)
        return HandRecording.of_robot(
            self.names[index],
            self._task(episode, rows["task_index"][0].as_py()),
            frames / (self.options.fps or self._info.fps),
            self._motion(rows, episode),
            self._images(episode, rows, path, places),
        )

    @cached_property
    def _last_file(self) -> dict[Path, pa.Table]:
        """Version 3 packs many episodes into a file, which is then read once for all of them."""
        return {}

    @cached_property
    def _episodes(self) -> list[dict[str, Any]]:
        if self._version == "2":
            return read_json_lines(self.path / "meta/episodes.jsonl")
        episodes = []
        for path in sorted(self.path.glob("meta/episodes/*/*.parquet")):
            with pq.ParquetFile(path) as file:
                wanted = [name for name in file.schema_arrow.names if not name.startswith("stats/")]
                episodes += file.read(wanted).to_pylist()
        return episodes

    @cached_property
    def _tasks(self) -> dict[int, str]:
        rows = []
        if (path := self.path / "meta/tasks.parquet").is_file():
            rows = pq.read_table(path).to_pylist()
        elif (path := self.path / "meta/tasks.jsonl").is_file():
            rows = read_json_lines(path)
        # Humanoid Everyday's `task` is a folder's name; pandas leaves a row label unnamed.
        keys = ("description", "task", "__index_level_0__")
        return {row["task_index"]: next(filter(None, map(row.get, keys)), "") for row in rows}

    def _task(self, episode: dict[str, Any], task_index: int) -> str:
        listed = [task for task in episode.get("tasks") or [] if isinstance(task, str)]
        texts = [episode.get("instruction"), self._tasks.get(task_index), *listed]
        return str(next(filter(None, texts), "")).strip()

    def _file(self, template: str, prefix: str, episode: dict[str, Any]) -> Path:
        number = episode["episode_index"]
        return self.path / template.format(
            episode_index=number,
            episode_chunk=number // self._info.chunks_size,
            chunk_index=episode.get(f"{prefix}/chunk_index"),
            file_index=episode.get(f"{prefix}/file_index"),
            video_key=self._camera,
        )

    def _motion_columns(self) -> list[str]:
        """The columns to read. Raises an InputError if none holds a G1's arms."""
        measured = self._joint_columns(_MEASURED)
        if "h1" in self._robot_words or not (measured or self._hand_state_side()):
            keys = [key for key in self._info.features if key.startswith(_MEASURED)]
            raise InputError(
                f"its robot is {self._info.robot_type!r}, and none of its columns "
                f"({', '.join(keys) or 'none are observations'}) is known as a G1's arms: names "
                f"such as kLeftElbow or {g1.JOINTS[18]}, or a column such as observation.left_arm"
            )
        marks = [IMITATE, DECLINED, HAS_IMAGE]
        return list(dict.fromkeys([STATE, ACTION, *measured, *self._joint_columns(ACTION), *marks]))

    def _motion(self, rows: pa.Table, episode: dict[str, Any]) -> RobotMotion:
        if side := self._hand_state_side():
            measured, commanded = (self._hand_states(rows, key, side) for key in (STATE, ACTION))
            robot = RobotMotion(measured, commanded, np.ones(len(rows), bool))
        else:
            limbs = self._limbs(rows, _MEASURED), self._limbs(rows, ACTION)
            robot = robot_motion(*limbs, self.options)
        marks = {
            key: rows[key].to_numpy() for key in (IMITATE, DECLINED) if key in rows.schema.names
        }
        return replace(
            robot,
            domain="simulation" if self.simulated else "real",
            imitate=marks.get(IMITATE, robot.imitate),
            declined=bool(np.any(marks.get(DECLINED, False))),
        )

    def _names(self, key: str) -> list[str]:
        """A list, a list inside a list, or a list inside an object."""
        names = self._info.features.get(key, Feature("")).names or []
        groups = names.values() if isinstance(names, dict) else names
        return [name for group in groups for name in np.atleast_1d(group).astype(str).tolist()]

    def _width(self, key: str) -> int:
        return math.prod(self._info.features[key].shape)

    def _joint_columns(self, prefix: str) -> list[str]:
        """The columns of measured or of commanded joints; LeRobot's usual one comes first."""
        keys = [
            key
            for key in self._info.features
            if key.partition(".")[0] == prefix
            and not _NOT_POSITIONS.search(key)
            and (self._is_named(key) or self._is_unitree_layout(key) or _ONE_LIMB.search(key))
        ]
        return sorted(keys, key=lambda key: key not in (STATE, ACTION))

    def _is_named(self, key: str) -> bool:
        names = self._names(key)
        return len(names) == self._width(key) and any(map(is_limb_name, names))

    def _is_unitree_layout(self, key: str) -> bool:
        return (
            key in (STATE, ACTION)
            and "g1" in self._robot_words
            and len(self._names(key)) != self._width(key)
            and self._width(key) in _UNITREE_WIDTHS
        )

    def _limbs(self, rows: pa.Table, prefix: str) -> Limbs:
        """Empty where the actions are something else than joints, such as a latent."""
        columns = {
            key: list_column(rows, key, self._width(key))
            for key in self._joint_columns(prefix)
            if key in rows.schema.names
        }
        if STATE in columns and np.isnan(columns[STATE]).all():
            raise InputError(f"no row of {STATE} has the {self._width(STATE)} values of info.json")
        for key in filter(self._is_unitree_layout, columns):
            return unnamed_limbs(columns[key][:, :14], columns[key][:, 14:], self.options)
        named = [key for key in columns if self._is_named(key)]
        values = np.hstack([np.empty((len(rows), 0)), *(columns[key] for key in named)])
        names = [name for key in named for name in self._names(key)]
        limbs = named_limbs(names, values, self.options)
        parts = {
            (found["side"], found["part"] == "arm"): column
            for key, column in columns.items()
            if (found := _ONE_LIMB.search(key))
        }
        for side in g1.SIDES:
            arm_rad = limbs[side].arm_rad if side in limbs else parts.get((side, True))
            has_fingers = side in limbs and limbs[side].fingers.size
            if arm_rad is not None and not has_fingers:
                fingers = parts.get((side, False), values[:, :0])
                limbs[side] = unnamed_limb(side, arm_rad, fingers, self.options)
        return limbs

    def _hand_state_side(self) -> g1.Side | None:
        return next((s for s in g1.SIDES if self._names(STATE) == hand_state_names(s)), None)

    def _hand_states(self, rows: pa.Table, key: str, side: g1.Side) -> Hands:
        return {side: HandState.from_vector(list_column(rows, key, self._width(key)))}

    def _images(
        self, episode: dict[str, Any], rows: pa.Table, path: Path, places: Ints
    ) -> Mapping[int, bytes]:
        if self._camera is None:
            return {}
        shown = np.arange(len(rows))
        if HAS_IMAGE in rows.schema.names:
            shown = shown[rows[HAS_IMAGE].to_numpy()]
        if self._info.features[self._camera].dtype == "image":
            read = _InlineImages(self.path, path, self._camera).read
            return LazyImages(dict(zip(shown.tolist(), places[shown], strict=True)), read)
        prefix = f"videos/{self._camera}"
        times_s = rows["frame_index"].to_numpy()[shown] / self._info.fps
        times_s += episode.get(f"{prefix}/from_timestamp", 0.0)
        video = self._file(self._info.video_path or "", prefix, episode)
        return video_frames(video, dict(zip(shown.tolist(), times_s.tolist(), strict=True)))


def hand_state_names(side: g1.Side) -> list[str]:
    """Of `HandState.vector`, for episodes that were recorded without joints."""
    parts = [
        f"{part}_{axis}" for part in ("wrist", "wrist_x_axis", "wrist_y_axis") for axis in "xyz"
    ]
    return [f"{side}_{part}" for part in (*parts, "aperture")]


def _read_columns(path: Path, wanted: list[str]) -> pa.Table:
    """Only these: depth, lidar and images may be inline too."""
    if not path.is_file():
        raise InputError(f"{path.name} is missing")
    with path.open("rb") as raw:
        if raw.read(7) == b"version":
            raise InputError(f"{path.name} is a Git LFS pointer; fetch it with: git lfs pull")
    with pq.ParquetFile(path) as file:
        present = [name for name in wanted if name in file.schema_arrow.names]
        return file.read([*_INDEX_COLUMNS, *present], use_threads=False).combine_chunks()


def list_column(rows: pa.Table, key: str, width: int) -> Floats:
    """(frames, width); NaN for a row that is null or has another length."""
    column = rows[key].combine_chunks()
    if pa.types.is_primitive(column.type):  # LeRobot stores a list of one as a number
        return np.array(column.to_numpy(zero_copy_only=False), np.float64).reshape(-1, width)
    whole = pc.equal(pc.list_value_length(column), width).fill_null(False)
    values = np.full((len(rows), width), np.nan)
    numbers = column.filter(whole).flatten().to_numpy(zero_copy_only=False)
    values[whole.to_numpy(zero_copy_only=False)] = numbers.reshape(-1, width)
    return values


class _InlineImages:
    """A column of image files, or of their paths, read a row group at a time."""

    def __init__(self, root: Path, path: Path, key: str) -> None:
        self._root, self._path, self._key = root, path, key
        self._rows, self._cells = range(0), pa.array([])

    def read(self, row: int) -> bytes:
        with naming_damage(f"the images in {self._path}"):
            if row not in self._rows:
                self._load_group(row)
            cell = self._cells[row - self._rows.start].as_py()
            return bytes(cell["bytes"] or (self._root / cell["path"]).read_bytes())

    def _load_group(self, row: int) -> None:
        with pq.ParquetFile(self._path) as file:
            sizes = [file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)]
            ends = np.cumsum(sizes)
            group = int(np.searchsorted(ends, row, side="right"))
            self._cells = file.read_row_group(group, [self._key])[self._key]
        self._rows = range(ends[group] - sizes[group], ends[group])
