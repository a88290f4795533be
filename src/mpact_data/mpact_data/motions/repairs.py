"""Making a clip playable: by a robot that starts and ends standing, within what its guards allow.

Every function takes and gives 50 Hz frames of motion that is on the floor.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_closing, gaussian_filter1d, maximum_filter1d

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.description import joint_limits
from mpact_core.errors import InputError
from mpact_core.motion import FOOT_LINKS, JOINTS, POSITION, QUAT, RATE_HZ, MotionClip
from mpact_core.rotations import (
    heading_quat,
    matrix_from_quat,
    matrix_from_rotvec,
    quat_from_matrix,
    rotvec_from_matrix,
)
from mpact_core.whole_body import LinkGoal, whole_body
from mpact_data.motions.cleaning import is_lying
from mpact_data.motions.editing import Change, without_spikes
from mpact_data.motions.signals import about, smoothstep, stretches

# The supervisor calls a tilt of 1 rad a fall, and tracking adds its own error.
_MOST_TILT_RAD, _LOWEST_PELVIS_M = 0.8, 0.5
_MOTOR_SPEED_SHARE = 0.9
_MOST_SPIKES = 0.25  # as a share of the frames; more are a wrong rate, and not glitches
_JOINED_TICKS = RATE_HZ  # changes nearer to each other than this are reported as one

_LOWER_BODY = slice(g1.WAIST.stop)
_STANDING_RAD = np.array([-0.2, 0, 0, 0.42, -0.22, 0] * 2 + [0.0] * 3)
_STILL_M_S, _STILL_RAD_S, _PLANTED_M = 0.25, 0.7, 0.04
_STRIDE_TICKS = range(25, 75)  # two steps
_SAME_POSE_RAD = 0.3  # a mean over the legs, within which a stride repeats
_ACCELERATION_M_S2, _SHORTEST_RUN_UP_S = 1.3, 0.6
_COASTING_S = 0.08
_HANGING_RAD = np.concatenate([g1.HANGING_ARM_RAD[side] for side in g1.SIDES])
_NEARLY_HANGING_RAD, _REACHING_RAD_S = 0.3, 1.8


def mended(clip: MotionClip, start_s: float = 0.0) -> tuple[Floats, list[Change]]:
    """The frames without what would set off a guard, and what was changed.

    `start_s` is when the clip begins in its file. Raises an InputError for what cannot be mended.
    """
    qpos, limits = clip.qpos.copy(), joint_limits()
    if (lying := is_lying(qpos)).any():
        remedy = "the G1 cannot play any of it"
        first, stop = max(stretches(~lying), key=np.ptp, default=(0, 0))
        if stop - first > 2 * RATE_HZ:
            # Half a second further in, it is no longer on its way down or up.
            from_s = start_s + (first + RATE_HZ / 2 if first else 0) / RATE_HZ
            to_s = start_s + (stop - RATE_HZ / 2 if stop < len(qpos) else stop) / RATE_HZ
            remedy = f"play the longest upright part with --start {from_s:.2f} --end {to_s:.2f}"
        at_s = start_s + lying.argmax() / RATE_HZ
        raise InputError(f"the motion {clip.name} lies or sits down at {at_s:.2f} s; {remedy}")

    allowed_rad = qpos[:, JOINTS].clip(limits.lower_rad[g1.BODY], limits.upper_rad[g1.BODY])
    is_beyond = np.abs(allowed_rad - qpos[:, JOINTS]).max(axis=1) > 0.05
    fastest_rad_s = _MOTOR_SPEED_SHARE * limits.speed_rad_s[g1.BODY]
    qpos[:, JOINTS], is_spike = without_spikes(allowed_rad, fastest_rad_s)
    if is_spike.mean() > _MOST_SPIKES and is_spike.sum() > RATE_HZ:
        raise InputError(
            f"the motion {clip.name} is faster than the motors in {is_spike.mean():.0%} of its "
            "frames; check its rate, and give a lower one with --fps"
        )
    qpos, is_raised = _raised(qpos)
    return qpos, [
        *changes_at(is_beyond, clip.name, start_s, "held joints to their range"),
        *changes_at(is_spike, clip.name, start_s, "smoothed a jerk that no motor can follow"),
        *changes_at(is_raised, clip.name, start_s, "raised the pelvis, to stay short of a fall"),
    ]


def changes_at(flags: Flags, name: str, start_s: float, what: str) -> list[Change]:
    """A change for each stretch of flagged frames."""
    joined = flags | binary_closing(flags, np.ones(_JOINED_TICKS))
    return [
        Change(name, start_s + first / RATE_HZ, start_s + (stop - 1) / RATE_HZ, what)
        for first, stop in stretches(joined)
    ]


def slowed(qpos: Floats, speed: Floats) -> tuple[Floats, Floats]:
    """Each frame played at its share of full speed. Also gives each new frame's old number."""
    reached_ticks = np.append(0, np.cumsum(1 / speed[:-1]))
    frames = np.interp(np.arange(int(reached_ticks[-1]) + 1), reached_ticks, np.arange(len(qpos)))
    before = frames.astype(int)
    start, end = qpos[before], qpos[np.minimum(before + 1, len(qpos) - 1)]
    end[:, QUAT] *= np.copysign(1.0, np.vecdot(start[:, QUAT], end[:, QUAT]))[:, None]
    slow = start + (frames - before)[:, None] * (end - start)
    slow[:, QUAT] /= np.linalg.norm(slow[:, QUAT], axis=1, keepdims=True)
    return slow, frames


def toned_down(qpos: Floats, size: Floats) -> Floats:
    """Steps, leaps, turns and leaning shrunk towards a stand, to each frame's share of its size."""
    return _Movement.of(qpos).scaled(size).qpos()


def with_run_up_and_out(qpos: Floats, leisure: float = 1.0) -> tuple[Floats, int, int]:
    """The clip from a stand to a stand, and how many frames were added before and after it.

    A clip that begins or ends in a gait gains more strides of that gait, which grow from nothing
    or die away. One that is in any other motion there is blended with a stand. The arms come from
    hanging, and go back. `leisure` stretches
    the time that this takes. The clip's own frames are only moved and turned as a whole.
    """
    movement = _Movement.of(qpos)
    before = _way_in(movement, _stands(qpos[:6]), leisure)
    after = _way_in(movement.backwards(), _stands(qpos[::-1][:6]), leisure).backwards()
    if not (len(before) or len(after)):
        return qpos, 0, 0
    whole = _Movement(np.concatenate([before.rows, movement.rows, after.rows]))
    return whole.qpos(), len(before), len(after)


@dataclass(frozen=True)
class _Movement:
    """Frames without their place on the floor, so that they can be repeated and scaled."""

    rows: Floats

    STEP = slice(0, 3)  # to the next frame: forward, left and the turn
    TILT = slice(3, 6)  # of the pelvis from its heading, as a rotation vector
    CLEARANCE = 6  # of the lowest sole corner
    JOINTS = slice(7, None)

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def of(cls, qpos: Floats) -> "_Movement":
        facing = matrix_from_quat(heading_quat(qpos[:, QUAT]))
        step_m = np.vecmat(np.diff(qpos[:, POSITION], axis=0), facing[:-1])[:, :2]
        turn_rad = rotvec_from_matrix(facing[:-1].mT @ facing[1:])[:, 2]
        steps = np.column_stack([step_m, turn_rad])
        tilt_rad = rotvec_from_matrix(facing.mT @ matrix_from_quat(qpos[:, QUAT]))
        parts = [np.vstack([steps, steps[-1]]), tilt_rad, _clearance_m(qpos), qpos[:, JOINTS]]
        return cls(np.column_stack(parts))

    def qpos(self) -> Floats:
        """Beginning at the origin."""
        steps = np.vstack([np.zeros(3), self.rows[:-1, self.STEP]])
        facing = about(2, steps[:, 2].cumsum())
        before = np.concatenate([facing[:1], facing[:-1]])
        position_m = np.matvec(before, steps * (1, 1, 0)).cumsum(axis=0)
        quat_wxyz = quat_from_matrix(facing @ matrix_from_rotvec(self.rows[:, self.TILT]))
        qpos = np.hstack([position_m, quat_wxyz, self.rows[:, self.JOINTS]])
        qpos[:, 2] = self.rows[:, self.CLEARANCE] - _clearance_m(qpos)
        return qpos

    def backwards(self) -> "_Movement":
        """The rows in the other order. Each keeps its step, so twice this is the same again."""
        return _Movement(self.rows[::-1])

    def scaled(self, size: Floats) -> "_Movement":
        """Everything but the arms, towards a stand."""
        standing = np.zeros_like(self.rows)
        standing[:, self.JOINTS] = self.rows[:, self.JOINTS]
        standing[:, self.JOINTS][:, _LOWER_BODY] = _STANDING_RAD
        return _Movement(standing + size[:, None] * (self.rows - standing))


def _way_in(movement: _Movement, stands: bool, leisure: float) -> _Movement:
    """What leads from a stand with hanging arms up to the first frame.

    The arms' way is part of it so that it is kept clear too: a thumb can catch on a hip.
    """
    first = movement.rows[:1]
    rows = first[:0] if stands else _run_up(movement.rows, leisure).rows
    still = np.concatenate([rows, first])[0]
    still[_Movement.STEP] = 0
    away_rad = still[_Movement.JOINTS][g1.ARMS] - _HANGING_RAD
    if np.abs(away_rad).max() > _NEARLY_HANGING_RAD:
        seconds = max(_SHORTEST_RUN_UP_S, np.abs(away_rad).max() / _REACHING_RAD_S)
        frames = max(len(rows), round(seconds * RATE_HZ))
        rows = np.concatenate([np.tile(still, (frames - len(rows), 1)), rows])
        left = smoothstep(np.linspace(1, 0, frames, endpoint=False))
        rows[:, _Movement.JOINTS][:, g1.ARMS] -= np.outer(left, away_rad)
    limits, joint_rad = joint_limits(), rows[:, _Movement.JOINTS]
    joint_rad[:] = joint_rad.clip(limits.lower_rad[g1.BODY], limits.upper_rad[g1.BODY])
    return _Movement(rows)


def _run_up(rows: Floats, leisure: float) -> _Movement:
    """What takes the legs from a stand into the first of these rows."""
    speed_m_s = np.linalg.norm(rows[:15, :2].mean(axis=0)) * RATE_HZ
    seconds = leisure * max(_SHORTEST_RUN_UP_S, float(speed_m_s) / _ACCELERATION_M_S2)
    if speed_m_s > 2 * _STILL_M_S and (stride := _first_stride(rows)) is not None:
        frames = round(seconds * RATE_HZ)
        earlier = np.tile(stride, (math.ceil(frames / len(stride)), 1))[-frames:]
        size: Floats = np.linspace(0, 1, frames, endpoint=False)
    else:
        # Without steps to take there is no gaining speed, so the pose is only held and blended.
        frames = round(leisure * _SHORTEST_RUN_UP_S * RATE_HZ)
        ago_s = np.arange(frames, 0, -1)[:, None] / RATE_HZ
        coasted_ticks = RATE_HZ * _COASTING_S * (1 - np.exp(-ago_s / _COASTING_S))
        earlier = np.tile(rows[0], (frames, 1))
        pace_rad = (rows[1] - rows[0])[_Movement.JOINTS].clip(-0.08, 0.08)
        earlier[:, _Movement.JOINTS] -= coasted_ticks * pace_rad
        earlier[:, _Movement.CLEARANCE] *= np.exp(-ago_s[:, 0] / _COASTING_S)
        size = smoothstep(np.linspace(0, 1, frames, endpoint=False))
    # The arms swing in as the legs do.
    arms_rad = earlier[:, _Movement.JOINTS][:, g1.ARMS]
    arms_rad += (1 - size[:, None]) * (arms_rad.mean(axis=0) - arms_rad)
    return _Movement(earlier).scaled(size)


def _first_stride(rows: Floats) -> Floats | None:
    """The rows until the legs first repeat themselves, closed into a loop; None if they do not."""
    legs_rad = rows[:, _Movement.JOINTS][:, g1.LEGS]
    lengths = [ticks for ticks in _STRIDE_TICKS if ticks + 8 <= len(rows)]
    misses_rad = [np.abs(legs_rad[ticks : ticks + 8] - legs_rad[:8]).mean() for ticks in lengths]
    if not lengths or min(misses_rad) > _SAME_POSE_RAD:
        return None
    ticks = lengths[np.argmin(misses_rad)]
    closing = np.linspace(0, 1, ticks, endpoint=False)[:, None] * (rows[0] - rows[ticks])
    stride: Floats = rows[:ticks] + closing
    stride[:, _Movement.CLEARANCE] = stride[:, _Movement.CLEARANCE].clip(min=0)
    return stride


def _stands(qpos: Floats) -> bool:
    """Whether the first of these few frames can be held: on both feet, and nearly at rest."""
    steps = _Movement.of(qpos).rows[:, _Movement.STEP].mean(axis=0) * RATE_HZ
    feet_m = whole_body().sole_corners_m(qpos[:1])[0, ..., 2].min(axis=1)
    is_still = np.linalg.norm(steps[:2]) < _STILL_M_S and abs(steps[2]) < _STILL_RAD_S
    return bool(is_still and feet_m.max() < _PLANTED_M)


def _clearance_m(qpos: Floats) -> Floats:
    clearance_m: Floats = whole_body().sole_corners_m(qpos)[..., 2].min(axis=(1, 2))
    return clearance_m


def _raised(qpos: Floats) -> tuple[Floats, Flags]:
    """With the pelvis no lower and no more tilted than allowed. The feet stay where they are."""
    rotation = matrix_from_quat(qpos[:, QUAT])
    tilt_rad = np.arccos(rotation[:, 2, 2].clip(-1, 1))
    excesses = [tilt_rad - _MOST_TILT_RAD, _LOWEST_PELVIS_M - qpos[:, 2]]
    is_raised: Flags = np.max(excesses, axis=0) > 0
    if not is_raised.any():
        return qpos, is_raised
    back_rad, up_m = (
        gaussian_filter1d(maximum_filter1d(excess.clip(min=0), 17), 4) for excess in excesses
    )
    axis = np.cross(rotation[:, :, 2], (0, 0, 1)) / np.sin(tilt_rad).clip(min=1e-6)[:, None]
    righted = matrix_from_rotvec(axis * back_rad[:, None]) @ rotation
    links = [*FOOT_LINKS, g1.TORSO_FRAME]
    position_m, rotations = whole_body().link_poses(qpos, links)
    raised = qpos.copy()
    for first, stop in stretches((back_rad > 0) | (up_m > 0)):
        part = slice(first, stop)
        pelvis_m = qpos[part, POSITION] + np.outer(up_m[part], (0, 0, 1))
        goals = [
            LinkGoal(g1.PELVIS_FRAME, pelvis_m, righted[part], np.ones(6)),
            LinkGoal(g1.TORSO_FRAME, pelvis_m, rotations[part, 2], np.repeat([0, 0.1], 3)),
            *(
                LinkGoal(link, position_m[part, foot], rotations[part, foot], np.repeat([3, 1], 3))
                for foot, link in enumerate(FOOT_LINKS)
            ),
        ]
        raised[part] = whole_body().solve(goals, qpos[part], np.full(len(g1.BODY_JOINTS), 0.02))
    return raised, is_raised
