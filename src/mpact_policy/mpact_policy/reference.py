"""The reference stream: a stand, into which IK writes the arms ahead of the encoder."""

from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats, Ints, finite_array
from mpact_core.bend import UPRIGHT, Bend, bent, knee_rad_to_sink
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

# A window's columns are the pelvis position, its quaternion, and then these: all of g1.JOINTS.
WINDOW_JOINTS = slice(7, None)

_LIMB = {side: np.array(g1.limb_indices(side)) for side in g1.SIDES}
_MAX_STEP_RAD = np.repeat([MAX_ARM_SPEED_RAD_S, MAX_FINGER_SPEED_RAD_S], 7) * g1.TICK_S
_WINDOW_TICKS = np.arange(WINDOW_FRAMES + 1)
_ROUNDING_RAD = 1e-4
_LEAST_BENDING_S, _BENDING_RAD_S = 0.4, 1.2
_CROUCHING_TICKS, _SAME_KNEE_RAD = 65, 0.005


@dataclass(frozen=True)
class _RunningPath:
    start_ns: int
    frames: Floats

    def window(self, stamp_ns: int) -> Floats:
        # A path shows only after its start. The tick at its start then comes out the same
        # whether the path arrived just before or just after it, which lock step relies on.
        has_begun = stamp_ns > self.start_ns
        return self.at(self.tick(stamp_ns) + _WINDOW_TICKS if has_begun else 0 * _WINDOW_TICKS)

    @property
    def end_ns(self) -> int:
        return self.start_ns + (len(self.frames) - 1) * g1.TICK_NS

    def tick(self, stamp_ns: int) -> int:
        return round((stamp_ns - self.start_ns) / g1.TICK_NS)

    def at(self, ticks: Ints | int) -> Floats:
        return self.frames.take(ticks, axis=0, mode="clip")


class ReferenceStream:
    """Where the robot should be at any time: a stand, with each arm on its latest path."""

    def __init__(self, standing_pose_rad: Floats, standing_height_m: float) -> None:
        self._standing_pose_rad = standing_pose_rad
        self._standing_height_m = standing_height_m
        self._pose = np.zeros(7 + len(g1.JOINTS))
        self._paths: dict[g1.Side, _RunningPath] = {}
        self._bend = UPRIGHT
        self._bending: _RunningPath | None = None  # its frames are changes to the whole pose
        self._bend_angles_rad: Floats = np.zeros((1, 3))  # those of a Bend, by frame

    def move_to(self, state: RobotState) -> None:
        """Stand where the robot is, facing its way. The arms keep to their paths."""
        self._bend, self._bending = UPRIGHT, None
        heading_wxyz = heading_quat(state.pelvis_quat_wxyz)
        self._pose[:3] = *state.pelvis_position_m[:2], self._standing_height_m
        self._pose[3:7] = heading_wxyz / np.linalg.norm(heading_wxyz)

    def stand_at(self, state: RobotState) -> None:
        """As `move_to`, and with the arms and the grip as they are."""
        self.move_to(state)
        joint_rad = self._pose[WINDOW_JOINTS]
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
        if self._bending:
            frames += self._bending.window(stamp_ns)
        for side, path in self._paths.items():
            joint_rad, limb_rad = frames[:, WINDOW_JOINTS], path.window(stamp_ns)
            joint_rad[:, g1.ARM[side]], joint_rad[:, g1.HAND[side]] = (
                limb_rad[:, :7],
                limb_rad[:, 7:],
            )
        return frames

    def joint_rad(self, stamp_ns: int) -> Floats:
        """Where all of g1.JOINTS should be at a time."""
        return self.window(stamp_ns)[0, WINDOW_JOINTS]

    def at_rest_ns(self, side: g1.Side) -> int:
        """When an arm's path ends; zero if it has none."""
        path = self._paths.get(side)
        return path.end_ns if path else 0

    def follow(self, path: ArmPath, start_ns: int, now_ns: int = 0) -> int:
        """Run a path, unless it would jump, race or leave the joints' range. Returns its end.

        It starts at `start_ns` or now, whichever is later. If the arm is under way at `start_ns`,
        it is joined on there, even if that moment has just passed.
        """
        side, limb = path.side, _LIMB[path.side]
        frames = _checked_frames(path)
        running = self._paths.get(side)
        if not (running and running.start_ns <= start_ns < self.at_rest_ns(side)):
            start_ns = max(start_ns, now_ns)
        if np.abs(self.joint_rad(start_ns)[limb] - frames[0]).max() > _ROUNDING_RAD:
            raise MotionError(f"the path does not start where the {side} arm is")
        frames = _inside_range(side, frames)
        new = _RunningPath(start_ns, frames)
        if running and (start_ns < now_ns or max(running.start_ns, now_ns) < running.end_ns):
            # What has passed is dropped, so that paths joined end to end do not pile up.
            first_ns = max(running.start_ns, min(start_ns, now_ns) - g1.TICK_NS)
            before = running.at(np.arange(running.tick(first_ns), running.tick(start_ns)))
            first_ns = start_ns - len(before) * g1.TICK_NS  # stamps jitter, and ticks must not
            new = _RunningPath(first_ns, np.concatenate([before, frames]))
            jump_rad = np.abs(new.at(new.tick(now_ns)) - running.at(running.tick(now_ns)))
            if (jump_rad > _MAX_STEP_RAD).any():
                raise MotionError(f"the path came too late to be joined on to the {side} arm's")
        self._paths[side] = new
        return self.at_rest_ns(side)

    def follow_from(self, path: ArmPath, start_ns: int, now_ns: int) -> None:
        """As `follow` for a path that starts later, which the window must show at once."""
        if self.at_rest_ns(path.side) <= now_ns:
            ticks = (start_ns - now_ns) // g1.TICK_NS + 2
            still_rad = np.tile(self.joint_rad(now_ns)[_LIMB[path.side]], (ticks + 2, 1))
            self._paths[path.side] = _RunningPath(start_ns - ticks * g1.TICK_NS, still_rad)
        self.follow(path, start_ns, now_ns)

    def bend(self, bend: Bend, now_ns: int, pace: float = 1.0) -> int:
        """Go smoothly to a crouch and a lean, at a share of the full speed. Returns its end."""
        running = self._bending
        if bend != self._bend:
            start_rad = UPRIGHT.angles_rad
            if running:
                start_rad = self._bend_angles_rad[: max(running.tick(now_ns), 0) + 1][-1]
            change_rad = bend.angles_rad - start_rad
            seconds = (_LEAST_BENDING_S + np.abs(change_rad).max() / _BENDING_RAD_S) / pace
            angles_rad = start_rad + np.outer(minimum_jerk(round(seconds / g1.TICK_S)), change_rad)
            running = _RunningPath(now_ns, bent(self._pose, angles_rad) - self._pose)
            self._bend, self._bending, self._bend_angles_rad = bend, running, angles_rad
        return max(running.end_ns, now_ns) if running else now_ns

    def crouch_to(self, height_m: float, now_ns: int) -> None:
        """Bring the pelvis near a height. Each call adds to the motion of those before."""
        knee_rad = knee_rad_to_sink(self._pose, self._standing_height_m - height_m)
        change_rad = Bend(knee_rad).angles_rad - self._bend.angles_rad
        if np.abs(change_rad).max() < _SAME_KNEE_RAD:
            return
        angles_rad = np.outer(minimum_jerk(_CROUCHING_TICKS), change_rad)
        if running := self._bending:
            ticks = max(running.tick(now_ns), 0) + np.arange(_CROUCHING_TICKS + 1)
            angles_rad += self._bend_angles_rad.take(ticks, axis=0, mode="clip")
        # A tick early, since a path shows only after its start.
        angles_rad = np.concatenate([angles_rad[:1], angles_rad])
        changes = bent(self._pose, angles_rad) - self._pose
        self._bending = _RunningPath(now_ns - g1.TICK_NS, changes)
        self._bend, self._bend_angles_rad = Bend(knee_rad), angles_rad

    def lower_arm(self, side: g1.Side, stamp_ns: int, mean_speed_rad_s: float) -> None:
        """Take an arm straight to hanging, keeping the grip."""
        limb_rad = self.joint_rad(stamp_ns)[_LIMB[side]]
        change_rad = np.pad(g1.HANGING_ARM_RAD[side] - limb_rad[:7], (0, 7))
        ticks = 1 + int(np.abs(change_rad).max() / mean_speed_rad_s / g1.TICK_S)
        path_rad = limb_rad + np.outer(minimum_jerk(ticks), change_rad)
        self._paths[side] = _RunningPath(stamp_ns, path_rad)

    def brake(self, side: g1.Side, stamp_ns: int) -> None:
        """Slow an arm to rest along its path, which is known to be clear."""
        if self.at_rest_ns(side) <= stamp_ns:
            return
        path = self._paths[side]
        speed = np.cos(np.linspace(0, np.pi / 2, BRAKING_NS // g1.TICK_NS + 1)[1:]) ** 2
        ticks = max(path.tick(stamp_ns), 0) + np.concatenate([[0], speed.cumsum()])
        whole = ticks.astype(int)
        before, after = path.at(whole), path.at(whole + 1)
        braking_rad = before + (ticks - whole)[:, None] * (after - before)
        self._paths[side] = _RunningPath(stamp_ns, braking_rad)


def _checked_frames(path: ArmPath) -> Floats:
    limb = _LIMB[path.side]
    if not 0 < path.duration_ns <= MAX_PATH_S * 1e9:
        raise MotionError(f"an arm path must last from one tick to {MAX_PATH_S:g} s")
    joint_rad = finite_array("the arm path", path.joint_rad, (len(path.joint_rad), len(limb)))
    if (np.abs(np.diff(joint_rad, axis=0)) > _MAX_STEP_RAD + _ROUNDING_RAD).any():
        raise MotionError(f"the path moves a joint faster than {MAX_ARM_SPEED_RAD_S:g} rad/s")
    return joint_rad


def _inside_range(side: g1.Side, joint_rad: Floats) -> Floats:
    limb, limits = _LIMB[side], joint_limits()
    inside_rad: Floats = joint_rad.clip(limits.lower_rad[limb], limits.upper_rad[limb])
    if np.abs(inside_rad - joint_rad).max() > _ROUNDING_RAD:
        raise MotionError("the path leaves a joint's range")
    return inside_rad
