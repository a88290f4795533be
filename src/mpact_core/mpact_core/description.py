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

_URDF_FILES = {"dex3": "g1_29dof_with_hand_rev_1_0.urdf", "none": "g1_29dof_rev_1_0.urdf"}

# Where the aperture is measured: (link, position in it). The URDF ends at the last knuckles.
_FINGERTIPS = {
    "left_thumb_tip": ("left_hand_thumb_2_link", "0 -0.05 0"),
    "right_thumb_tip": ("right_hand_thumb_2_link", "0 0.05 0"),
    "left_index_tip": ("left_hand_index_1_link", "0.05 0 0"),
    "right_index_tip": ("right_hand_index_1_link", "0.05 0 0"),
}


def urdf(hands: g1.Hands, mesh_scheme: str = "") -> str:
    """example-robot-data's URDF, with absolute mesh paths, an optical frame and fingertips.

    RViz needs `mesh_scheme="file://"`.
    """
    share = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix/share")))
    source = share / "example-robot-data/robots/g1_description/urdf" / _URDF_FILES[hands]
    robot = ElementTree.fromstring(
        source.read_text().replace("package://", f"{mesh_scheme}{share}/")
    )
    quarter = -math.pi / 2
    _add_frame(robot, g1.CAMERA_OPTICAL_FRAME, g1.CAMERA_FRAME, rpy=f"{quarter} 0 {quarter}")
    if hands == "dex3":
        for name, (link, xyz) in _FINGERTIPS.items():
            _add_frame(robot, name, link, xyz=xyz)
    return ElementTree.tostring(robot, encoding="unicode")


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
def joint_limits() -> JointLimits:
    robot = ElementTree.fromstring(urdf("dex3"))
    limits = {
        joint.get("name"): limit.attrib
        for joint in robot.findall("joint")
        for limit in joint.findall("limit")
    }
    return JointLimits(
        *(
            np.array([float(limits[name][key]) for name in g1.JOINTS])
            for key in ("lower", "upper", "velocity", "effort")
        )
    )
