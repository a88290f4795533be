"""The 29-DoF G1 (rev 1.0): joint names in the order of every array, and the control rate."""

from collections.abc import Sequence
from typing import Literal

from mpact_core.errors import InputError

Side = Literal["left", "right"]
SIDES: tuple[Side, ...] = ("left", "right")
# "inspire" is the DFX. An Inspire hand is planned for as a Dex3, whose pinch its driver follows.
Hands = Literal["dex3", "inspire", "inspire_ftp", "none"]
HANDS: tuple[Hands, ...] = ("dex3", "inspire", "inspire_ftp", "none")
# Whether mpact keeps the balance, or Unitree's controller does and mpact moves only the arms.
Control = Literal["arms", "whole-body"]
CONTROLS: tuple[Control, ...] = ("arms", "whole-body")

VARIANT = "g1_29dof_rev_1_0"
TICK_NS = 20_000_000
TICK_S = TICK_NS / 1e9

_LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
_WAIST = ("waist_yaw", "waist_roll", "waist_pitch")
_ARM = (
    "shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow",
    "wrist_roll", "wrist_pitch", "wrist_yaw",
)  # fmt: skip
_FINGERS = ("thumb_0", "thumb_1", "thumb_2", "middle_0", "middle_1", "index_0", "index_1")

# The body follows the motor slots of Unitree's SDK.
BODY_JOINTS = (
    *(f"{side}_{name}_joint" for side in SIDES for name in _LEG),
    *(f"{name}_joint" for name in _WAIST),
    *(f"{side}_{name}_joint" for side in SIDES for name in _ARM),
)
FINGER_JOINTS = tuple(f"{side}_hand_{name}_joint" for side in SIDES for name in _FINGERS)
JOINTS = BODY_JOINTS + FINGER_JOINTS

# Slices of JOINTS. Those of the body also fit BODY_JOINTS.
BODY = slice(0, 29)
LEGS = slice(0, 12)
WAIST = slice(12, 15)
ARM: dict[Side, slice] = {"left": slice(15, 22), "right": slice(22, 29)}
ARMS = slice(15, 29)
FINGERS = slice(29, 43)
HAND: dict[Side, slice] = {"left": slice(29, 36), "right": slice(36, 43)}

# At rest, far enough out that the thumbs clear the hips.
HANGING_ARM_RAD: dict[Side, tuple[float, ...]] = {
    "left": (0.2, 0.35, 0.0, 1.2, 0.0, 0.0, 0.0),
    "right": (0.2, -0.35, 0.0, 1.2, 0.0, 0.0, 0.0),
}
# The ends of the right Dex3's three-fingertip pinch. The left hand's are their negatives.
OPEN_PINCH_RAD = (0.0, 0.1, -0.2, 0.6, 0.35, 0.6, 0.35)
CLOSED_PINCH_RAD = (0.0, -0.75, -0.5, 1.4, 0.7, 1.4, 0.7)
PINCH_SIGN: dict[Side, int] = {"left": -1, "right": 1}

ODOM_FRAME = "odom"
PELVIS_FRAME = "pelvis"
TORSO_FRAME = "torso_link"
IMU_FRAME = "imu_in_pelvis"
CAMERA_FRAME = "d435_link"
CAMERA_OPTICAL_FRAME = "d435_optical_frame"
WRIST_FRAME: dict[Side, str] = {side: f"{side}_wrist_yaw_link" for side in SIDES}


def joint_names(hands: Hands) -> tuple[str, ...]:
    """The joints of the model of a G1 with these hands."""
    return BODY_JOINTS if hands == "none" else JOINTS


def limb_indices(side: Side) -> list[int]:
    """Where one arm's 7 joints, then its 7 finger joints, stand in JOINTS."""
    everything = range(len(JOINTS))
    return [*everything[ARM[side]], *everything[HAND[side]]]


def indices_by_name(wanted: Sequence[str], given: Sequence[str]) -> list[int]:
    """Indices that put values ordered as `given` into the order of `wanted`."""
    if sorted(wanted) != sorted(given):
        odd = sorted(set(wanted) ^ set(given)) or ["a repeated name"]
        raise InputError(f"the joint names do not match; they differ in: {', '.join(odd)}")
    return [given.index(name) for name in wanted]
