"""Frames as a file stores them, and how their quaternion and joint orders are settled.

Files rarely state either order, and the same keys and columns are used for both. Any quaternion
order gives valid rotations and often an upright pelvis. But only the right orders keep joints in
their ranges, and a planted foot flat and still while the pelvis moves over it.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits
from mpact_core.errors import InputError
from mpact_core.motion import JOINTS, POSITION, QPOS_SIZE, QUAT, SOLE_CORNERS_M
from mpact_core.rotations import matrix_from_quat
from mpact_core.whole_body import whole_body
from mpact_data.limits import require_timing

QuaternionOrder = Literal["xyzw", "wxyz"]

# The two robots that have 23 joints: Unitree's, and the 29-DoF one with its wrists left out.
JOINTS_WITHOUT_WRISTS = tuple(name for name in g1.BODY_JOINTS if "wrist" not in name)
_JOINTS_OF_23_DOF = tuple(
    name
    for name in g1.BODY_JOINTS
    if not any(part in name for part in ("waist_roll", "waist_pitch", "wrist_pitch", "wrist_yaw"))
)
KNOWN_JOINT_SETS = [set(g1.BODY_JOINTS), set(JOINTS_WITHOUT_WRISTS), set(_JOINTS_OF_23_DOF)]

# Isaac Lab numbers joints breadth first; this is the SDK's slot of each.
_ISAAC_SLOTS = [
    0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10,
    16, 23, 5, 11, 17, 24, 18, 25, 19, 26, 20, 27, 21, 28,
]  # fmt: skip
_SDK, _ISAAC = "the SDK's", "Isaac Lab's"
_JOINT_ORDERS = {_SDK: g1.BODY_JOINTS, _ISAAC: [g1.BODY_JOINTS[slot] for slot in _ISAAC_SLOTS]}
_OTHER_ORDER: dict[QuaternionOrder, QuaternionOrder] = {"xyzw": "wxyz", "wxyz": "xyzw"}
_WITNESS_LINKS = [
    f"{side}_{name}_link" for side in g1.SIDES for name in ("knee", "ankle_roll", "elbow")
]
_AGREEMENT_M = 0.02  # G1 revisions differ by about a centimetre
_MAX_PELVIS_HEIGHT_M = 5.0
_RANGE_SLACK_RAD = 0.2
_TIPTOE_RAD = 0.45  # recorded dances and runs stay under 0.2
_SKATING_M_S = 0.8
_SAMPLES = 300
_SPAN_S = 0.06  # long enough to outgrow capture noise, and shorter than a sprinter's stance
_DECISIVE_RATIO = 3.0
_NOISE_M_S = 0.02

_log = logging.getLogger("mpact.motions")


@dataclass(frozen=True)
class StoredMotion:
    """One clip of a file, in metres and radians, with whatever the file says of its layout."""

    position_m: Floats  # (frames, 3)
    quaternion: Floats  # (frames, 4)
    joint_rad: Floats  # (frames, joints)
    fps: float | None = None
    joint_names: Sequence[str] | None = None
    stated_order: QuaternionOrder | None = None  # by the file itself
    usual_order: QuaternionOrder | None = None  # in files of its kind
    body_positions_m: Floats | None = None  # (frames, bodies, 3), in the world
    name: str = ""  # for one of several clips in a file


def settled_qpos(
    motion: StoredMotion, fps: float, told_order: QuaternionOrder | None, file_name: str
) -> Floats:
    """The frames as qpos, at their own rate. Raises an InputError rather than guess an order."""
    names = motion.joint_names
    if names is None and motion.joint_rad.shape[-1] != len(g1.BODY_JOINTS):
        raise InputError(
            f"its frames have {motion.joint_rad.shape[-1]} joints, and it does not name them; "
            "only the 29-DoF G1's can be read without their names"
        )
    require_plausible(_qpos(motion, names or g1.BODY_JOINTS, "wxyz"), fps)
    if names is None:
        label = _joint_order(motion, fps)
        names = _JOINT_ORDERS[label]
        _log.log(
            logging.DEBUG if label == _SDK else logging.INFO,
            "%s: reading joints in %s order, which its motion fits", file_name, label,
        )  # fmt: skip
    return _qpos(motion, names, _quaternion_order(motion, names, fps, told_order, file_name))


def require_plausible(qpos: Floats, fps: float) -> None:
    """Refuse numbers that cannot be a G1's motion in metres and radians."""
    if qpos.ndim != 2 or qpos.shape[1] != QPOS_SIZE:
        raise InputError(f"its frames have {qpos.shape[-1]} numbers, not {QPOS_SIZE}")
    require_timing(len(qpos), fps)
    if not np.isfinite(qpos).all():
        frame = np.isfinite(qpos).all(axis=1).argmin() + 1
        raise InputError(f"frame {frame} holds a value that is not finite; cut or fill the gap")
    height_m = np.median(qpos[:, POSITION][:, 2])
    length = np.linalg.norm(qpos[:, QUAT], axis=1)
    if np.abs(length - 1).max() > 0.05:
        frame = np.abs(length - 1).argmax()
        raise InputError(
            f"the four numbers after the position have length {length[frame]:.3g} in frame "
            f"{frame + 1}, so they are no quaternion; a frame is the root's position, its "
            "quaternion and 29 joints, unless a header names other columns"
        )
    largest_rad = np.abs(qpos[:, JOINTS]).max(axis=0)
    if largest_rad.max() > 2 * math.pi:
        joint = g1.BODY_JOINTS[largest_rad.argmax()]
        raise InputError(f"{joint} reaches {largest_rad.max():.4g}; angles must be in radians")
    if not 0 < height_m < _MAX_PELVIS_HEIGHT_M:
        raise InputError(f"the pelvis is at height {height_m:.4g}; positions must be metres, z up")


def _qpos(motion: StoredMotion, names: Sequence[str], order: QuaternionOrder) -> Floats:
    """The joints that a smaller robot lacks are at zero, and a hand's are left out."""
    body = [name for name in names if name not in g1.FINGER_JOINTS]
    if len(names) != motion.joint_rad.shape[-1]:
        raise InputError(f"it names {len(names)} joints, and has {motion.joint_rad.shape[-1]}")
    if set(body) not in KNOWN_JOINT_SETS or len(set(body)) < len(body):
        g1.indices_by_name(g1.BODY_JOINTS, body)  # says how they differ
    joint_rad = np.zeros((len(motion.joint_rad), len(g1.BODY_JOINTS)))
    for name in body:
        joint_rad[:, g1.BODY_JOINTS.index(name)] = motion.joint_rad[:, names.index(name)]
    quat_wxyz = np.roll(motion.quaternion, int(order == "xyzw"), axis=1)
    return np.hstack([motion.position_m, quat_wxyz, joint_rad])


@dataclass(frozen=True)
class _Fit:
    """How well one reading of a file fits a robot that stands on a floor."""

    # The speed of the stillest sole corner. Its median passes over flight, and its mean notices
    # a few steps in a long stand.
    slip_m_s: Floats
    least_slip_m_s: float  # what the stillest tenth of the frames stay under
    upright: float  # the share of frames in which the pelvis is within 60 degrees of upright
    sole_tilt_rad: float  # the median, of the flatter foot
    beyond_range_rad: Floats  # the median, of each joint
    body_miss_m: float  # of knees, ankles and elbows from the file's bodies; infinite without any

    @classmethod
    def of(
        cls, motion: StoredMotion, names: Sequence[str], order: QuaternionOrder, fps: float
    ) -> "_Fit":
        qpos = _qpos(motion, names, order)
        qpos[:, QUAT] /= np.linalg.norm(qpos[:, QUAT], axis=1, keepdims=True)
        span = min(max(1, round(_SPAN_S * fps)), len(qpos) - 1)
        frames = np.unique(np.linspace(0, len(qpos) - 1 - span, _SAMPLES).astype(int))
        before_m, after_m = (whole_body().sole_corners_m(qpos[frames + k]) for k in (0, span))
        slip_m = np.linalg.norm(after_m - before_m, axis=-1).min(axis=(1, 2))
        tilt_rad = np.ptp(before_m[..., 2], axis=2).min(axis=1) / np.ptp(SOLE_CORNERS_M[:, 0])
        limits, joint_rad = joint_limits(), qpos[frames, JOINTS]
        allowed_rad = joint_rad.clip(limits.lower_rad[g1.BODY], limits.upper_rad[g1.BODY])
        miss_m = math.inf
        if motion.body_positions_m is not None:
            few = frames[:: len(frames) // 50 + 1]
            links_m, _ = whole_body().link_poses(qpos[few], _WITNESS_LINKS)
            apart_m = links_m[:, :, None] - motion.body_positions_m[few, None]
            miss_m = float(np.linalg.norm(apart_m, axis=-1).mean(axis=0).min(axis=1).max())
        return cls(
            np.array([np.median(slip_m), slip_m.mean()]) * fps / span,
            float(np.quantile(slip_m, 0.1)) * fps / span,
            float(np.mean(matrix_from_quat(qpos[frames, QUAT])[:, 2, 2] > 0.5)),
            float(np.median(tilt_rad)),
            np.median(np.abs(joint_rad - allowed_rad), axis=0),
            miss_m,
        )

    @property
    def misfit(self) -> float:
        """One number for all that is unlike a robot on a floor; about 0.1 for good motion."""
        return float(self.slip_m_s[0] + self.sole_tilt_rad + 5 * self.beyond_range_rad.sum())


def _joint_order(motion: StoredMotion, fps: float) -> str:
    """The label of the order of joints that have no names."""
    fits = {
        label: [_Fit.of(motion, names, order, fps) for order in _OTHER_ORDER]
        for label, names in _JOINT_ORDERS.items()
    }
    if motion.body_positions_m is not None:
        miss_m = {label: min(fit.body_miss_m for fit in both) for label, both in fits.items()}
        best, other = sorted(miss_m, key=miss_m.__getitem__)
        if not miss_m[best] < min(_AGREEMENT_M, miss_m[other] / 2):
            raise InputError(
                "it names no joints, and its body positions do not settle whether they are in the "
                "SDK's order or Isaac Lab's; add a joint_names array of text"
            )
        return best
    sdk, isaac = (min(fits[label], key=lambda fit: fit.misfit) for label in (_SDK, _ISAAC))
    best, fit = (_ISAAC, isaac) if sdk.misfit > 1.3 * isaac.misfit + 0.03 else (_SDK, sdk)
    if fit.beyond_range_rad.max() > _RANGE_SLACK_RAD:
        flaw = f"{g1.BODY_JOINTS[fit.beyond_range_rad.argmax()]} is mostly out of its range"
    elif fit.upright > 0.9 and fit.sole_tilt_rad > _TIPTOE_RAD:
        flaw = "it is upright, and yet neither foot is flat"
    elif fit.upright > 0.8 and fit.least_slip_m_s > _SKATING_M_S:
        flaw = "its feet are never still"
    else:
        return best
    raise InputError(
        f"its joints fit neither the SDK's order nor Isaac Lab's: in {best}, {flaw}; "
        "name them, in a header or as joint_names"
    )


def _quaternion_order(
    motion: StoredMotion,
    names: Sequence[str],
    fps: float,
    told: QuaternionOrder | None,
    file_name: str,
) -> QuaternionOrder:
    """What the motion shows; else what the file, the user or the format says, in that order."""
    claimed = motion.stated_order or told
    shown = _order_shown({order: _Fit.of(motion, names, order, fps) for order in _OTHER_ORDER})
    if shown is None:
        if order := claimed or motion.usual_order:
            return order
        raise InputError(
            "it does not state its quaternion order, and the motion fits both; "
            "pass --quaternion xyzw (LAFAN1, g1-moves) or --quaternion wxyz (Kimodo, MuJoCo)"
        )
    order, evidence = shown
    if order not in (claimed, motion.usual_order):
        if motion.stated_order:
            raise InputError(
                f"it gives its quaternions as {claimed}, but they are {order}: {evidence}; "
                "correct the file"
            )
        if told:
            raise InputError(
                f"its quaternions are {order}, not {told}: {evidence}; leave out --quaternion"
            )
        _log.info("%s: reading quaternions as %s: %s", file_name, order, evidence)
    return order


def _order_shown(fits: dict[QuaternionOrder, _Fit]) -> tuple[QuaternionOrder, str] | None:
    """The order that the motion leaves no doubt of, with the evidence in words."""
    for order, other in _OTHER_ORDER.items():
        this, that = fits[order], fits[other]
        if this.body_miss_m < _AGREEMENT_M and that.body_miss_m > _DECISIVE_RATIO * _AGREEMENT_M:
            return order, "only so are its bodies where it has them"
    for order, other in _OTHER_ORDER.items():
        this, that = fits[order], fits[other]
        if this.upright < 0.5 or (this.slip_m_s > that.slip_m_s + _NOISE_M_S).any():
            continue
        for here, there in zip(this.slip_m_s, that.slip_m_s, strict=True):
            if there > _DECISIVE_RATIO * (here + _NOISE_M_S):
                return order, f"planted feet slide at {here:.2f} m/s, and at {there:.2f} as {other}"
        if this.upright > 0.9 and that.upright < 0.1 and this.sole_tilt_rad < 0.3:
            return order, f"as {other} the robot is not upright"
    return None
