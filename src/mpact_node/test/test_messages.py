import array

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.hand import HandGoal, HandState
from mpact_core.paths import ArmPath
from mpact_core.rotations import matrix_from_rotvec
from mpact_node import messages
from mpact_node.target_messages import from_joint_trajectory_message

RNG = np.random.default_rng(0)


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


def test_a_state_arrives_bit_for_bit(standing_state):
    arrived = messages.from_state_message(sent(messages.to_state_message(standing_state)))
    assert all(
        np.array_equal(vars(arrived)[name], value) for name, value in vars(standing_state).items()
    )


def test_a_goal_keeps_an_asymmetric_rotation():
    hand = HandState(
        np.array([0.1, 0.2, 0.3]), matrix_from_rotvec(np.array([0.3, -0.7, 1.1])), np.array([0.05])
    )
    arrived = messages.from_goal_message(sent(messages.to_goal_message(HandGoal("left", hand))))
    assert arrived.side == "left" and np.allclose(arrived.hand.vector(), hand.vector())


def test_a_paths_joints_may_come_in_any_order():
    path, order = ArmPath("left", RNG.normal(size=(4, 14))), RNG.permutation(14)
    trajectory = messages.to_trajectory(path, 0)
    trajectory.joint_names = [trajectory.joint_names[index] for index in order]
    for point in trajectory.points:
        point.positions = [point.positions[index] for index in order]
    assert np.array_equal(messages.from_trajectory(sent(trajectory)).joint_rad, path.joint_rad)
    trajectory.points[2].positions = [0.0]
    with pytest.raises(InputError, match="point 2 must have 14 positions"):
        messages.from_trajectory(trajectory)


def test_images_of_other_layouts_give_the_same_pixels():
    image = RNG.integers(0, 256, (4, 5, 3), np.uint8)
    assert np.array_equal(
        messages.from_image_message(sent(messages.to_image_message(image, 0))), image
    )
    padded = np.pad(
        np.pad(image[..., ::-1], ((0, 0), (0, 0), (0, 1))).reshape(4, 20), ((0, 0), (0, 4))
    )
    message = Image(
        height=4, width=5, encoding="bgra8", step=24, data=array.array("B", padded.tobytes())
    )
    assert np.array_equal(messages.from_image_message(message), image)
    for field, value, complaint in (
        ("height", 5, "does not match"),
        ("encoding", "16UC1", "use one of rgb8"),
    ):
        setattr(message, field, value)
        with pytest.raises(InputError, match=complaint):
            messages.from_image_message(message)


def test_a_trajectory_starts_from_the_present_and_is_matched_by_name():
    names = list(reversed(g1.JOINTS[g1.ARM["right"]]))
    point = JointTrajectoryPoint(
        positions=[0.1 * n for n in range(7)], time_from_start=Duration(sec=2)
    )
    trajectory = JointTrajectory(joint_names=names, points=[point])
    chunk = from_joint_trajectory_message(trajectory, np.full(43, 0.5))
    assert list(chunk.rows) == ["right_joints_rad"] and chunk.times_s.tolist() == [0, 2]
    expected_rad = np.array([[0.5] * 7, [0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0]])
    assert chunk.rows["right_joints_rad"] == pytest.approx(expected_rad)
