"""The reference stream: a stand, into which IK writes the arms ahead of the encoder."""

from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats, Ints, finite_array
from mpact_core.description import joint_limits
from mpact_core.errors import MotionError
from mpact_core.paths import (
    BRAKING_NS,
    MAX_ARM_SPEED_RAD_S,
    MAX_FINGER_SPEED_RAD_S,
    MAX_PATH_S,
    ArmPath,
    minimum_jerk,
)
from mpact_core.rotations import heading_quat
from mpact_core.state import RobotState
from mpact_policy.observation import WINDOW_FRAMES

_LIMB = {side: np.array(g1.limb_indices(side)) for side in g1.SIDES}
_MAX_STEP_RAD = np.repeat([MAX_ARM_SPEED_RAD_S, MAX_FINGER_SPEED_RAD_S], 7) * g1.TICK_S
_WINDOW_TICKS = np.arange(WINDOW_FRAMES + 1)
_ROUNDING_RAD = 1e-4


@dataclass(frozen=True)
class _RunningPath:
    start_ns: int
    frames: Floats

    def window(self, stamp_ns: int) -> Floats:
        # A path shows only after its start. The tick at its start then comes out the same
        # whether the path arrived just before or just after it, which lock step relies on.
        has_begun = stamp_ns > self.start_ns
        return self.at(self.tick(stamp_ns) + _WINDOW_TICKS if has_begun else 0 * _WINDOW_TICKS)

    def tick(self, stamp_ns: int) -> int:
        return round((stamp_ns - self.start_ns) / g1.TICK_NS)

    def at(self, ticks: Ints | int) -> Floats:
        return self.frames.take(ticks, axis=0, mode="clip")


class ReferenceStream:
    def __init__(self, standing_pose_rad: Floats, standing_height_m: float) -> None:
        self._standing_pose_rad = standing_pose_rad
        self._standing_height_m = standing_height_m
        self._pose = np.zeros(7 + len(g1.JOINTS))
        self._paths: dict[g1.Side, _RunningPath] = {}

    def move_to(self, state: RobotState) -> None:
        """Stand where the robot is, facing its way. The arms keep to their paths."""
        heading_wxyz = heading_quat(state.pelvis_quat_wxyz)
        self._pose[:3] = *state.pelvis_position_m[:2], self._standing_height_m
        self._pose[3:7] = heading_wxyz / np.linalg.norm(heading_wxyz)

    def stand_at(self, state: RobotState) -> None:
        """As `move_to`, and with the arms and the grip as they are."""
        self.move_to(state)
        joint_rad = self._pose[7:]
        joint_rad[g1.BODY] = self._standing_pose_rad
        for arm in g1.ARM.values():
            joint_rad[arm] = state.joint_rad[arm]
        joint_rad[g1.FINGERS] = state.last_target_rad[g1.FINGERS]
        limits = joint_limits()
        joint_rad.clip(limits.lower_rad, limits.upper_rad, out=joint_rad)
        self._paths.clear()

    def window(self, stamp_ns: int) -> Floats:
        """(11, 50): pelvis position, wxyz and all of g1.JOINTS, now and for ten ticks more."""
        frames = self._pose[None].repeat(len(_WINDOW_TICKS), axis=0)
        for side, path in self._paths.items():
            joint_rad, limb_rad = frames[:, 7:], path.window(stamp_ns)
            joint_rad[:, g1.ARM[side]], joint_rad[:, g1.HAND[side]] = (
                limb_rad[:, :7],
                limb_rad[:, 7:],
            )
        return frames

    def joint_rad(self, stamp_ns: int) -> Floats:
        return self.window(stamp_ns)[0, 7:]

    def follow(self, path: ArmPath, start_ns: int) -> None:
        """Run a path from `start_ns`, unless it would jump, race or leave the joints' range."""
        limb = _LIMB[path.side]
        if not 0 < path.duration_ns <= MAX_PATH_S * 1e9:
            raise MotionError(f"an arm path must last from one tick to {MAX_PATH_S:g} s")
        joint_rad = finite_array("the arm path", path.joint_rad, (len(path.joint_rad), len(limb)))
        present_rad = self.window(start_ns)[:, 7 + limb]
        if np.abs(present_rad - joint_rad[0]).max() > _ROUNDING_RAD:
            raise MotionError(f"the path does not start where the {path.side} arm is at rest")
        if (np.abs(np.diff(joint_rad, axis=0)) > _MAX_STEP_RAD + _ROUNDING_RAD).any():
            raise MotionError(f"the path moves a joint faster than {MAX_ARM_SPEED_RAD_S:g} rad/s")
        limits = joint_limits()
        inside_rad = joint_rad.clip(limits.lower_rad[limb], limits.upper_rad[limb])
        if np.abs(inside_rad - joint_rad).max() > _ROUNDING_RAD:
            raise MotionError("the path leaves a joint's range")
        self._paths[path.side] = _RunningPath(start_ns, inside_rad)

    def lower_arms(self, stamp_ns: int, mean_speed_rad_s: float) -> int:
        """Take the arms straight to hanging, keeping the grip. Returns when they are there."""
        present_rad, longest = self.joint_rad(stamp_ns), 0
        for side, limb in _LIMB.items():
            change_rad = np.pad(g1.HANGING_ARM_RAD[side] - present_rad[limb[:7]], (0, 7))
            ticks = 1 + int(np.abs(change_rad).max() / mean_speed_rad_s / g1.TICK_S)
            path_rad = present_rad[limb] + np.outer(minimum_jerk(ticks), change_rad)
            self._paths[side], longest = _RunningPath(stamp_ns, path_rad), max(longest, ticks)
        return stamp_ns + longest * g1.TICK_NS

    def brake(self, stamp_ns: int) -> None:
        """Slow both arms to rest along their paths, which are known to be clear."""
        speed = np.cos(np.linspace(0, np.pi / 2, BRAKING_NS // g1.TICK_NS + 1)[1:]) ** 2
        ticks_ahead = np.concatenate([[0], speed.cumsum()])
        for side, path in self._paths.items():
            ticks = max(path.tick(stamp_ns), 0) + ticks_ahead
            whole = ticks.astype(int)
            before, after = path.at(whole), path.at(whole + 1)
            braking_rad = before + (ticks - whole)[:, None] * (after - before)
            self._paths[side] = _RunningPath(stamp_ns, braking_rad)
