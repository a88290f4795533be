"""The robot's own arms as the camera sees them: which pixels they cover, and how far off."""

from dataclasses import dataclass
from functools import cache
from xml.etree import ElementTree

import cv2
import numpy as np
import pinocchio as pin
from scipy.spatial import KDTree

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.bodies import RobotSettings
from mpact_core.camera import transformed
from mpact_core.hand import PINCH_IN_WRIST_M
from mpact_core.kinematics import Kinematics
from mpact_perception.cloud import Cloud, one_in_each_cell

_ARM_PARTS = ("shoulder_yaw", "elbow", "wrist", "hand")
_LEG_PARTS = ("knee", "ankle_roll")  # in view when the robot leans
_SPACING_M = 0.005
_STL_HEADER_BYTES = 84
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])
_SEARCH_M = (0.05, 0.035, 0.025, 0.015, 0.01, 0.007, 0.005, 0.005)  # for each round of a fit
_MIN_MATCHES, _MAX_MATCHES = 80, 400
_MAX_MISFIT_M = 0.0025


@dataclass(frozen=True, eq=False)
class Skin:
    """Points spread over the robot's outside, with their outward normals."""

    points_m: Floats
    normals: Floats


@dataclass(frozen=True, eq=False)
class PosedArms:
    """Both arms at one moment, in the frame of a camera that is mounted as described."""

    skin: Skin
    limbs_m: Floats  # the same points, and those of the legs
    pinches_m: Floats  # (2, 3): between each hand's fingertips
    torso_from_camera: Floats


@dataclass(frozen=True, eq=False)
class ArmMask:
    """Where the arms are in a cloud."""

    is_arm: Flags  # the pixel shows an arm
    near_m: Floats  # the least depth of an arm at the pixel, with a margin; infinite beside them

    @classmethod
    def empty(cls, cloud: Cloud) -> "ArmMask":
        """For a frame that shows no arm."""
        return cls(np.zeros_like(cloud.has_depth), np.full_like(cloud.depth_m, np.inf))


@dataclass(frozen=True, eq=False)
class ArmFit:
    """Measured points on the arms, and the part of their skin that faces the camera."""

    seen_m: Floats  # in the real camera's frame
    skin: Skin  # in the described camera's frame
    described_from_real: Floats  # (4, 4): brings the first onto the second


class ArmModel:
    """The meshes of the arms, hands and shins, posed by the encoders."""

    def __init__(self, robot: RobotSettings) -> None:
        self._kinematics = Kinematics(robot.hands, robot.body, robot.camera_mount)
        self._skins = {
            link.attrib["name"]: _skin_of(mesh.attrib["filename"])
            for link in ElementTree.fromstring(self._kinematics.urdf).findall("link")
            if any(part in link.attrib["name"] for part in _ARM_PARTS + _LEG_PARTS)
            for mesh in link.findall("visual/geometry/mesh")
        }

    def posed(self, joint_rad: Floats, torso_from_camera: Floats | None = None) -> PosedArms:
        """The arms at these joint angles, from the head camera unless another pose is given."""
        kinematics = self._kinematics
        kinematics.update(joint_rad)
        if torso_from_camera is None:
            torso_from_camera = kinematics.torso_from(g1.CAMERA_OPTICAL_FRAME).homogeneous
        pelvis_from_torso = kinematics.pelvis_from(g1.TORSO_FRAME)
        camera_from_pelvis = (pelvis_from_torso * pin.SE3(torso_from_camera)).inverse()
        skins = {}
        for link, skin in self._skins.items():
            camera_from_link = (camera_from_pelvis * kinematics.pelvis_from(link)).homogeneous
            probes_m = transformed(camera_from_link, skin.points_m[::50])
            is_ahead = (probes_m[:, 2] > 0.6 * np.abs(probes_m[:, :2]).max(axis=1) - 0.03).any()
            shown = slice(None if is_ahead else 0)  # most links are far out of view
            normals = skin.normals[shown] @ camera_from_link[:3, :3].T.astype(np.float32)
            skins[link] = Skin(transformed(camera_from_link, skin.points_m[shown]), normals)
        arms = [skin for link, skin in skins.items() if any(part in link for part in _ARM_PARTS)]
        pinches_m = []
        for side in g1.SIDES:
            camera_from_wrist = camera_from_pelvis * kinematics.pelvis_from(g1.WRIST_FRAME[side])
            pinches_m.append(camera_from_wrist.act(PINCH_IN_WRIST_M * (1, g1.PINCH_SIGN[side], 1)))
        return PosedArms(
            Skin(
                np.concatenate([skin.points_m for skin in arms]),
                np.concatenate([skin.normals for skin in arms]),
            ),
            np.concatenate([skin.points_m for skin in skins.values()]),
            np.array(pinches_m),
            torso_from_camera,
        )


@cache
def _skin_of(binary_stl: str) -> Skin:
    corners_m = np.fromfile(binary_stl, _STL_TRIANGLE, offset=_STL_HEADER_BYTES)["corners"]
    crosses = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
    areas_m2 = np.linalg.norm(crosses, axis=1).astype(float) / 2
    rng = np.random.default_rng(0)
    count = int(4 * areas_m2.sum() / _SPACING_M**2)
    faces = rng.choice(len(areas_m2), count, p=areas_m2 / areas_m2.sum())
    points_m = np.einsum("pc,pcx->px", rng.dirichlet((1, 1, 1), count), corners_m[faces])
    kept, _ = one_in_each_cell(points_m, _SPACING_M)
    normals = crosses[faces[kept]] / (2 * areas_m2[faces[kept], None])
    return Skin(points_m[kept].astype(np.float32), normals.astype(np.float32))


def mask_arms(cloud: Cloud, skin_m: Floats, margin_m: float) -> ArmMask:
    """Find the pixels within `margin_m` of the arms' skin, which is in the camera's frame."""
    near_m = np.full(cloud.depth_m.shape, np.inf, np.float32)
    far_m = np.zeros_like(near_m)
    pixels, in_view = cloud.pixels_of(skin_m)
    if in_view.any():
        depths_m = skin_m[in_view, 2].astype(np.float32)
        np.minimum.at(near_m.ravel(), pixels[in_view], depths_m)
        np.maximum.at(far_m.ravel(), pixels[in_view], depths_m)
        margin_px = min(int(np.ceil(margin_m * cloud.intrinsics.fx / np.median(depths_m))), 30)
        square = np.ones((2 * margin_px + 1,) * 2, np.uint8)
        near_m = cv2.erode(near_m, square) - margin_m
        far_m = cv2.dilate(far_m, square) + margin_m
    return ArmMask((cloud.depth_m > near_m) & (cloud.depth_m < far_m), near_m)


def fit_arms(cloud: Cloud, skin: Skin, candidates: Flags, guess: Floats) -> ArmFit | None:
    """Slide the candidate pixels onto the arms, from a guess at `described_from_real`.

    Only a shift is sought, which one hand fixes well. None if too little of the arms is seen.
    """
    real_m = transformed(np.linalg.inv(guess), skin.points_m)
    pixels, in_view = cloud.pixels_of(real_m)
    # Meshes have inner parts and far sides, which no camera sees.
    front_m = np.full(cloud.depth_m.shape, np.inf, np.float32)
    np.minimum.at(front_m.ravel(), pixels[in_view], real_m[in_view, 2])
    is_in_front = real_m[:, 2] < cv2.erode(front_m, None).ravel()[pixels] + 0.008
    is_visible = in_view & is_in_front & ((skin.points_m * skin.normals).sum(axis=1) < 0)
    seen_m = cloud.points_m[candidates]
    if min(len(seen_m), is_visible.sum()) < 2 * _MIN_MATCHES:
        return None
    seen_m = seen_m[:: 1 + len(seen_m) // _MAX_MATCHES].astype(float)
    points_m, normals = skin.points_m[is_visible], skin.normals[is_visible]
    tree = KDTree(points_m, balanced_tree=False)
    described_from_real = guess.copy()
    for search_m in _SEARCH_M:
        moved_m = transformed(described_from_real, seen_m)
        distances_m, nearest = tree.query(moved_m, distance_upper_bound=search_m)
        is_matched = np.isfinite(distances_m)
        if is_matched.sum() < _MIN_MATCHES:
            return None
        matched = Skin(points_m[nearest[is_matched]], normals[nearest[is_matched]])
        gaps_m = matched.points_m - moved_m[is_matched]
        misfits_m = (gaps_m * matched.normals).sum(axis=1)
        # Gaps along the normals converge quickly. A little of the whole gap stops any sliding.
        stiffness = matched.normals.T @ matched.normals + 0.05 * len(gaps_m) * np.eye(3)
        pull_m = matched.normals.T @ misfits_m + 0.05 * gaps_m.sum(axis=0)
        described_from_real[:3, 3] += np.linalg.solve(stiffness, pull_m)
    least_held = np.linalg.eigvalsh(matched.normals.T @ matched.normals)[0] / len(gaps_m)
    if is_matched.mean() < 0.6 or misfits_m.std() > _MAX_MISFIT_M or least_held < 0.03:
        return None
    return ArmFit(seen_m[is_matched], Skin(points_m, normals), described_from_real)
