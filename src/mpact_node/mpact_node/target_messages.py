"""Streamed targets as ROS messages, mpact's own and the standard ones, and back."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist
from mpact_msgs import msg
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from trajectory_msgs.msg import JointTrajectory

from mpact_core import g1
from mpact_core.arrays import Floats, finite_array
from mpact_core.errors import InputError, require_choice
from mpact_core.results import StreamResult
from mpact_core.targets import MAX_CHUNK_ROWS, QUANTITIES, TargetChunk
from mpact_node.messages import from_xyz, to_ns, to_sequence, to_time

_JOINTS_OF = {
    **{f"{side}_joints_rad": g1.JOINTS[g1.ARM[side]] for side in g1.SIDES},
    **{f"{side}_fingers_rad": g1.JOINTS[g1.HAND[side]] for side in g1.SIDES},
}

NO_STREAM = 0  # the number in a status that refuses a sender's first targets


def to_targets_message(chunk: TargetChunk, sender: str, serial: int) -> msg.Targets:
    """A sender's targets as one message."""
    values = np.concatenate([np.zeros(0), *(rows.ravel() for rows in chunk.rows.values())])
    message = msg.Targets(
        sender=sender,
        serial=serial,
        times_s=to_sequence(chunk.times_s),
        names=list(chunk.rows),
        values=to_sequence(values),
    )
    message.header.stamp, message.header.frame_id = to_time(chunk.start_ns), chunk.frame
    return message


def from_targets_message(message: msg.Targets) -> TargetChunk:
    """A message's targets."""
    times_s = np.array(message.times_s) if message.times_s else np.zeros(1)
    if len(set(message.names)) != len(message.names):
        raise InputError("a target is named twice")
    for name in message.names:
        require_choice("target", name, QUANTITIES)
    counts = [len(times_s) * QUANTITIES[name][0] for name in message.names]
    if sum(counts) != len(message.values):
        raise InputError(f"these targets need {sum(counts)} values, not {len(message.values)}")
    parts = np.split(np.array(message.values), np.cumsum(counts, dtype=int))
    rows = {
        name: part.reshape(len(times_s), -1)
        for name, part in zip(message.names, parts, strict=False)
    }
    frame = message.header.frame_id or g1.TORSO_FRAME
    return TargetChunk(rows, frame, times_s, to_ns(message.header.stamp))


def from_wrist_message(side: g1.Side, message: PoseStamped) -> TargetChunk:
    """A wrist's pose as a target."""
    turn = message.pose.orientation
    rows = {
        f"{side}_position_m": from_xyz(message.pose.position)[None],
        f"{side}_quat_wxyz": np.array([[turn.w, turn.x, turn.y, turn.z]]),
    }
    frame = message.header.frame_id or g1.TORSO_FRAME
    return TargetChunk(rows, frame, start_ns=to_ns(message.header.stamp))


def from_number_message(name: str, message: Float64) -> TargetChunk:
    """An aperture or a height as a target."""
    return TargetChunk({name: np.array([[message.data]])})


def from_velocity_message(message: Twist) -> TargetChunk:
    """The base's velocity as a target."""
    velocity = np.array([[message.linear.x, message.linear.y, message.angular.z]])
    return TargetChunk({"velocity": velocity})


def from_joints_message(message: JointState) -> TargetChunk:
    """The arms and hands that a message names, as a target."""
    return _joint_targets(message.name, [message.position], [0.0], to_ns(message.header.stamp))


def from_joint_trajectory_message(message: JointTrajectory, present_rad: Floats) -> TargetChunk:
    """The arms and hands that a trajectory names, as a chunk.

    If its first point is not for at once, it is reached from `present_rad`, which has g1.JOINTS.
    """
    points = message.points[: MAX_CHUNK_ROWS + 1]
    positions = [point.positions for point in points]
    times_s = [to_ns(point.time_from_start) / 1e9 for point in points]
    if points and times_s[0] >= g1.TICK_S:
        present = dict(zip(g1.JOINTS, present_rad.tolist(), strict=True))
        positions.insert(0, [present.get(name, 0.0) for name in message.joint_names])
        times_s.insert(0, 0.0)
    return _joint_targets(message.joint_names, positions, times_s, to_ns(message.header.stamp))


def to_status_message(
    sender: str, number: int, serial: int, result: StreamResult
) -> msg.StreamStatus:
    """How a sender's stream is going."""
    return msg.StreamStatus(
        sender=sender,
        number=number,
        serial=serial,
        is_over=result.is_over,
        success=result.success,
        reason=result.reason,
        hindered=list(result.hindrances),
        hindrances=list(result.hindrances.values()),
    )


def _joint_targets(
    names: Sequence[str], positions: list[Sequence[float]], times_s: list[float], start_ns: int
) -> TargetChunk:
    """The legs and the waist may be named too, and are left out."""
    if unknown := set(names) - set(g1.JOINTS):
        raise InputError(f"the G1 has no joint {min(unknown)!r:.80}")
    if len(set(names)) != len(names):
        raise InputError("a joint is named twice")
    joint_rad = finite_array("the joints' positions", positions, (len(positions), len(names)))
    rows = {}
    for quantity, joints in _JOINTS_OF.items():
        missing = [joint for joint in joints if joint not in names]
        if not missing:
            rows[quantity] = joint_rad[:, [names.index(joint) for joint in joints]]
        elif len(missing) < len(joints):
            raise InputError(f"an arm or a hand needs all 7 joints, and {missing[0]} is missing")
    if not rows:
        raise InputError("the message names no arm and no hand")
    return TargetChunk(rows, times_s=np.array(times_s), start_ns=start_ns)
