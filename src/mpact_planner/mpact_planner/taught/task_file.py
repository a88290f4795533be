"""A taught task, and the folder that holds a user's (docs/formats.md).

A task is written for a robot that faces along x. If it takes one hand, that is the right.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError, require_choice
from mpact_core.files import atomic_path
from mpact_perception.recognition import Likeness

MAX_ROLES, MAX_KEY_POSES, MAX_WAIT_S = 8, 200, 60.0
MAX_TURN_SLACK_RAD = 0.35
AIM_SIZES = (0.0, 0.5, 1.0, 2.0, 4.0)  # of the way that is left, in primitives' reaches

_MAX_BYTES = 2**20
_NAME = re.compile(r"[^\W_]+(?:[ '-][^\W_]+)*")
_MAX_NAME_CHARACTERS = 60

_Length = Annotated[float, Meta(ge=-3, le=3)]
_Angle = Annotated[float, Meta(ge=-7, le=7)]
_Unit = Annotated[float, Meta(ge=-1, le=1)]
_RoleIndex = Annotated[int, Meta(ge=0, lt=MAX_ROLES)]
_Offset = tuple[_Length, _Length, _Length]

Heading = Literal["ahead", "reach", "own", "toward"]


class _Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Anchor(_Entry, frozen=True):
    """A level frame on top of a role's thing as it first stood, or on the table under the robot.

    It faces as the robot does, as the arm reaches, along the thing's own side, or toward another.
    """

    origin: _RoleIndex | None
    heading: Heading = "ahead"
    toward: _RoleIndex | None = None


class Ending(_Entry, frozen=True):
    """Where the middle of a thing's top was when the demonstrations ended."""

    anchor: Anchor
    offset_m: _Offset
    within_m: _Length  # as seen from above
    within_height_m: _Length

    def allows(self, miss_m: Floats) -> bool:
        """Whether a top that is so far from its goal counts as there."""
        return bool(
            math.hypot(*miss_m[:2]) < self.within_m and abs(miss_m[2]) < self.within_height_m
        )


class Role(_Entry, frozen=True):
    """A thing that the task needs."""

    likeness: Likeness
    usual_m: tuple[_Length, _Length]  # its mean place, which tells twins apart
    own_turn_rad: dict[g1.Side, _Angle]  # from a hand's reach to the side that it goes by
    moves: bool
    ending: Ending | None  # None if it stays, or ends out of sight


class HandPose(_Entry, frozen=True):
    """Where one hand is at a key pose, in an anchor's frame."""

    anchor: Anchor
    fingertips_m: _Offset
    quat_wxyz: tuple[_Unit, _Unit, _Unit, _Unit]
    aperture_m: Annotated[float, Meta(ge=-0.2, le=0.2)]
    is_stroke: bool  # the hand comes here in a line, on which it may touch the task's things
    grips: bool


class KeyPose(_Entry, frozen=True):
    """A moment that all demonstrations share. A hand that is left out has nothing to do."""

    hands: Annotated[dict[g1.Side, HandPose], Meta(min_length=1)]
    wait_s: Annotated[float, Meta(ge=0, le=MAX_WAIT_S)] = 0.0


class TaughtTask(_Entry, frozen=True):
    """All that `mpact teach` learns."""

    format_version: Literal[1]
    roles: Annotated[list[Role], Meta(min_length=1, max_length=MAX_ROLES)]
    key_poses: Annotated[list[KeyPose], Meta(min_length=1, max_length=MAX_KEY_POSES)]
    # For each of AIM_SIZES, the share of the way to a key pose that one primitive covers.
    aim_shares: Annotated[
        list[Annotated[float, Meta(ge=0.05, le=1)]],
        Meta(min_length=len(AIM_SIZES), max_length=len(AIM_SIZES)),
    ]
    episodes: int  # how many it was learned from
    # How far each hand's rotation varied from its key poses', and so may be changed.
    turn_slack_rad: dict[g1.Side, Annotated[float, Meta(ge=0, le=MAX_TURN_SLACK_RAD)]] = {}

    def __post_init__(self) -> None:
        anchors = [role.ending.anchor for role in self.roles if role.ending]
        for _, pose in self.hand_poses():
            anchors.append(pose.anchor)
            if abs(sum(part**2 for part in pose.quat_wxyz) - 1) > 0.01:
                raise ValueError("a quaternion is not of unit length")
        for anchor in anchors:
            if max(anchor.origin or 0, anchor.toward or 0) >= len(self.roles):
                raise ValueError("an anchor names a role that there is not")
            lacks_origin = anchor.origin is None and anchor.heading != "ahead"
            if lacks_origin or (anchor.heading == "toward") != (anchor.toward is not None):
                raise ValueError("an anchor's heading does not suit its roles")

    @property
    def sides(self) -> list[g1.Side]:
        """The hands that it takes."""
        return sorted({side for side, _ in self.hand_poses()})

    def hand_poses(self) -> Iterator[tuple[g1.Side, HandPose]]:
        """Those of every key pose, in order."""
        for key_pose in self.key_poses:
            yield from key_pose.hands.items()


def task_name(text: str) -> str:
    """A name as it is stored: in lower case, with single spaces for underscores too."""
    name = " ".join(text.lower().replace("_", " ").split()).rstrip(" .!")
    if len(name) > _MAX_NAME_CHARACTERS or not _NAME.fullmatch(name):
        raise InputError(
            f"a task's name is words of up to {_MAX_NAME_CHARACTERS} characters in all, "
            f'such as "stack the blocks", not {text[:80]!r}'
        )
    return name


class OwnTasks:
    """A folder with a JSON file for each task. A running stack reads it at every instruction."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        """In alphabetical order."""
        return sorted(self._paths())

    def find(self, text: str) -> str | None:
        """The stored name that a text spells, if there is one."""
        try:
            return name if (name := task_name(text)) in self._paths() else None
        except InputError:
            return None

    def load(self, name: str) -> TaughtTask:
        """Read a task, or raise an InputError that names its file."""
        path = self._path_of(name)
        try:
            if path.stat().st_size > _MAX_BYTES:
                raise ValueError("it is over 1 MiB")
            return msgspec.json.decode(path.read_bytes(), type=TaughtTask)
        except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
            raise InputError(f"{path} is not a readable task: {error}") from error

    def save(self, name: str, task: TaughtTask) -> Path:
        """Write a task atomically, in the place of any of that name."""
        name = task_name(name)
        path = self._paths().get(name, self.folder / f"{name.replace(' ', '_')}.json")
        with atomic_path(path) as draft:
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(task)) + b"\n")
        return path

    def remove(self, name: str) -> None:
        """Delete a task's file."""
        self._path_of(name).unlink()

    def _path_of(self, name: str) -> Path:
        paths = self._paths()
        if not paths:
            raise InputError(f"no task has been taught; {self.folder} holds none")
        require_choice("taught task", task_name(name), sorted(paths))
        return paths[task_name(name)]

    def _paths(self) -> dict[str, Path]:
        named = {path.stem.lower().replace("_", " "): path for path in self.folder.glob("*.json")}
        return {name: path for name, path in named.items() if _NAME.fullmatch(name)}
