"""Between ROS messages and the stack's own types. Incoming numbers are checked here."""

import array
from dataclasses import fields

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from mpact_msgs import msg
from mpact_msgs.action import MoveHand
from sensor_msgs.msg import Image
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from mpact_core import g1
from mpact_core.arrays import Floats, RgbImage, finite_array
from mpact_core.errors import InputError
from mpact_core.hand import HandGoal, HandState
from mpact_core.paths import ArmPath
from mpact_core.rotations import matrix_from_quat, quat_from_matrix
from mpact_core.state import JointCommand, RobotState

_STATE_ARRAYS = [f.name for f in fields(RobotState) if f.name not in ("stamp_ns", "following")]
_BEYOND_ANY_READING = 1e6
_RGB_CHANNELS = {"rgb8": [0, 1, 2], "bgr8": [2, 1, 0], "rgba8": [0, 1, 2], "bgra8": [2, 1, 0]}


def to_time(stamp_ns: int) -> Time:
    """Nanoseconds as a ROS time."""
    seconds, nanoseconds = divmod(stamp_ns, 1_000_000_000)
    return Time(sec=seconds, nanosec=nanoseconds)


def to_ns(time: Time | Duration) -> int:
    """A ROS time or duration as nanoseconds."""
    return int(time.sec * 1_000_000_000 + time.nanosec)


def to_sequence(values: Floats) -> "array.array[float]":
    """For a `float64[]` field. Anything else is converted one element at a time."""
    return array.array("d", values.astype(np.float64).tobytes())


def to_floats32(values: Floats) -> "array.array[float]":
    """For a `float32[]` field."""
    return array.array("f", values.astype(np.float32).tobytes())


def to_point(position: Floats) -> Point:
    """Three numbers as a point."""
    return Point(**dict(zip("xyz", map(float, position), strict=True)))


def to_vector(vector: Floats) -> Vector3:
    """Three numbers as a vector."""
    return Vector3(**dict(zip("xyz", map(float, vector), strict=True)))


def from_xyz(point: Point | Vector3) -> Floats:
    """A point's or a vector's three numbers."""
    return np.array([point.x, point.y, point.z])


def to_quaternion(quat_wxyz: Floats) -> Quaternion:
    """A wxyz quaternion as ROS's, which names its parts."""
    return Quaternion(**dict(zip("wxyz", map(float, quat_wxyz), strict=True)))


def to_pose(hand: HandState) -> Pose:
    """A hand's wrist pose, without its aperture."""
    return Pose(
        position=to_point(hand.position_m),
        orientation=to_quaternion(quat_from_matrix(hand.rotation)),
    )


def from_pose(pose: Pose, aperture_m: float) -> HandState:
    """A hand with its wrist at a pose."""
    turn = pose.orientation
    quat_wxyz = np.array([turn.w, turn.x, turn.y, turn.z])
    if not abs(np.linalg.norm(quat_wxyz) - 1) < 0.05:
        raise InputError("the orientation is not a unit quaternion")
    return HandState(from_xyz(pose.position), matrix_from_quat(quat_wxyz), np.array([aperture_m]))


def to_state_message(state: RobotState) -> msg.RobotState:
    """The state as the bridge publishes it."""
    arrays = {name: getattr(state, name) for name in _STATE_ARRAYS}
    return msg.RobotState(stamp=to_time(state.stamp_ns), following=state.following, **arrays)


def from_state_message(message: msg.RobotState) -> RobotState:
    """A message's state, or an InputError if no robot could be in it."""
    arrays = {name: getattr(message, name) for name in _STATE_ARRAYS}
    quat_wxyz = arrays["pelvis_quat_wxyz"]
    is_bounded = np.abs(np.concatenate(list(arrays.values()))).max() < _BEYOND_ANY_READING
    if not (is_bounded and abs(quat_wxyz.dot(quat_wxyz) - 1) < 0.1):  # NaN fails both
        raise InputError("the robot state holds an impossible value, or no orientation")
    return RobotState(stamp_ns=to_ns(message.stamp), following=message.following, **arrays)


def to_command_message(command: JointCommand) -> msg.JointCommand:
    """The tracker's answer as a message."""
    return msg.JointCommand(
        stamp=to_time(command.stamp_ns),
        target_rad=to_sequence(command.target_rad),
        gains=to_sequence(command.gains),
    )


def from_command_message(message: msg.JointCommand) -> JointCommand:
    """Unchecked: judging a command is the supervisor's job."""
    return JointCommand(
        to_ns(message.stamp), np.asarray(message.target_rad), np.asarray(message.gains)
    )


def from_reference_message(message: msg.Reference) -> Floats:
    """The reference's window, a row a tick."""
    window: Floats = message.frames.reshape(-1, 7 + len(g1.JOINTS))
    return window


def to_goal_message(goal: HandGoal, not_before_ns: int = 0) -> MoveHand.Goal:
    """The `move_hand` goal for a hand goal."""
    aperture_m = float(goal.hand.aperture_m[0])
    message = MoveHand.Goal(
        side=goal.side,
        move_fingers=not np.isnan(aperture_m),
        aperture_m=float(np.nan_to_num(aperture_m)),
        relative=goal.relative,
        duration_s=float(goal.duration_s),
        not_before=to_time(not_before_ns),
    )
    message.target.header.frame_id, message.target.pose = goal.frame, to_pose(goal.hand)
    return message


def from_goal_message(message: MoveHand.Goal) -> HandGoal:
    """The hand goal in a `move_hand` goal."""
    aperture_m = (
        float(finite_array("aperture_m", message.aperture_m, ()))
        if message.move_fingers
        else np.nan
    )
    hand = from_pose(message.target.pose, aperture_m)
    return HandGoal(
        message.side, hand, message.target.header.frame_id, message.relative, message.duration_s
    )


def to_trajectory(path: ArmPath, not_before_ns: int) -> JointTrajectory:
    """An arm path with its joints named and its points timed."""
    trajectory = JointTrajectory(joint_names=_limb_names(path.side))
    trajectory.header.stamp = to_time(not_before_ns)
    for tick, joint_rad in enumerate(path.joint_rad):
        seconds, nanoseconds = divmod(tick * g1.TICK_NS, 1_000_000_000)
        after = Duration(sec=seconds, nanosec=nanoseconds)
        trajectory.points.append(
            JointTrajectoryPoint(positions=to_sequence(joint_rad), time_from_start=after)
        )
    return trajectory


def from_trajectory(trajectory: JointTrajectory) -> ArmPath:
    """The arm path in a trajectory, whose joints may come in any order."""
    names, points = list(trajectory.joint_names), trajectory.points
    side: g1.Side = "left" if any(name.startswith("left") for name in names) else "right"
    order = g1.indices_by_name(_limb_names(side), names)
    for tick, point in enumerate(points):
        if len(point.positions) != len(names) or to_ns(point.time_from_start) != tick * g1.TICK_NS:
            raise InputError(f"point {tick} must have {len(names)} positions, at {tick} x 20 ms")
    return ArmPath(
        side, np.reshape([point.positions for point in points], (-1, len(names)))[:, order]
    )


def _limb_names(side: g1.Side) -> list[str]:
    return [g1.JOINTS[index] for index in g1.limb_indices(side)]


def to_image_message(image: RgbImage, stamp_ns: int) -> Image:
    """A colour frame of the head camera."""
    height, width, _ = image.shape
    message = Image(height=height, width=width, encoding="rgb8", step=3 * width)
    message.header.stamp, message.header.frame_id = to_time(stamp_ns), g1.CAMERA_OPTICAL_FRAME
    message.data = array.array("B", image.tobytes())
    return message


def from_image_message(message: Image) -> RgbImage:
    """A colour image in any of the usual encodings, as RGB."""
    if message.encoding not in _RGB_CHANNELS:
        raise InputError(
            f"the camera sends {message.encoding!r}; use one of {', '.join(_RGB_CHANNELS)}"
        )
    row_bytes = message.width * (len(message.encoding) - 1)
    if (
        not 0 < row_bytes <= message.step
        or not 0 < len(message.data) == message.height * message.step
    ):
        raise InputError("the camera image's data does not match its size")
    rows = np.frombuffer(message.data, np.uint8).reshape(message.height, message.step)
    pixels = rows[:, :row_bytes].reshape(message.height, message.width, -1)
    return np.ascontiguousarray(pixels[..., _RGB_CHANNELS[message.encoding]])
