"""MuJoCo's contacts, on the full meshes' hulls, judge whether the arms are clear."""

import itertools

import mujoco
import numpy as np
import pytest

from mpact_core import g1
from mpact_core.motion import JOINTS
from mpact_data.motions.arm_clearance import with_arms_clear
from mpact_sim_bridge.robot import robot_spec

STANDING = np.array([0, 0, 0.79, 1, 0, 0, 0, *[0.0] * 29])
RAISED = (-1.2, 0.8, 0, 0.5, 0, 0, 0)
AT_THE_HIP = (0, 0, 0, 1.5, 0, 0, 0)
ON_THE_CHEST = (-0.25, 0.1, -1.35, -0.3, 0, 0, 0)
CLAPPING = (-0.9, -0.1, -0.3, 0.6, 0, 0, 0)


def arm_motion(*poses, ticks=40):
    """Both arms, mirrored, in straight lines through the left one's poses."""
    left = np.concatenate(
        [np.linspace(start, end, ticks) for start, end in itertools.pairwise(poses)]
    )
    qpos = np.tile(STANDING, (len(left), 1))
    qpos[:, JOINTS][:, g1.ARMS] = np.hstack([left, left * (1, -1, -1, 1, -1, 1, -1)])
    return qpos


def deepest_contact_m(qpos, hands):
    model = robot_spec(hands).compile()
    data = mujoco.MjData(model)
    places = [*range(7), *(model.joint(name).qposadr[0] for name in g1.BODY_JOINTS)]
    depths_m = [0.0]
    for frame in qpos:
        data.qpos[places] = frame
        mujoco.mj_forward(model, data)
        depths_m += list(-data.contact.dist)
    return max(depths_m)


@pytest.mark.parametrize("pose", [AT_THE_HIP, ON_THE_CHEST, CLAPPING])
def test_arms_that_touch_are_moved_clear_smoothly_and_nothing_else_moves(pose):
    qpos = arm_motion(RAISED, RAISED, RAISED, pose, pose, RAISED)
    if pose is ON_THE_CHEST:  # there is room for one
        qpos[:, JOINTS][:, g1.ARM["right"]] = g1.HANGING_ARM_RAD["right"]
    cleared = with_arms_clear(qpos)
    assert deepest_contact_m(qpos, "dex3") > 0.02 and deepest_contact_m(cleared, "dex3") < 0.002
    change_rad = (cleared - qpos)[:, JOINTS]
    changed = [name for name, one in zip(g1.BODY_JOINTS, change_rad.T, strict=True) if one.any()]
    assert all("shoulder" in name or "elbow" in name for name in changed)
    assert (
        np.array_equal(cleared[:, :7], qpos[:, :7])
        and np.abs(change_rad[:30, g1.ARM["left"]]).max() < 0.002
    )
    assert np.abs(change_rad).max() < 0.7 and np.abs(np.diff(change_rad, axis=0)).max() < 0.08


def test_clear_motion_is_unchanged_and_smaller_hands_need_less_room():
    raised = arm_motion(RAISED, RAISED)
    assert np.array_equal(with_arms_clear(raised), raised)
    hanging = arm_motion(AT_THE_HIP, AT_THE_HIP, ticks=2)
    bare, dex3 = (np.abs(with_arms_clear(hanging, one) - hanging).max() for one in ("none", "dex3"))
    assert 0 < bare < dex3
