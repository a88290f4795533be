"""Where the camera really is: levelled by the table, and shifted by the robot's own hand.

A mount that is off by 3 degrees misplaces things by 3 cm, and a grasp needs about one.
"""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.camera import CameraFrame, transformed
from mpact_core.errors import InputError
from mpact_perception.arms import ArmMask, ArmModel, PosedArms, fit_arms, mask_arms
from mpact_perception.calibration import ArmSighting, find_mount
from mpact_perception.calibration_file import Calibration
from mpact_perception.cloud import Cloud
from mpact_perception.surfaces import Plane, dominant_plane

# Round the arms: just fitted, fitted in an earlier frame, and never.
_FITTED_MARGIN_M, _ALIGNED_MARGIN_M, _UNALIGNED_MARGIN_M = 0.01, 0.015, 0.035
_ARMS_WITHIN_M = 0.75
_SIGHTINGS_KEPT, _SIGHTINGS_APART_M = 16, 0.03
_NOMINAL_TABLE_M = 0.75  # where the table of a frame without a pose is put


@dataclass(frozen=True, eq=False)
class CameraPose:
    """The corrected pose for one frame, and the arms in that frame."""

    odom_from_camera: Floats
    arms: ArmMask
    pinches_m: Floats  # (hands, 3) in odom
    shift_m: Floats  # how far this frame's correction moves what earlier frames showed


class PoseCorrector:
    """Learns the camera's error from frame to frame."""

    def __init__(self, robot: RobotSettings) -> None:
        self._robot = robot
        self._arm_model: ArmModel | None = None
        self.forget()

    def load(self) -> ArmModel:
        """Read the arms' meshes, which a saved frame does not need."""
        self._arm_model = self._arm_model or ArmModel(self._robot)
        return self._arm_model

    def forget(self) -> None:
        """Go back to the described mount."""
        # From the real camera's frame to that of the camera in the robot's description.
        self._described_from_real: Floats = np.eye(4)
        self._sightings: deque[ArmSighting] = deque(maxlen=_SIGHTINGS_KEPT)

    @property
    def is_aligned(self) -> bool:
        """Whether a hand has been seen well."""
        return bool(self._sightings)

    def calibrate(self) -> Calibration:
        """Find the mount from the hands that were seen, and take it as described from now on."""
        calibration = find_mount(self._sightings, self._robot.camera_mount)
        self._robot = replace(self._robot, camera_mount=calibration.camera_mount)
        self._arm_model = None
        self.forget()
        return calibration

    def correct(self, frame: CameraFrame, cloud: Cloud, joint_rad: Floats | None) -> CameraPose:
        """The pose of a frame. Without the robot's joints, only the table corrects it."""
        if frame.odom_from_camera is None:
            pose = _pose_over_largest_plane(cloud)
            return CameraPose(pose, ArmMask.empty(cloud), np.zeros((0, 3)), np.zeros(3))
        odom_from_described = frame.odom_from_camera
        up = odom_from_described[2, :3]
        if plane := dominant_plane(cloud, up):
            self._described_from_real[:3, :3] = Rotation.align_vectors(up, plane.up)[0].as_matrix()
        old_shift_m = self._described_from_real[:3, 3].copy()
        mask = ArmMask.empty(cloud)
        pinches_m: Floats = np.zeros((0, 3))
        if joint_rad is not None:
            arms = self.load().posed(joint_rad, frame.torso_from_camera)
            mask = self._align_and_mask(cloud, arms, plane, up)
            pinches_m = transformed(odom_from_described, arms.pinches_m)
        shift_m = odom_from_described[:3, :3] @ (self._described_from_real[:3, 3] - old_shift_m)
        return CameraPose(odom_from_described @ self._described_from_real, mask, pinches_m, shift_m)

    def _align_and_mask(
        self, cloud: Cloud, arms: PosedArms, plane: Plane | None, up: Floats
    ) -> ArmMask:
        """Shift the camera onto the arms if they show well, and find their pixels."""

        def mask_within(margin_m: float) -> ArmMask:
            real_from_described = np.linalg.inv(self._described_from_real)
            return mask_arms(cloud, transformed(real_from_described, arms.limbs_m), margin_m)

        # An Inspire hand is described as a Dex3, whose shape it has only roughly.
        is_rough = self._robot.hands == "inspire"
        is_close = self.is_aligned and not is_rough
        mask = mask_within(_ALIGNED_MARGIN_M if is_close else _UNALIGNED_MARGIN_M)
        if not mask.is_arm.any():
            return mask
        candidates = mask.is_arm & (cloud.depth_m < _ARMS_WITHIN_M)
        if plane:
            candidates = candidates & (cloud.points_m @ plane.up + plane.distance_m > 0.015)
        fit = fit_arms(cloud, arms.skin, candidates, self._described_from_real)
        if not fit:
            return mask
        self._described_from_real = fit.described_from_real.copy()
        sighting = ArmSighting(fit, arms.torso_from_camera, up, plane.up if plane else None)
        for old in list(self._sightings):
            if np.linalg.norm(old.centre_m - sighting.centre_m) < _SIGHTINGS_APART_M:
                self._sightings.remove(old)
        self._sightings.append(sighting)
        return mask_within(_UNALIGNED_MARGIN_M if is_rough else _FITTED_MARGIN_M)


def _pose_over_largest_plane(cloud: Cloud) -> Floats:
    """A pose for a camera that has none: z is up from the plane, and x is ahead."""
    plane = dominant_plane(cloud, None)
    if plane is None:
        raise InputError("the frame's depth shows no table or floor, so nothing can be located")
    is_on_its_side = abs(plane.up[0]) > abs(plane.up[1]) + 0.5
    right = (0, np.sign(plane.up[0]), 0) if is_on_its_side else (1, 0, 0)
    ahead = np.cross(plane.up, right)
    ahead /= np.linalg.norm(ahead)
    pose = np.eye(4)
    pose[:3, :3] = ahead, np.cross(plane.up, ahead), plane.up
    pose[2, 3] = _NOMINAL_TABLE_M + plane.distance_m
    return pose
