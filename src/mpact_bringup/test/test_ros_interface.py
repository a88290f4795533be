"""One lock-step stack, used as other ROS programs use it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from mpact_msgs.action import MoveHand, PerformTask
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import DescribeParameters
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from mpact_core import g1
from mpact_core.hand import HandGoal, HandState
from mpact_node import interface
from mpact_node.messages import to_goal_message


@pytest.fixture(scope="module")
def stack(start_stack):
    with start_stack({"lock_step": True, "seed": 11}) as client:
        yield client


def first(stack, kind, topic, qos=interface.NEWEST):
    heard = []
    subscription = stack.create_subscription(kind, topic, heard.append, qos)
    stack.wait(lambda: heard, topic)
    stack.destroy_subscription(subscription)
    return heard[0]


def left_hand_to(position_m, **options):
    return HandGoal(
        "left", HandState(np.array(position_m), np.eye(3), np.array([np.nan])), **options
    )


def test_a_task_ends_by_itself_and_shows_its_decisions(stack):
    decisions = []
    interface.DECISION.subscribe(stack, decisions.append)
    result = stack.robot.do("Touch the green block.")
    stack.wait(lambda: decisions and decisions[-1].done, "the last decision")
    assert result.success and list(stack.world.touched) == ["green"]
    assert sum(decisions[0].candidate_probabilities) == pytest.approx(1)
    assert first(stack, MarkerArray, "primitive_markers", interface.LATCHED).markers


def test_the_standard_topics_describe_the_robot(stack):
    assert first(stack, JointState, "joint_states").name == list(g1.JOINTS)
    assert first(stack, Imu, "imu").linear_acceleration.z == pytest.approx(9.81, abs=1)
    assert first(stack, Odometry, "odom").pose.pose.position.z == pytest.approx(0.757, abs=0.02)
    assert first(stack, Clock, "/clock").clock.sec < 1e6
    assert first(stack, interface.CAMERA_INFO.type, interface.CAMERA_INFO.name).width == 640
    assert 'filename="file:///' in first(stack, String, "robot_description", interface.LATCHED).data
    links = (
        first(stack, TFMessage, "/tf").transforms
        + first(stack, TFMessage, "/tf_static", interface.LATCHED).transforms
    )
    parents = {link.child_frame_id: link.header.frame_id for link in links}
    assert len(parents) == len(links) and set(parents.values()) - parents.keys() == {g1.ODOM_FRAME}
    assert g1.CAMERA_OPTICAL_FRAME in parents


def test_parameters_are_described(stack):
    describe = interface.Service("ik/describe_parameters", DescribeParameters)
    (descriptor,) = stack.call(describe, names=["hand_speed_m_s"]).descriptors
    assert descriptor.read_only and "wrist" in descriptor.description


def test_a_node_started_by_hand_refuses_an_unknown_parameter(stack):
    command = [sys.executable, "-m", "mpact_policy.node", "--ros-args", "-p", "odometri:=false"]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert finished.returncode == 2 and "unknown parameter 'odometri'" in finished.stderr


def test_every_socket_is_bound_to_loopback(stack):
    rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    address_of = {f"socket:[{row[9]}]": row[1].partition(":")[0] for row in rows}
    for child in stack.launcher.running.values():
        sockets = {str(fd.readlink()) for fd in Path(f"/proc/{child.pid}/fd").iterdir()}
        assert {address_of[name] for name in sockets & address_of.keys()} == {"0100007F"}


def test_no_node_uses_shared_memory_or_type_lookup(stack):
    for child in stack.launcher.running.values():
        threads = {name.read_text()[:7] for name in Path(f"/proc/{child.pid}/task").glob("*/comm")}
        assert "dds.udp" in threads and not threads & {"dds.shm", "dds.tls"}


def test_the_bridge_tells_how_long_each_answer_took(stack):
    assert first(stack, interface.ANSWER_TIME.type, interface.ANSWER_TIME.name).data > 0


def test_the_hand_pose_action_reaches_refuses_and_cancels(stack):
    assert stack.robot.move_hand("left", [0.2, 0.3, 0.2]).position_error_m < 0.015
    assert "out of reach" in stack.robot.move_hand("left", [0.9, 0.3, 0.2]).reason

    progress = []
    slow = to_goal_message(left_hand_to([0.0, 0.0, 0.15], relative=True, duration_s=30))
    handle = stack.start(
        interface.MOVE_HAND, slow, lambda feedback: progress.append(feedback.progress)
    )
    stack.wait(lambda: progress, "feedback")
    handle.cancel_goal_async()
    result = stack.finish(handle)
    assert (result.outcome, result.message) == (
        MoveHand.Result.INTERRUPTED,
        "cancelled",
    ) and progress[-1] < 1


def test_a_task_can_be_cancelled_and_bad_ones_are_refused(stack):
    started = []
    handle = stack.start(
        interface.PERFORM_TASK, PerformTask.Goal(instruction="touch the red block"), started.append
    )
    stack.wait(lambda: started, "feedback")
    handle.cancel_goal_async()
    assert stack.finish(handle).message == "cancelled"
    assert "empty" in stack.finish(stack.start(interface.PERFORM_TASK, PerformTask.Goal())).message
    assert "not understood" in stack.robot.do("sing a song").reason


def test_the_robot_will_not_walk_into_the_table(stack):
    assert "table is too near" in stack.robot.do("walk forward").reason


def test_a_stop_latches_until_it_is_cleared(stack, run_mpact):
    assert "stop" in run_mpact("stop").stdout
    assert "not passing on commands" in stack.robot.move_hand("left", [0.2, 0.3, 0.25]).reason
    assert run_mpact("clear").returncode == 0
    stack.wait(lambda: stack.status.mode == "tracking", "tracking")
    assert run_mpact("gesture", "point", "--side", "left").returncode == 0


def test_malformed_requests_are_refused(stack):
    assert not stack.call(interface.FOLLOW_ARM_PATH).accepted
    assert not stack.call(interface.FOLLOW_PLAN, skills=[1.0] * 5).accepted


def test_it_has_stood_for_a_minute(stack):
    stack.run_until(max(60 * 10**9, stack.stamp_ns + 10**9))
    assert not stack.world.fell and stack.status.mode == "tracking"
