"""The library's generated motion: steady gaits, and gestures on the spot. Each is one period."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.motion import JOINTS, RATE_HZ
from mpact_data.motions.signals import glide, smoothstep
from mpact_policy.observation import WINDOW_FRAMES
from mpact_training.generated_motion.body import realise
from mpact_training.generated_motion.plan import STANDING_HEIGHT_M, Plan

_STYLE_SEED = 4  # one arm swing for all gaits, so that they blend
_REST_TICKS, _RUN_UP_TICKS = 20, 80
_LEFT_HANGING = g1.HANGING_ARM_RAD["left"]
_AS_RIGHT = np.array([1, -1, -1, 1, -1, 1, -1])


@dataclass(frozen=True)
class Gait:
    """Steady stepping at one velocity."""

    velocity: tuple[float, float, float]  # forward and left in m/s, turning in rad/s
    running: float = 0.0  # 0 walks, 1 runs
    crouch_m: float = 0.0
    step_height_m: float = 0.07

    @property
    def period_ticks(self) -> int:
        """The length of two steps."""
        forward_m_s, left_m_s = np.abs(self.velocity[:2])
        running_hz = 2.4 + 0.25 * forward_m_s + 0.85 * left_m_s * (forward_m_s == 0)  # a gallop
        step_hz = np.interp(self.running, [0, 1], [2.0 + 0.4 * forward_m_s, running_hz])
        return 2 * round(RATE_HZ / float(step_hz))

    def qpos(self) -> Floats:
        """One period from the middle of the left foot's stance, and a window more."""
        period, (forward, left, turning) = self.period_ticks, self.velocity
        first = period * (1 + 2 * _RUN_UP_TICKS // period)
        frames = 2 * first + 2 * period
        plan, ticks = _upright(frames), np.arange(frames)
        to_end = np.minimum(ticks, ticks[::-1]) - _REST_TICKS
        plan.velocity = np.outer(smoothstep((to_end - period) / _RUN_UP_TICKS), self.velocity)
        duty = np.interp(self.running, [0, 1], [0.61, 0.45])
        for side in range(2):
            from_mid_stance = np.abs((ticks + (1 + side) * period // 2) % period - period // 2)
            plan.contact[:, side] = (from_mid_stance <= duty * period / 2) | (to_end < 0)
        step_s = period / 2 * g1.TICK_S
        plan.half_width_m[:] = 0.11 + abs(left) * step_s / 2 - 0.02 * self.running
        plan.toe_out_rad[:] = 0.05 + 0.3 * abs(turning) * step_s
        plan.swing_m[:, 2] = self.step_height_m
        plan.height_m -= self.crouch_m + 0.015 * self.running
        plan.pelvis_rad[:, 0] = -0.06 * forward * turning
        plan.pelvis_rad[:, 1] = 0.05 * forward + 2.5 * self.crouch_m
        return realise(np.random.default_rng(_STYLE_SEED), plan)[
            first : first + period + WINDOW_FRAMES
        ]


@dataclass(frozen=True)
class Pose:
    """Reached in `seconds` from the pose before. Both arms are given as a left arm's joints."""

    seconds: float
    left: Sequence[float] = _LEFT_HANGING
    right: Sequence[float] = _LEFT_HANGING
    crouch_m: float = 0.0
    lean_rad: float = 0.0
    waist_rad: Sequence[float] = (0.0, 0.0, 0.0)  # yaw, roll and pitch

    def vector(self) -> Floats:
        """Both arms, the waist, the crouch and the lean, as one row to glide between."""
        left, right = (np.pad(arm, (0, 7 - len(arm))) for arm in (self.left, self.right))
        return np.concatenate(
            [left, right * _AS_RIGHT, self.waist_rad, [self.crouch_m, self.lean_rad]]
        )


def gesture_qpos(poses: Sequence[Pose]) -> Floats:
    """One period through the poses, with both feet down, and a window more."""
    before = [poses[-1], *poses]
    period = np.concatenate(
        [
            glide(a.vector(), b.vector(), round(b.seconds * RATE_HZ))
            for a, b in zip(before, poses, strict=False)
        ]
    )
    rows = np.tile(period, (3, 1))
    plan = _upright(len(rows))
    plan.arm_rad, plan.waist_rad, plan.pelvis_rad[:, 1] = rows[:, :14], rows[:, 14:17], rows[:, 18]
    plan.height_m -= rows[:, 17]
    return realise(np.random.default_rng(_STYLE_SEED), plan)[
        len(period) : 2 * len(period) + WINDOW_FRAMES
    ]


def standing_qpos(default_pose_rad: Floats, height_m: float) -> Floats:
    """The very stand of the reference stream, so that the two hand over without a step."""
    qpos = np.tile(
        np.concatenate([[0, 0, height_m, 1, 0, 0, 0], default_pose_rad]), (2 * WINDOW_FRAMES, 1)
    )
    qpos[:, JOINTS][:, g1.ARMS] = np.concatenate(list(g1.HANGING_ARM_RAD.values()))
    return qpos


def _upright(frames: int) -> Plan:
    plan = Plan.standing(np.random.default_rng(_STYLE_SEED), frames)
    plan.height_m[:], plan.half_width_m[:], plan.toe_out_rad[:] = STANDING_HEIGHT_M, 0.118, 0.0
    return plan
