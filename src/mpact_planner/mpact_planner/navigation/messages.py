"""Poses on the floor as ROS has them."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, Quaternion
from mpact_msgs.action import GoTo

from mpact_core.errors import InputError
from mpact_core.floor_pose import FloorPose, yaw_of
from mpact_core.rotations import tilt_rad
from mpact_node.messages import to_point, to_quaternion, to_time
from mpact_planner.navigation.goal import MAP_FRAME, PoseGoal

_MAX_TILT_RAD = math.radians(20)


def to_pose_stamped(pose: FloorPose, frame: str, stamp_ns: int = 0) -> PoseStamped:
    """On the floor of a frame."""
    message, half_rad = PoseStamped(), pose.yaw_rad / 2
    message.header.frame_id, message.header.stamp = frame, to_time(stamp_ns)
    message.pose.position = to_point(np.append(pose.position_m, 0.0))
    message.pose.orientation = to_quaternion(
        np.array([math.cos(half_rad), 0, 0, math.sin(half_rad)])
    )
    return message


def from_position_and_turn(position: Any, turn: Quaternion) -> FloorPose:
    """The parts of a `Pose` or a `Transform`, seen from above."""
    quat_wxyz = np.array([turn.w, turn.x, turn.y, turn.z])
    if not (abs(np.linalg.norm(quat_wxyz) - 1) < 0.05 and tilt_rad(quat_wxyz) < _MAX_TILT_RAD):
        raise InputError("the orientation must be a unit quaternion that turns about z")
    if not np.isfinite([position.x, position.y]).all():
        raise InputError("the position is not finite")
    return FloorPose(position.x, position.y, yaw_of(quat_wxyz))


def to_go_to_goal(goal: PoseGoal) -> GoTo.Goal:
    """The goal of the action `go_to`."""
    return GoTo.Goal(pose=to_pose_stamped(goal.pose, goal.frame), dock=goal.dock)


def from_go_to_goal(message: GoTo.Goal) -> PoseGoal:
    """Raises an InputError for a pose or a frame that cannot be used."""
    pose = from_position_and_turn(message.pose.pose.position, message.pose.pose.orientation)
    return PoseGoal(pose, message.pose.header.frame_id.removeprefix("/") or MAP_FRAME, message.dock)
