"""Biovision hierarchy files: a skeleton, and its joints' channels in each frame."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_data.csv_text import numbers
from mpact_data.limits import require_timing
from mpact_data.motions.signals import about
from mpact_data.text_files import lenient_text


@dataclass(eq=False)
class Joint:
    """A joint of a captured skeleton."""

    name: str
    parent: "Joint | None"
    offset: Floats = field(default_factory=lambda: np.zeros(3))
    columns: dict[str, int] = field(default_factory=dict)  # by channel, such as "zrotation"

    def lineage(self) -> list["Joint"]:
        """From the root down to this joint."""
        joints = [self]
        while joints[-1].parent:
            joints.append(joints[-1].parent)
        return joints[::-1]


@dataclass(frozen=True)
class Capture:
    """In the file's own unit of length and its own axes. An end site is a joint without a name."""

    joints: list[Joint]
    channels: Floats  # (frames, columns)
    fps: float
    _poses: dict[Joint, tuple[Floats, Floats]] = field(default_factory=dict)

    def pose(self, joint: Joint) -> tuple[Floats, Floats]:
        """Position (frames, 3) and rotation (frames, 3, 3) in the world."""
        frames = len(self.channels)
        position: Floats = np.zeros((frames, 3))
        rotation: Floats = np.tile(np.eye(3), (frames, 1, 1))
        for link in joint.lineage():
            if link not in self._poses:
                shift, turned = np.tile(link.offset, (frames, 1)), rotation
                for channel, column in link.columns.items():
                    axis, values = "xyz".index(channel[0]), self.channels[:, column]
                    if channel.endswith("position"):
                        shift[:, axis] = values
                    else:
                        turned = turned @ about(axis, np.radians(values))
                self._poses[link] = position + np.matvec(rotation, shift), turned
            position, rotation = self._poses[link]
        return position, rotation


def read_bvh(path: Path) -> Capture:
    """Raises an InputError that names the line, if the file is damaged."""
    lines = lenient_text(path.read_bytes()).splitlines()
    timing = re.compile(r"\s*frame\s*time\s*:?\s*(\S+)", re.IGNORECASE)
    found = next(((at, m) for at, line in enumerate(lines) if (m := timing.match(line))), None)
    if not found:
        raise InputError("it has no 'Frame Time:' line; export it again as BVH, in UTF-8")
    at, frame_time = found
    head = " ".join(lines[:at])
    joints = _skeleton(iter(re.findall(r"[{}]|[^\s{}]+", head)))
    channels = _frames(lines, at + 1, sum(len(joint.columns) for joint in joints))
    declared = re.search(r"\bframes\s*:\s*(\d+)", head, re.IGNORECASE)
    if declared and len(channels) < int(declared[1]) - 1:  # some exporters count one too many
        raise InputError(
            f"it declares {declared[1]} frames and holds {len(channels)}; "
            "copy it again, or correct its 'Frames:' line"
        )
    (step_s,) = numbers([frame_time[1]])
    fps = 1 / step_s if step_s else 0.0
    require_timing(len(channels), fps)
    return Capture(joints, channels, fps)


def _skeleton(words: Iterator[str]) -> list[Joint]:
    joints: list[Joint] = []
    current: Joint | None = None
    columns = 0
    for word in words:
        keyword = word.lower()
        if keyword == "root" or (current and keyword in ("joint", "end")):
            name = " ".join(iter(lambda: next(words, "{"), "{"))
            current = Joint("" if keyword == "end" else name, current)
            joints.append(current)
        elif current and keyword == "offset":
            current.offset = np.array(numbers([next(words, "") for _ in range(3)]))
        elif current and keyword == "channels":
            for _ in range(int(next(words, ""))):
                channel = next(words, "").lower()
                if not re.fullmatch("[xyz](position|rotation)", channel):
                    raise InputError(f"joint {current.name} has the unknown channel {channel!r}")
                current.columns[channel] = columns
                columns += 1
        elif current and word == "}":
            current = current.parent
    if current or not columns or not all(np.isfinite(joint.offset).all() for joint in joints):
        raise InputError("its HIERARCHY is missing or damaged; export it again")
    return joints


def _frames(lines: Sequence[str], first: int, width: int) -> Floats:
    rows = []
    for number, line in enumerate(lines[first:], first + 1):
        cells = line.split()
        if not cells or cells[0].startswith("#"):
            continue
        try:
            rows.append(np.array(numbers(cells)))
        except ValueError as error:
            raise InputError(f"line {number} is not a frame of numbers ({error})") from error
        if len(cells) != width or not np.isfinite(rows[-1]).all():
            raise InputError(
                f"line {number} does not hold a finite number for each of the {width} channels; "
                "mend or remove it"
            )
    return np.reshape(rows, (-1, width))
