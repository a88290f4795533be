"""The npz files of BeyondMimic, mjlab and holosoma, which share keys but not joint order."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.motion import QPOS_SIZE
from mpact_core.whole_body import whole_body
from mpact_data.motions.readers.checks import checked_qpos

SIMULATOR_KEYS = {"joint_pos", "body_pos_w", "body_quat_w"}

_log = logging.getLogger("mpact.motions")
# Isaac Lab numbers joints breadth first; this is the SDK's slot of each.
_ISAAC_SLOTS = [
    0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10,
    16, 23, 5, 11, 17, 24, 18, 25, 19, 26, 20, 27, 21, 28,
]  # fmt: skip
_ORDERS = {"the SDK's": np.arange(len(g1.BODY_JOINTS)), "Isaac Lab's": np.argsort(_ISAAC_SLOTS)}
_WITNESSES = [
    f"{side}_{name}_link" for side in g1.SIDES for name in ("knee", "ankle_roll", "elbow")
]
_AGREEMENT_M = 0.02  # G1 revisions differ by about a centimetre


def simulator_qpos(name: str, arrays: Mapping[str, NDArray[Any]], fps: float | None) -> Floats:
    if "fps" in arrays:
        fps = arrays["fps"].item()
    if fps is None:
        raise InputError("it does not state its rate; pass --fps")
    joint_rad = arrays["joint_pos"]
    joints = arrays["joint_names"].astype(str).tolist() if "joint_names" in arrays else None
    if joint_rad.shape[1] == QPOS_SIZE:  # holosoma puts the root first
        root, joint_rad = np.split(joint_rad, [7], axis=1)
    else:
        bodies = arrays.get("body_names", np.array([g1.PELVIS_FRAME])).astype(str).tolist()
        pelvis = bodies.index(g1.PELVIS_FRAME)
        root = np.hstack([arrays["body_pos_w"][:, pelvis], arrays["body_quat_w"][:, pelvis]])
    qpos = checked_qpos(np.hstack([root, joint_rad]), fps)
    if joints:
        order = np.array(g1.indices_by_name(g1.BODY_JOINTS, joints))
    else:
        order = _order_by_kinematics(name, root, joint_rad, arrays["body_pos_w"])
    qpos[:, 7:] = qpos[:, 7 + order]
    return qpos


def _order_by_kinematics(
    name: str, root: Floats, joint_rad: Floats, body_m: Floats
) -> NDArray[Any]:
    """The joint order that puts knees, ankles and elbows where the file has bodies."""
    frames = np.linspace(0, len(root) - 1, 50).astype(int)
    miss_m = {}
    for label, order in _ORDERS.items():
        qpos = np.hstack([root[frames], joint_rad[frames][:, order]]).astype(np.float64)
        links_m, _ = whole_body().link_poses(qpos, _WITNESSES)
        apart_m = np.linalg.norm(links_m[:, :, None] - body_m[frames, None], axis=-1)
        miss_m[label] = float(apart_m.mean(axis=0).min(axis=1).max())
    best, other = sorted(miss_m, key=miss_m.__getitem__)
    if not miss_m[best] < min(_AGREEMENT_M, miss_m[other] / 2):
        raise InputError(
            "it names no joints, and its body positions do not settle whether they are in the "
            "SDK's order or Isaac Lab's; add a joint_names array of text"
        )
    _log.info("%s: joints are in %s order, as its body positions show", name, best)
    return _ORDERS[best]
