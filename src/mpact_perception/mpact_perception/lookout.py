"""Watching the way ahead for obstacles and drops. It runs no model, and takes a few ms a frame."""

from dataclasses import astuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.bodies import RobotSettings
from mpact_core.camera import CameraFrame, Intrinsics, transformed
from mpact_core.hand import pinch_point_m
from mpact_core.hazards import Hazards
from mpact_core.kinematics import Kinematics
from mpact_perception.cloud import Cloud, one_in_each_cell, opened
from mpact_perception.surfaces import dominant_plane

LOOKOUT_PERIOD_NS = 200_000_000
_WORKING_PIXELS = 14_000
_RANGE_M = 2.0  # over the floor; beyond it, a small error of tilt looks like a step
_STEP_M, _STEP_PER_M = 0.05, 0.02  # what is lower or shallower than this is floor
_HEAD_M = 1.45
_CELL_M = 0.04
_LIMB_RADIUS_M, _FOOT_RADIUS_M, _HELD_RADIUS_M = 0.12, 0.2, 0.18
_KEPT_WITHIN_M = 2.5
_SAME_PLACE_M = 0.08


class Lookout:
    """Remembers what has left the camera's view, as a table's edge does from near by."""

    def __init__(self, robot: RobotSettings) -> None:
        self._kinematics = Kinematics(*robot.build)
        self._levelling: Floats = np.eye(4)
        self.hazards = Hazards()

    def forget(self) -> None:
        """Start afresh, as after the robot or the scene was reset."""
        self._levelling, self.hazards = np.eye(4), Hazards()

    def watch(self, frame: CameraFrame, joint_rad: Floats) -> Hazards:
        """Replace the hazards in view by those of a posed frame, taken at these joint angles."""
        assert frame.odom_from_camera is not None
        cloud, odom_from_described = _thinned(frame), frame.odom_from_camera
        # The mount may be off and the floor may slope, so the largest plane says what is level.
        if plane := dominant_plane(cloud, odom_from_described[2, :3]):
            turn, _ = Rotation.align_vectors(odom_from_described[2, :3], plane.up)
            self._levelling[:3, :3] = turn.as_matrix()
        odom_from_camera = odom_from_described @ self._levelling
        camera_m = odom_from_camera[:3, 3]
        points_m = transformed(odom_from_camera, cloud.points_m)

        height_m = points_m[..., 2]
        range_m = np.linalg.norm(points_m[..., :2] - camera_m[:2], axis=-1)
        step_m = _STEP_M + _STEP_PER_M * range_m
        is_raised = cloud.has_depth & (height_m > step_m) & (height_m < _HEAD_M)
        obstacles_m = points_m[is_raised & opened(is_raised, 2) & (range_m < _RANGE_M)]
        obstacles_m = obstacles_m[~self._is_own(obstacles_m, odom_from_described, joint_rad)]
        # A ray that ends under the floor shows that there is none where it passed through.
        sunken_m = points_m[opened(cloud.has_depth & (height_m < -step_m), 3)]
        drops_m = camera_m + (sunken_m - camera_m) * camera_m[2] / (camera_m[2] - sunken_m[:, 2:])
        drops_m = drops_m[np.linalg.norm(drops_m[:, :2] - camera_m[:2], axis=1) < _RANGE_M]

        self.hazards = Hazards(
            _merged(obstacles_m, self.hazards.obstacles_m, cloud, odom_from_camera),
            _merged(drops_m, self.hazards.drops_m, cloud, odom_from_camera),
        )
        return self.hazards

    def _is_own(self, points_m: Floats, odom_from_camera: Floats, joint_rad: Floats) -> Flags:
        """Which points lie on a limb, or on what a hand may hold."""
        kinematics, balls = self._kinematics, []
        for side in g1.SIDES:
            hand = kinematics.hand_in_torso(joint_rad, side)
            elbow_m, hip_m, knee_m, ankle_m = (
                kinematics.torso_from(f"{side}_{link}_link").translation
                for link in ("elbow", "hip_yaw", "knee", "ankle_roll")
            )
            fingers_m = hand.position_m + 0.13 * hand.rotation[:, 0]
            bones_m = np.linspace([elbow_m, hip_m, knee_m], [fingers_m, knee_m, ankle_m], 4)
            balls += [(centre_m, _LIMB_RADIUS_M) for centre_m in bones_m.reshape(-1, 3)]
            balls += [(ankle_m, _FOOT_RADIUS_M), (pinch_point_m(hand, side), _HELD_RADIUS_M)]
        torso_from_camera = kinematics.torso_from(g1.CAMERA_OPTICAL_FRAME).homogeneous
        in_torso_m = transformed(torso_from_camera @ np.linalg.inv(odom_from_camera), points_m)
        is_near = np.abs(in_torso_m).max(axis=1) < 1.0
        centres_m, radii_m = map(np.array, zip(*balls, strict=True))
        is_near[is_near] = (cdist(in_torso_m[is_near], centres_m) < radii_m).any(axis=1)
        return np.asarray(is_near)


def _thinned(frame: CameraFrame) -> Cloud:
    if frame.depth_m is None or frame.intrinsics is None:
        return Cloud.sample(frame)  # which says what lacks
    stride = max(1, round((frame.depth_m.size / _WORKING_PIXELS) ** 0.5))
    pinhole = Intrinsics(*np.divide(astuple(frame.intrinsics), stride))
    every = np.s_[::stride, ::stride]
    return Cloud.sample(CameraFrame(frame.colour[every], frame.depth_m[every], pinhole))


def _merged(fresh_m: Floats, old_m: Floats, cloud: Cloud, odom_from_camera: Floats) -> Floats:
    """The fresh points, and those of the old that are near but out of sight."""
    in_camera_m = transformed(np.linalg.inv(odom_from_camera), old_m)
    pixels, in_view = cloud.pixels_of(in_camera_m)
    in_sight = in_view & (cloud.depth_m.ravel()[pixels] > in_camera_m[:, 2] - _SAME_PLACE_M)
    is_near = np.linalg.norm(old_m[:, :2] - odom_from_camera[:2, 3], axis=1) < _KEPT_WITHIN_M
    both_m = np.concatenate([fresh_m, old_m[is_near & ~in_sight]])
    return both_m[one_in_each_cell(both_m, _CELL_M)[0]]
