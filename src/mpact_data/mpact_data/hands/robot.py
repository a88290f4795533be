"""From a G1's recorded joints to its hands, whichever hands it had."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bundle import Domain
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_core.kinematics import Kinematics
from mpact_core.rotations import matrix_from_rotvec
from mpact_data.hands.options import HandOptions, HandType, OptionError
from mpact_data.hands.recording import RobotMotion
from mpact_data.text_files import warn_once

_FINGER_VALUES: dict[HandType, int] = {"dex3": 7, "inspire": 6, "brainco": 6, "dex1": 1, "none": 0}
# The values that bend the index finger and the thumb, and their readings when closed and open.
_PINCH: dict[HandType, tuple[list[int], tuple[float, float]]] = {
    "inspire": ([3, 4], (0.0, 1.0)),
    "brainco": ([2, 0], (1.0, 0.0)),
    "dex1": ([0], (0.0, 5.4)),
}
_INDEX_FIRST = [0, 1, 2, 5, 6, 3, 4]


@dataclass(frozen=True)
class SideReadings:
    """One side's readings, a row a frame. NaN marks those that are missing."""

    arm_rad: Floats
    fingers: Floats  # in the order and units of xr_teleoperate; a Dex3's as in g1.JOINTS
    hand_type: HandType


Limbs = dict[g1.Side, SideReadings]


def unnamed_limb(
    side: g1.Side, arm_rad: Floats, fingers: Floats, options: HandOptions
) -> SideReadings:
    """A limb of a file that does not name its values: their count tells the hand."""
    if not arm_rad.size:
        arm_rad = np.full((len(fingers), 7), np.nan)
    if arm_rad.shape[1] != 7:
        raise InputError(f"its {side} arm has {arm_rad.shape[1]} joints; the 29-DoF G1's has 7")
    count = fingers.shape[1]
    fitting = [kind for kind, values in _FINGER_VALUES.items() if values == count]
    if options.hand_type == "none" or not count:
        return SideReadings(arm_rad, fingers[:, :0], "none")
    if not fitting:
        raise InputError(f"its {side} hand has {count} values; --hand-type none leaves them out")
    if options.hand_type not in fitting and (options.hand_type or len(fitting) > 1):
        raise OptionError(
            f"the hands have {count} values each; give --hand-type {' or '.join(fitting)}"
        )
    kind = options.hand_type or fitting[0]
    if (kind, side, options.right_dex3) == ("dex3", "right", "index-first"):
        fingers = fingers[:, _INDEX_FIRST]
    return SideReadings(arm_rad, fingers, kind)


def unnamed_limbs(arms_rad: Floats, fingers: Floats, options: HandOptions) -> Limbs:
    """From values of which the left side has the first half."""
    halves = (np.array_split(values, 2, axis=1) for values in (arms_rad, fingers))
    return {
        side: unnamed_limb(side, arm_rad, hand, options)
        for side, arm_rad, hand in zip(g1.SIDES, *halves, strict=True)
    }


def robot_motion(
    measured: Limbs, commanded: Limbs, options: HandOptions, domain: Domain = "real"
) -> RobotMotion:
    """Where a command is missing, as before teleoperation engages, the measurement stands in."""
    if not measured:
        raise InputError("it holds no joint angles of an arm")
    states, commands = {}, {}
    for side, limb in measured.items():
        measured_rad = _limb_rad(limb, side, options)
        commanded_rad = np.full_like(measured_rad, np.nan)
        if side in commanded:
            commanded_rad = _limb_rad(commanded[side], side, options)
        uncommanded = np.isfinite(measured_rad).any(axis=0) & np.isnan(commanded_rad).all(axis=0)
        if missing := np.flatnonzero(uncommanded).tolist():
            warn_once(
                f"no commands were found for the {side} {'arm' if missing[0] == 0 else 'hand'}, so "
                "its measurements stand in; they do not show how hard it pressed or gripped"
            )
        commanded_rad = np.where(np.isfinite(commanded_rad), commanded_rad, measured_rad)
        # A frame without a measurement is lost, whatever was commanded.
        commanded_rad = commanded_rad + 0 * measured_rad[:, :1]
        states[side] = hand_in_torso(measured_rad, side)
        commands[side] = hand_in_torso(commanded_rad, side)
    frames = len(next(iter(measured.values())).arm_rad)
    return RobotMotion(states, commands, np.ones(frames, bool), domain)


def motion_of_joints(joint_rad: Floats, domain: Domain) -> RobotMotion:
    """Both hands, from (frames, 2, 43) measured and commanded joints of a running stack."""
    measured, commanded = (
        {side: hand_in_torso(one[:, g1.limb_indices(side)], side) for side in g1.SIDES}
        for one in joint_rad.swapaxes(0, 1)
    )
    return RobotMotion(measured, commanded, np.ones(len(joint_rad), bool), domain)


def _limb_rad(limb: SideReadings, side: g1.Side, options: HandOptions) -> Floats:
    """(frames, 14). The stack drives any hand as a Dex3's pinch, so it is read as one too."""
    arm_rad, fingers = (np.where(np.isfinite(v), v, np.nan) for v in (limb.arm_rad, limb.fingers))
    if limb.hand_type == "none":
        fingers = np.full_like(arm_rad, np.nan)
    elif limb.hand_type in _PINCH:
        pinching, usual_range = _PINCH[limb.hand_type]
        closed, opened = options.finger_range or usual_range
        opening = (fingers[:, pinching].mean(axis=1, keepdims=True) - closed) / (opened - closed)
        if (np.abs(opening - 0.5) > 1).any():
            raise InputError(
                f"its {side} {limb.hand_type} hand reads far outside {closed:g} (closed) to "
                f"{opened:g} (open); give its own readings with --finger-range"
            )
        stroke_rad = np.subtract(g1.OPEN_PINCH_RAD, g1.CLOSED_PINCH_RAD)
        fingers = g1.PINCH_SIGN[side] * (g1.CLOSED_PINCH_RAD + opening.clip(0, 1) * stroke_rad)
    limb_rad = np.hstack([arm_rad, fingers])
    if (too_large := np.abs(limb_rad) > 2 * np.pi).any():
        frame, column = np.argwhere(too_large)[0]
        joint = g1.JOINTS[g1.limb_indices(side)[column]]
        raise InputError(f"{joint} reaches {limb_rad[frame, column]:.4g}; angles must be radians")
    return limb_rad


def hand_in_torso(limb_rad: Floats, side: g1.Side) -> HandState:
    """`Kinematics.hand_in_torso` for all frames at once, from their 14 arm and finger joints."""
    model = _kinematics().model
    names = [g1.JOINTS[index] for index in g1.limb_indices(side)]
    angles_rad = dict(zip(map(model.getJointId, names), limb_rad.T, strict=True))
    wrist_joint = model.frames[model.getFrameId(g1.WRIST_FRAME[side])].parentJoint

    def tip_in_wrist_m(finger: str) -> Floats:
        tip = model.frames[model.getFrameId(f"{side}_{finger}_tip")]
        joints = [joint for joint in model.supports[tip.parentJoint] if joint > wrist_joint]
        position_m, rotation = _chain(joints, angles_rad)
        tip_m: Floats = position_m + rotation @ tip.placement.translation
        return tip_m

    along, across, _ = (tip_in_wrist_m("index") - tip_in_wrist_m("thumb")).T
    aperture_m = np.copysign(np.hypot(along, across), along)
    return HandState(*_chain(list(angles_rad)[:7], angles_rad), aperture_m[:, None])


def _chain(joints: Iterable[int], angles_rad: dict[int, Floats]) -> tuple[Floats, Floats]:
    """The last joint's position and rotation in the frame from which the first one hangs."""
    kinematics = _kinematics()
    position_m, rotation = np.zeros(3), np.eye(3)
    for joint in joints:
        placement = kinematics.model.jointPlacements[joint]
        axis = np.ravel(kinematics.data.joints[joint].S)[3:]
        position_m = position_m + rotation @ placement.translation
        turn = matrix_from_rotvec(angles_rad[joint][:, None] * axis)
        rotation = rotation @ placement.rotation @ turn
    return position_m, rotation


@cache
def _kinematics() -> Kinematics:
    return Kinematics("dex3")
