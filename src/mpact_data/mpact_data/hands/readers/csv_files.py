"""A plain table with a frame a row, for any source without a reader (docs/hand-data.md)."""

from functools import cached_property
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_data.hands import timing
from mpact_data.hands.dataset import FolderDataset
from mpact_data.hands.images import image_files
from mpact_data.hands.joint_names import named_limbs
from mpact_data.hands.options import OptionError
from mpact_data.hands.poses import Poses, axes, level_frame, shared_hand
from mpact_data.hands.readers.table_text import (
    COMMAND,
    POSE,
    Columns,
    find_header,
    read_columns,
)
from mpact_data.hands.recording import HandRecording
from mpact_data.hands.robot import robot_motion
from mpact_data.text_files import opening_text

_STEADY_S = 1.0
_OPEN_HAND_M = 0.11


class CsvFiles(FolderDataset):
    """In a folder each file is one recording, so that opening need not read them all."""

    format = "table (CSV)"

    @classmethod
    def lists(cls, path: Path) -> bool:
        suffix = path.suffix.lower()
        return suffix in (".csv", ".tsv") or (suffix == ".txt" and cls.recognises(path))

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return find_header(opening_text(path)) is not None

    def _list(self) -> list[str]:
        self.names = super()._list()
        if self._is_single:
            self.is_robot = self._episodes[0][1].has_joints
            return [name or self.name for name, _ in self._episodes]
        openings = (opening_text(self._place(index)) for index in range(len(self)))
        header = next(filter(None, map(find_header, openings)), None)
        self.is_robot = header is not None and header.has_joints
        return self.names

    @cached_property
    def _episodes(self) -> list[tuple[str, Columns]]:
        return read_columns(self.path).episodes()

    def _read(self, index: int) -> HandRecording:
        if self._is_single:
            folder, (_, columns) = self.path.parent, self._episodes[index]
        else:
            folder, columns = self._place(index).parent, read_columns(self._place(index))
            if len(columns.episodes()) > 1:
                raise InputError("it holds several episodes; name the file itself, not its folder")
            if columns.has_joints != self.is_robot:
                raise InputError("of the folder's tables, some have joints and some have poses")
        name, times_s = self.names[index], self._times_s(columns)
        task = next(filter(None, columns.texts.get("task", [])), "")
        images = image_files(folder, columns.texts.get("image", []))
        if not columns.has_joints:
            return HandRecording(name, task, times_s, self._hands(columns, times_s), images)
        commands = [key.removeprefix(COMMAND) if COMMAND in key else "" for key in columns.keys]
        measured, commanded = (
            named_limbs(keys, columns.values, self.options) for keys in (columns.keys, commands)
        )
        robot = robot_motion(measured, commanded, self.options)
        return HandRecording.of_robot(name, task, times_s, robot, images)

    def _times_s(self, columns: Columns) -> Floats:
        if "time" in columns.keys:
            timing.require_times(times_s := columns.numbers("time")[:, 0])
            return times_s
        if self.options.fps is None:
            raise OptionError(f"{self.path} has no column 'time', in seconds; add it or give --fps")
        return timing.regular_times_s(len(columns.values), self.options.fps)

    def _hands(self, columns: Columns, times_s: Floats) -> dict[g1.Side, HandState]:
        frames, options = len(times_s), self.options
        level = Poses(np.zeros((frames, 3)), np.tile(np.eye(3), (frames, 1, 1)))
        if head := _poses(columns, "head"):
            level = level_frame(head, _STEADY_S * timing.rate_hz(times_s))
        closed, opened = options.finger_range or (0.0, _OPEN_HAND_M)
        hands = {}
        for side in g1.SIDES:
            if wrist := _poses(columns, side):
                reading = columns.numbers(f"{side}aperture")[:, 0]
                aperture_m = (reading - closed) / (opened - closed) * _OPEN_HAND_M
                wrist = wrist.with_axes(axes(*options.wrist_axes.split(",")))
                hand = shared_hand(level, wrist, aperture_m, side)
                position_m = hand.position_m / options.arm_scale
                hands[side] = HandState(position_m, hand.rotation, hand.aperture_m)
        return hands


def _poses(columns: Columns, body: str) -> Poses | None:
    if f"{body}x" not in columns.keys:
        return None
    values = columns.numbers(*(body + part for part in POSE))
    return Poses.of_quaternions(body, values[:, :3], values[:, 3:])
