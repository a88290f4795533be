"""Which way a file orders its quaternions, where the motion itself leaves no doubt.

Either order gives unit quaternions and often an upright pelvis. But only the right one keeps a
planted foot still while the pelvis moves over it.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.motion import QUAT, RATE_HZ
from mpact_core.rotations import matrix_from_quat
from mpact_core.whole_body import whole_body

QuaternionOrder = Literal["xyzw", "wxyz"]
_ORDERS: tuple[QuaternionOrder, ...] = ("xyzw", "wxyz")
_SAMPLES = 400
_SPAN_TICKS = 3  # long enough to outgrow capture noise, and shorter than a sprinter's stance
_DECISIVE_RATIO = 3.0
_NOISE_M_S = 0.02


def as_wxyz(qpos: Floats, order: QuaternionOrder) -> Floats:
    qpos = qpos.copy()
    qpos[:, QUAT] = np.roll(qpos[:, QUAT], int(order == "xyzw"), axis=1)
    return qpos


@dataclass(frozen=True)
class _Evidence:
    # The speed of the stillest sole corner. Its median passes over flight, and its mean notices
    # a few steps in a long stand.
    slip_m_s: Floats
    upright: float  # the share of frames in which the pelvis is within 60 degrees of upright

    @classmethod
    def of(cls, qpos: Floats) -> "_Evidence":
        span = min(_SPAN_TICKS, len(qpos) - 1)
        frames = np.unique(np.linspace(0, len(qpos) - 1 - span, _SAMPLES).astype(int))
        before_m, after_m = (whole_body().sole_corners_m(qpos[frames + k]) for k in (0, span))
        slip_m = np.linalg.norm(after_m - before_m, axis=-1).min(axis=(1, 2))
        up = matrix_from_quat(qpos[frames, QUAT])[:, 2, 2]

        slip_m_s = np.array([np.median(slip_m), slip_m.mean()]) * RATE_HZ / span
        return cls(slip_m_s, float(np.mean(up > 0.5)))


def settled_order(qpos: Floats) -> tuple[QuaternionOrder, str]:
    """The order of the quaternions in these 50 Hz frames, and the evidence for it in words."""
    evidence = {order: _Evidence.of(as_wxyz(qpos, order)) for order in _ORDERS}
    for order, other in (_ORDERS, _ORDERS[::-1]):
        this, that = evidence[order], evidence[other]
        if this.upright < 0.5 or (this.slip_m_s > that.slip_m_s + _NOISE_M_S).any():
            continue
        for here, there in zip(this.slip_m_s, that.slip_m_s, strict=True):
            if there > _DECISIVE_RATIO * (here + _NOISE_M_S):
                return order, f"planted feet slide at {here:.2f} m/s, and at {there:.2f} as {other}"
        if this.upright > 0.9 and that.upright < 0.1:
            return order, f"as {other} the robot is not upright"
    raise InputError(
        "it does not state its quaternion order, and the motion fits both; "
        "pass --quaternion xyzw (LAFAN1, g1-moves) or --quaternion wxyz (Kimodo, MuJoCo)"
    )
