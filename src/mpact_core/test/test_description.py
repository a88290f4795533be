import numpy as np
import pytest

from mpact_core import g1
from mpact_core.bodies import BODIES, FULL_BODIES, RobotSettings
from mpact_core.description import joint_limits
from mpact_core.errors import InputError
from mpact_core.kinematics import Kinematics

ZERO = np.zeros(len(g1.JOINTS))


def test_ankles_and_waist_have_35_nm():
    weak = [
        i
        for i, name in enumerate(g1.JOINTS)
        if name.startswith(("waist_roll", "waist_pitch")) or "ankle" in name
    ]
    assert joint_limits().torque_nm[weak].tolist() == [35] * 6


@pytest.mark.parametrize("body", BODIES)
def test_a_body_differs_only_as_described(body):
    stock, variant = Kinematics("none"), Kinematics("none", body)
    wrists_m = [k.hand_in_torso(ZERO, "left").position_m for k in (stock, variant)]
    assert np.allclose(wrists_m[1] - wrists_m[0], [0.005 * ("new_wrist" in body), 0, 0], atol=1e-5)
    moving = (variant.model.upperPositionLimit > 0.01).sum()
    assert moving == (23 if body == "23dof" else 27 if "locked" in body else 29)


@pytest.mark.parametrize(
    ("mode_machine", "hip_pitch", "wrist_pitch", "extra_kg"),
    [  # (Nm, rad/s) and the mass, from Unitree's URDF of each
        (5, (88, 32), (5, 22), 0.0),
        (11, (139, 20), (5, 22), 0.0),
        (13, (88, 32), (13.4, 27), 0.4),
        (15, (139, 20), (13.4, 27), 0.4),
    ],
)
def test_each_full_body_has_its_own_motors(mode_machine, hip_pitch, wrist_pitch, extra_kg):
    body = FULL_BODIES[mode_machine]
    limits = joint_limits(body)
    for joint, expected in (("right_hip_pitch", hip_pitch), ("left_wrist_pitch", wrist_pitch)):
        index = g1.JOINTS.index(f"{joint}_joint")
        assert (limits.torque_nm[index], limits.speed_rad_s[index]) == expected
    masses_kg = [
        sum(link.mass for link in Kinematics("none", name).model.inertias)
        for name in ("29dof", body)
    ]
    assert masses_kg[1] - masses_kg[0] == pytest.approx(extra_kg)


def test_the_camera_mount_moves_an_optical_frame_that_looks_along_it():
    kinematics = Kinematics(*RobotSettings(camera_mount=(0.1, 0, 0.5, 0, 0.6, 0)).build)
    kinematics.update(ZERO)
    optical = kinematics.torso_from(g1.CAMERA_OPTICAL_FRAME)
    assert np.allclose(optical.translation, [0.1, 0, 0.5])
    assert np.allclose(optical.rotation[:, 2], [np.cos(0.6), 0, -np.sin(0.6)])
    assert np.allclose(optical.rotation[:, 0], [0, -1, 0])


def test_joints_are_matched_by_name():
    shuffled = list(np.random.default_rng(0).permutation(g1.JOINTS))
    assert tuple(np.array(shuffled)[g1.indices_by_name(g1.JOINTS, shuffled)]) == g1.JOINTS
    with pytest.raises(InputError, match="tail_joint"):
        g1.indices_by_name(g1.JOINTS, [*shuffled[1:], "tail_joint"])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"hand": "dex3"}, "unknown parameter 'hand'; the choices are: hands, body"),
        ({"hands": "claws"}, "dex3, inspire, inspire_ftp, none"),
        ({"body": 29}, "body must be text"),
        ({"camera_mount": [0, 0, 0]}, "must be 6 numbers"),
        ({"camera_mount": [0, 0, 0, 0, True, 0]}, "must be a number"),
        ({"camera_mount": [0, 0, 0, 0, float("nan"), 0]}, "must be finite"),
    ],
)
def test_bad_settings_name_their_cause(values, message):
    with pytest.raises(InputError, match=message):
        RobotSettings.parse(values)
