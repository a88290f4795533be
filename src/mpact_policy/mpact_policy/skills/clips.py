"""Motion clips as skills: a file played directly, or one that the user added under a name."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from typing_extensions import override

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits
from mpact_core.errors import InputError
from mpact_core.files import NPZ_ERRORS, atomic_path
from mpact_core.motion import JOINTS, POSITION, QUAT, MotionClip, placed
from mpact_core.paths import minimum_jerk
from mpact_core.state import RobotState
from mpact_policy.observation import WINDOW_FRAMES, open_loop_frames
from mpact_policy.skills.sources import Source

FORMAT_VERSION = 1
MAX_CLIP_S = 120.0
# With its run-up and slowed stretches. A longer one would take more than a tick to receive.
MAX_SENT_S = 150.0
MAX_SPEED_M_S = 5.0
LEAD_IN_TICKS = 60  # the clip's first pose is held while the robot gets into it

_LOWEST_PELVIS_M = 0.4
_RANGE_SLACK_RAD = 0.2
_SEAM_TICKS = 15

Encode = Callable[[RobotState, Floats], Floats]


def check_playable(clip: MotionClip) -> None:
    """Refuse what would set a guard off or lay the robot down."""
    limits, joint_rad = joint_limits(), clip.qpos[:, JOINTS]
    excess_rad = np.abs(
        joint_rad.clip(limits.lower_rad[g1.BODY], limits.upper_rad[g1.BODY]) - joint_rad
    )
    steps = np.abs(np.diff(clip.qpos, axis=0)) / g1.TICK_S
    _, x, y, _ = clip.qpos[:, QUAT].T
    for is_wrong, what in (
        (np.arange(len(clip)) * g1.TICK_S > MAX_SENT_S, f"is longer than {MAX_SENT_S:g} s"),
        (np.abs(np.linalg.norm(clip.qpos[:, QUAT], axis=1) - 1) > 0.01, "has no unit quaternion"),
        ((clip.qpos[:, 2] < _LOWEST_PELVIS_M) | (x**2 + y**2 > 0.2), "lies down or leans too far"),
        (excess_rad.max(axis=1) > _RANGE_SLACK_RAD, "leaves a joint's range"),
        (steps[:, POSITION].max(axis=1) > MAX_SPEED_M_S, f"exceeds {MAX_SPEED_M_S:g} m/s"),
        ((steps[:, JOINTS] > limits.speed_rad_s[g1.BODY]).any(axis=1), "is too fast for a joint"),
    ):
        if is_wrong.any():
            raise InputError(
                f"the motion {clip.name} {what} at {is_wrong.argmax() * g1.TICK_S:.2f} s; "
                "give its file to mpact skill, which mends what it can"
            )


def closed(qpos: Floats) -> Floats:
    """The clip with its end eased into the pose of its start, so that it loops without a jolt."""
    gap = placed(qpos[:1], qpos[0], qpos[-1])[0]
    gap[QUAT] *= np.copysign(1.0, gap[QUAT] @ qpos[-1, QUAT])
    ticks = min(len(qpos) - 1, _SEAM_TICKS + int(20 * np.abs(gap - qpos[-1]).max()))
    eased = qpos + np.outer(np.pad(minimum_jerk(ticks), (len(qpos) - ticks - 1, 0)), gap - qpos[-1])
    eased[:, QUAT] /= np.linalg.norm(eased[:, QUAT], axis=1, keepdims=True)
    return eased


class ClipSource(Source):
    """Encoded anew each tick from where the robot is, so it keeps to the clip's path."""

    def __init__(self, clip: MotionClip, encode: Encode, state: RobotState, *, loops: bool) -> None:
        self.name, self._encode, self._loops = clip.name, encode, loops
        self._qpos = qpos = closed(clip.qpos) if loops else clip.qpos
        if loops:  # the window looks past the seam
            self._qpos = np.concatenate(
                [qpos, placed(qpos[1 : WINDOW_FRAMES + 1], qpos[0], qpos[-1])]
            )
        self._last, self._tick = len(qpos) - 1, -LEAD_IN_TICKS
        self._origin = np.concatenate([state.pelvis_position_m, state.pelvis_quat_wxyz])

    @override
    def next(self, state: RobotState) -> Floats:
        rows = self._qpos.take(self._tick + np.arange(WINDOW_FRAMES + 1), axis=0, mode="clip")
        window = placed(rows, self._qpos[0], self._origin)
        ahead_m = open_loop_frames(window)[-1, len(g1.BODY_JOINTS) :][:2]
        self.travel_m_s = ahead_m / (WINDOW_FRAMES * g1.TICK_S)
        self._tick += 1
        if self._tick == self._last and self._loops:
            self._tick, self._origin = 0, window[1]
        self.is_over = self._tick > self._last
        return self._encode(state, window)


class OwnSkills:
    """The user's skills are kept as motion, not encoded, so they outlive any tracker."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        """Those of the skills that have been added."""
        return sorted(path.stem for path in self._folder.glob("*.npz"))

    def free_path(self, name: str) -> Path:
        """Where a new skill of this name would be kept, or an InputError if it cannot be."""
        path = self._folder / f"{name}.npz"
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
            raise InputError(f"a skill's name is up to 40 of a-z, 0-9 and _, which {name!r} is not")
        if path.exists():
            raise InputError(
                f"there is a skill {name} already; delete {path}, or choose another name"
            )
        return path

    def add(self, name: str, clip: MotionClip, *, loops: bool) -> Path:
        """Keep a clip under a new name, and return its file."""
        path = self.free_path(name)
        check_playable(clip)
        with atomic_path(path) as draft:
            np.savez(
                draft, format_version=FORMAT_VERSION, qpos=clip.qpos.astype(np.float32), loops=loops
            )
        return path

    def load(self, name: str) -> tuple[MotionClip, bool]:
        """The clip, and whether it loops."""
        path = self._folder / f"{name}.npz"
        try:
            with np.load(path) as stored:
                if stored["format_version"] != FORMAT_VERSION:
                    raise InputError(f"{path} has a newer format; upgrade mpact")
                return MotionClip(name, "", stored["qpos"]), bool(stored["loops"])
        except (OSError, *NPZ_ERRORS) as error:
            raise InputError(f"{path} is damaged ({error}); add the skill again") from error
