"""The one description of the G1 that Pinocchio, MuJoCo and RViz all read."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import (
    BODIES,
    NEW_WRIST_EXTENSION_M,
    NEW_WRIST_EXTRA_KG,
    STOCK_BODY,
    STOCK_CAMERA_MOUNT,
    Body,
)

_LOCKED_RAD = 1e-4  # MuJoCo reads a range of zero as no limit at all

# Where the aperture is measured: (link, position in it). The URDF ends at the last knuckles.
_FINGERTIPS = {
    "left_thumb_tip": ("left_hand_thumb_2_link", "0 -0.05 0"),
    "right_thumb_tip": ("right_hand_thumb_2_link", "0 0.05 0"),
    "left_index_tip": ("left_hand_index_1_link", "0.05 0 0"),
    "right_index_tip": ("right_hand_index_1_link", "0.05 0 0"),
}


@cache
def urdf(
    hands: g1.Hands,
    body: str = STOCK_BODY,
    camera_mount: tuple[float, ...] = STOCK_CAMERA_MOUNT,
    mesh_scheme: str = "",
) -> str:
    """example-robot-data's URDF as this robot is built, with an optical frame and fingertips.

    Mesh paths are absolute; RViz needs `mesh_scheme="file://"`.
    """
    share = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix/share")))
    name = "g1_29dof_rev_1_0.urdf" if hands == "none" else "g1_29dof_with_hand_rev_1_0.urdf"
    text = (share / "example-robot-data/robots/g1_description/urdf" / name).read_text()
    robot = ElementTree.fromstring(text.replace("package://", f"{mesh_scheme}{share}/"))

    _change_body(robot, BODIES[body])
    xyz, rpy = (" ".join(map(str, part)) for part in (camera_mount[:3], camera_mount[3:]))
    _of_joint(robot, "d435_joint", "origin").update(xyz=xyz, rpy=rpy)

    quarter = -math.pi / 2
    _add_frame(robot, g1.CAMERA_OPTICAL_FRAME, g1.CAMERA_FRAME, rpy=f"{quarter} 0 {quarter}")
    if hands != "none":
        for name, (link, xyz) in _FINGERTIPS.items():
            _add_frame(robot, name, link, xyz=xyz)
    return ElementTree.tostring(robot, encoding="unicode")


def _change_body(robot: ElementTree.Element, body: Body) -> None:
    for joint in body.locked_joints:
        _of_joint(robot, joint, "limit").update(lower=f"{-_LOCKED_RAD}", upper=f"{_LOCKED_RAD}")
    for joint, motor in body.motors.items():
        limit = _of_joint(robot, joint, "limit")
        limit.update(effort=f"{motor.torque_nm}", velocity=f"{motor.speed_rad_s}")
    if body.has_new_wrists:
        for side in g1.SIDES:
            origin = _of_joint(robot, f"{side}_wrist_yaw_joint", "origin")
            x_m, y_m, z_m = map(float, origin["xyz"].split())
            origin["xyz"] = f"{x_m + NEW_WRIST_EXTENSION_M} {y_m} {z_m}"
            (mass,) = robot.findall(f"link[@name='{side}_wrist_pitch_link']/inertial/mass")
            mass.set("value", f"{float(mass.attrib['value']) + NEW_WRIST_EXTRA_KG}")


def _of_joint(robot: ElementTree.Element, joint: str, tag: str) -> dict[str, str]:
    (element,) = robot.findall(f"joint[@name='{joint}']/{tag}")
    return element.attrib


def _add_frame(
    robot: ElementTree.Element, name: str, parent: str, xyz: str = "0 0 0", rpy: str = "0 0 0"
) -> None:
    ElementTree.SubElement(robot, "link", name=name)
    joint = ElementTree.SubElement(robot, "joint", name=f"{name}_joint", type="fixed")
    ElementTree.SubElement(joint, "origin", xyz=xyz, rpy=rpy)
    ElementTree.SubElement(joint, "parent", link=parent)
    ElementTree.SubElement(joint, "child", link=name)


@dataclass(frozen=True)
class JointLimits:
    """The URDF's limits, in the order of g1.JOINTS."""

    lower_rad: Floats
    upper_rad: Floats
    speed_rad_s: Floats
    torque_nm: Floats


@cache
def joint_limits(body: str = STOCK_BODY) -> JointLimits:
    """The limits of a body with Dex3 hands."""
    robot = ElementTree.fromstring(urdf("dex3", body))
    limits = [_of_joint(robot, name, "limit") for name in g1.JOINTS]
    keys = ("lower", "upper", "velocity", "effort")
    return JointLimits(*(np.array([float(limit[key]) for limit in limits]) for key in keys))
