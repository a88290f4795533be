"""Watching the way ahead for obstacles and drops. It runs no model, and takes a few ms a frame."""

import numpy as np
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.bodies import RobotSettings
from mpact_core.camera import CameraFrame, Intrinsics, transformed
from mpact_core.hand import pinch_point_m
from mpact_core.hazards import Hazards
from mpact_core.kinematics import Kinematics
from mpact_core.state import RobotState
from mpact_perception.cloud import Cloud, one_in_each_cell, opened
from mpact_perception.surfaces import dominant_plane

LOOKOUT_PERIOD_NS = 200_000_000
_WORKING_PIXELS = 14_000
_RANGE_M = 2.0  # over the floor; beyond it, a small error of tilt looks like a step
_STEP_M, _STEP_PER_M = 0.05, 0.02  # what is lower or shallower than this is floor
_HEAD_M = 1.45
_CELL_M = 0.04
_ARM_RADIUS_M, _HELD_RADIUS_M = 0.11, 0.2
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

    def watch(self, depth_m: Floats, intrinsics: Intrinsics, state: RobotState) -> Hazards:
        """Replace the hazards in view by those of a depth image, taken in this state."""
        cloud = _thinned(depth_m, intrinsics)
        odom_from_torso = self._kinematics.torso_from_odom(state).inverse().homogeneous
        torso_from_camera = self._kinematics.torso_from(g1.CAMERA_OPTICAL_FRAME).homogeneous
        odom_from_described = odom_from_torso @ torso_from_camera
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
        obstacles_m = points_m[opened(is_raised & (range_m < _RANGE_M), 2)]
        in_torso_m = transformed(np.linalg.inv(odom_from_torso), obstacles_m)
        obstacles_m = obstacles_m[~self._is_own(in_torso_m, state)]
        # A ray that ends under the floor shows that there is none where it passed through.
        sunken_m = points_m[opened(cloud.has_depth & (height_m < -step_m), 3)]
        drops_m = camera_m + (sunken_m - camera_m) * camera_m[2] / (camera_m[2] - sunken_m[:, 2:])
        drops_m = drops_m[np.linalg.norm(drops_m[:, :2] - camera_m[:2], axis=1) < _RANGE_M]

        self.hazards = Hazards(
            _merged(obstacles_m, self.hazards.obstacles_m, cloud, odom_from_camera),
            _merged(drops_m, self.hazards.drops_m, cloud, odom_from_camera),
        )
        return self.hazards

    def _is_own(self, in_torso_m: Floats, state: RobotState) -> Flags:
        """Which points lie on an arm, or on what its hand holds."""
        is_own = np.zeros(len(in_torso_m), bool)
        for side in g1.SIDES:
            hand = self._kinematics.felt_hand(state, side)
            self._kinematics.update(state.joint_rad)
            elbow_m = self._kinematics.torso_from(f"{side}_elbow_link").translation
            wrist_m, pinch_m = hand.measured.position_m, pinch_point_m(hand.measured, side)
            fingers_m = wrist_m + 0.13 * hand.measured.rotation[:, 0]
            for centre_m in (*np.linspace(elbow_m, wrist_m, 3), fingers_m, pinch_m):
                is_own |= np.linalg.norm(in_torso_m - centre_m, axis=1) < _ARM_RADIUS_M
            if hand.is_gripping:
                is_own |= np.linalg.norm(in_torso_m - pinch_m, axis=1) < _HELD_RADIUS_M
        return is_own


def _thinned(depth_m: Floats, intrinsics: Intrinsics) -> Cloud:
    stride = max(1, round((depth_m.size / _WORKING_PIXELS) ** 0.5))
    pinhole = (intrinsics.fx, intrinsics.fy, intrinsics.cx, intrinsics.cy)
    thinned_m = depth_m[::stride, ::stride]
    black = np.zeros((*thinned_m.shape, 3), np.uint8)
    return Cloud.sample(CameraFrame(black, thinned_m, Intrinsics(*np.divide(pinhole, stride))))


def _merged(fresh_m: Floats, old_m: Floats, cloud: Cloud, odom_from_camera: Floats) -> Floats:
    """The fresh points, and those of the old that are near but out of sight."""
    in_camera_m = transformed(np.linalg.inv(odom_from_camera), old_m)
    pixels, in_view = cloud.pixels_of(in_camera_m)
    in_sight = in_view & (cloud.depth_m.ravel()[pixels] > in_camera_m[:, 2] - _SAME_PLACE_M)
    is_near = np.linalg.norm(old_m[:, :2] - odom_from_camera[:2, 3], axis=1) < _KEPT_WITHIN_M
    both_m = np.concatenate([fresh_m, old_m[is_near & ~in_sight]])
    return both_m[one_in_each_cell(both_m, _CELL_M)[0]]
