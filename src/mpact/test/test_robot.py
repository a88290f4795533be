"""`Robot` behaves the same in one process and over ROS."""

import copy
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped
from mpact_msgs import msg
from std_msgs.msg import Float64
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

import mpact
from mpact_core import g1
from mpact_core.steps import Skill
from mpact_node import interface, network
from mpact_sim_bridge.graph_backend import GraphBackend

EXAMPLES = Path(__file__).parents[3] / "examples"
LEFT_M, RIGHT_M = [0.25, 0.2, 0.2], [0.25, -0.2, 0.2]


@pytest.fixture(scope="module")
def graph():
    with mpact.simulate(scene="flat", ros=True, lock_step=True) as robot:
        yield robot


@pytest.fixture(scope="module")
def in_process():
    with mpact.simulate(scene="flat") as robot:
        yield robot


@pytest.fixture(params=["in_process", "graph"])
def robot(request):
    yield (robot := request.getfixturevalue(request.param))
    assert robot.do([{"do": "stop"}]).success
    state = robot.state()
    assert (state.mode, state.playing, state.steering) == ("tracking", "", {})


def test_both_arms_move_at_once(robot):
    start_s = robot.state().time_s
    left = robot.move_hand("left", LEFT_M, aperture_m=0.05, seconds=2, wait=False)
    right = robot.move_hand("right", RIGHT_M, seconds=2)
    assert robot.wait(left).success and right.success
    assert robot.state().time_s - start_s < 4.3  # one after the other would take longer
    assert robot.hand("left").position_m == pytest.approx(LEFT_M, abs=0.015)
    assert robot.hand("left").aperture_m == pytest.approx([0.05], abs=0.01)
    assert robot.hand("right").position_m == pytest.approx(RIGHT_M, abs=0.015)


def stream_for(robot, seconds, targets):
    for _ in range(round(seconds / 0.04)):
        result = robot.stream(targets)
        robot.sleep(0.04)
    return result


def test_a_stream_moves_both_hands_and_ends_in_silence(robot):
    left = mpact.HandTarget([0.27, 0.15, 0.12], np.eye(3), 0.08)
    right_rad = [-0.3, -0.4, 0.1, 0.4, 0.2, -0.1, 0.3]
    result = stream_for(robot, 1.6, mpact.Targets(left=left, right_joints_rad=right_rad))
    assert robot.state().owners == {"left_arm": "stream", "right_arm": "stream"}
    assert (result.is_over, result.hindrances) == (False, {})
    assert robot.hand("left", commanded=True).position_m == pytest.approx(left.position_m, abs=2e-3)
    robot.sleep(1.2)
    assert robot.wait(result).success and not robot.state().owners
    assert robot.hand("left").position_m == pytest.approx(left.position_m, abs=0.01)
    assert robot.hand("left").aperture_m == pytest.approx([0.08], abs=0.01)
    assert list(robot.state().joint_rad.values())[22:29] == pytest.approx(right_rad, abs=0.08)


def test_a_stream_that_was_stopped_stays_so_until_it_pauses(robot):
    targets = mpact.Targets(left=mpact.HandTarget(LEFT_M), velocity=[0.3, 0, 0])
    result = stream_for(robot, 0.6, targets)
    assert robot.state().playing == "driving"
    stop = robot.do([{"do": "stop"}], wait=False)
    assert stream_for(robot, 0.8, targets) is result
    assert result.reason == "it was told to stop" and "stream" not in robot.state().owners.values()
    robot.wait(stop)
    robot.sleep(0.6)
    again = stream_for(robot, 0.4, mpact.Targets(left=mpact.HandTarget(LEFT_M)))
    assert not again.is_over
    robot.move_hand("left", [0.25, 0.2, 0.15])
    assert robot.wait(again).reason == "move_hand took over the left arm"
    robot.end_stream()


def test_a_sender_of_long_chunks_does_not_undo_a_stop(robot):
    chunk = [mpact.Targets(left=mpact.HandTarget(LEFT_M))] * 2
    stream_for(robot, 0.4, chunk[0])
    result = robot.stream(chunk, period_s=2)
    robot.sleep(0.4)
    robot.do([{"do": "stop"}])
    for _ in range(2):
        assert robot.stream(chunk, period_s=2) is result
        robot.sleep(1)
    assert result.reason == "it was told to stop" and not robot.state().owners
    robot.end_stream()


def test_a_stream_begins_although_its_first_targets_were_refused(graph):
    targets = mpact.Targets(left=mpact.HandTarget(LEFT_M))
    graph.sleep(1)
    refused = graph.stream([targets] * 2, period_s=0.1, start_s=graph.state().time_s + 5)
    graph.backend.client.wait(lambda: refused.is_over, "the refusal")
    assert "ahead" in refused.reason
    assert not stream_for(graph, 0.3, targets).is_over
    graph.end_stream()


def test_targets_that_cross_the_end_of_a_stream_are_not_shown_as_done(graph):
    statuses, client = [], graph.backend.client
    interface.STREAM_STATUS.subscribe(client, statuses.append)
    late_news = interface.STREAM_STATUS.publisher(client)
    near = mpact.Targets(left=mpact.HandTarget(LEFT_M))
    result = graph.stream(near)

    def own_statuses():
        graph.stream(near)
        return [status for status in statuses if status.sender == graph.backend._stream._sender]

    run_until(graph, own_statuses)
    ended = copy.copy(own_statuses()[0])
    ended.is_over = ended.success = True

    far_m = [0.3, 0.25, 0.1]
    assert graph.stream([mpact.Targets(left=mpact.HandTarget(far_m))] * 2, period_s=2) is result
    late_news.publish(ended)
    client.wait(lambda: ended in statuses, "the late news")
    graph.sleep(0.2)
    assert not result.is_over
    assert graph.wait(result).success
    assert graph.hand("left").position_m == pytest.approx(far_m, abs=0.015)


def test_a_listener_can_be_removed(robot):
    states = []
    robot.listen(listener := mpact.Listener(on_state=states.append))
    while not states:
        robot.sleep(0.1)
    robot.stop_listening(listener)
    heard = len(states)
    robot.sleep(0.2)
    assert len(states) == heard


def test_a_refused_command_disturbs_nobody(robot):
    march = robot.play("march", seconds=3, wait=False)
    assert "unknown skill 'moonwalk'" in robot.play("moonwalk").reason
    assert "out of reach" in robot.move_hand("left", [2, 0, 0]).reason
    assert not robot.do("what is love").success
    assert robot.wait(march).success


def test_steering_shows_what_applies_and_a_stop_ends_it(robot):
    applied = robot.steer(right_arm_up=99)
    robot.sleep(1.2)
    state = robot.state()
    assert state.steering == applied and applied["right_arm_up"] < 2
    assert state.owners == {"base": "steering"}
    assert state.joint_rad["right_shoulder_pitch_joint"] < -0.5
    robot.stop()
    robot.sleep(0.1)
    assert (robot.state().faults, robot.state().steering) == (["stop"], {})
    assert "not passing on commands" in robot.play("march").reason
    assert robot.steer(release=True) == {}
    robot.resume()


def test_steps_run_in_order(robot):
    result = robot.do([Skill("march", seconds=0.5), {"do": "skill", "name": "bow", "seconds": 0.5}])
    assert (result.success, result.steps_done, result.skill) == (True, 2, "bow")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda robot: robot.do(" "), "empty"),
        (lambda robot: robot.do([{"do": "fly"}]), "fly"),
        (lambda robot: robot.move_hand("middle", LEFT_M), "unknown side"),
        (lambda robot: robot.move_hand("left", [0, np.nan, 0]), "not finite"),
        (lambda robot: robot.move_hand("left", LEFT_M, np.ones((3, 3))), "not a rotation"),
        (lambda robot: robot.drive(np.inf), "not finite"),
        (lambda robot: robot.move_hand("left", "abc"), "must be numbers"),
        (lambda robot: robot.move_hand("left", LEFT_M, aperture_m=50), "aperture_m must be"),
        (lambda robot: robot.wait(mpact.Result("another's")), "did not start"),
        (lambda robot: robot.listen(print), "not an mpact.Listener"),
        (lambda robot: mpact.simulate(scene="flat", arm_speed=9), "arm_speed must be"),
        (lambda robot: robot.sleep(-1), "seconds must be"),
        (lambda robot: robot.steer(tail=1), "unknown control 'tail'"),
        (lambda robot: mpact.simulate(sceen="flat"), "unknown parameter 'sceen'"),
    ],
)
def test_arguments_that_make_no_sense_raise(in_process, call, message):
    with pytest.raises(mpact.MpactError, match=message):
        call(in_process)


def test_a_closed_robot_takes_no_command():
    with mpact.simulate(scene="flat") as robot:
        assert robot.do([Skill("march", seconds=np.float64(0.2))]).success
    with pytest.raises(mpact.MpactError, match="closed"):
        robot.drive(0.5)
    assert not robot.is_running()


def child(graph, *command):
    environment = os.environ | network.ros_environment(graph.backend.domain)
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def run_until(robot, condition):
    """The clock of a stack in lock step runs only while its owner lets it."""
    for _ in range(3000):
        if condition():
            return
        robot.sleep(0.04)
        robot.backend.client.spin_until(lambda: False, time.monotonic() + 0.02)
    pytest.fail("it never happened")


@pytest.mark.parametrize("how", [signal.SIGHUP, signal.SIGKILL])
def test_motion_ends_when_its_client_is_gone(graph, mpact_command, how):
    with child(graph, *mpact_command, "skill", "march", "--seconds", "600") as client:
        run_until(graph, lambda: graph.state().owners == {"base": "the skill march"})
        client.send_signal(how)
    run_until(graph, lambda: not graph.state().owners)
    assert graph.state().time_s < 500


def test_a_long_chunk_ends_when_its_client_is_gone(graph):
    # It sends again and again, so a whole chunk is left however long the stream took to begin.
    program = """
import time, mpact
robot = mpact.connect()
while True:
    robot.stream([mpact.Targets(left=mpact.HandTarget([.25, .2, .2]))] * 10, period_s=1)
    time.sleep(0.1)
"""
    statuses = []
    interface.STREAM_STATUS.subscribe(graph.backend.client, statuses.append)
    with child(graph, sys.executable, "-c", program) as client:
        run_until(graph, lambda: graph.state().owners == {"left_arm": "stream"})
        client.kill()
    run_until(graph, lambda: statuses[-1].is_over and not graph.state().owners)
    assert statuses[-1].reason == "the program that asked for it has gone"


def test_in_lock_step_a_stream_is_awaited_for_a_tick_that_the_client_has_yet_to_hear_of():
    backend = GraphBackend.__new__(GraphBackend)
    backend._stream, backend.client = SimpleNamespace(is_open=True), SimpleNamespace(stamp_ns=20)
    backend._holds_clock, backend._allowed_ns, backend._streamed_ns = True, 40, 20
    assert not backend._is_stream_ready()
    backend._streamed_ns = 40
    assert backend._is_stream_ready()


def test_a_stream_ends_when_its_client_is_never_heard(graph):
    statuses, client = [], graph.backend.client
    interface.STREAM_STATUS.subscribe(client, statuses.append)
    targets = interface.TARGETS.publisher(client)
    chunk = msg.Targets(sender="dead/0", times_s=[0.0, 10.0], names=["left_position_m"])
    chunk.values = [*LEFT_M, *LEFT_M]

    def has_ended():
        targets.publish(chunk)
        return any(status.sender == "dead/0" and status.is_over for status in statuses)

    run_until(graph, has_ended)
    assert statuses[-1].reason == "the program that asked for it has gone"


def test_standard_messages_stream_too(graph):
    client, pose = graph.backend.client, PoseStamped()
    pose.pose.position.x, pose.pose.position.y, pose.pose.position.z = 0.3, -0.2, 0.1
    arm_rad = {name: 0.05 * number for number, name in enumerate(reversed(g1.JOINTS[15:22]), 1)}
    point = JointTrajectoryPoint(positions=list(arm_rad.values()), time_from_start=Duration(sec=0))
    messages = {
        interface.STREAMED_WRIST["right"].publisher(client): pose,
        interface.STREAMED_APERTURE["right"].publisher(client): Float64(data=0.03),
        interface.STREAMED_TRAJECTORY.publisher(client): JointTrajectory(
            joint_names=list(arm_rad), points=[point]
        ),
    }
    client.wait(lambda: all(sender.get_subscription_count() for sender in messages), "the IK node")

    def has_arrived():
        for publisher, message in messages.items():
            publisher.publish(message)
        hand, joint_rad = graph.hand("right"), graph.state().joint_rad
        return (
            np.allclose(hand.position_m, [0.3, -0.2, 0.1], atol=0.01)
            and np.allclose(hand.aperture_m, 0.03, atol=0.01)
            and all(abs(joint_rad[name] - rad) < 0.08 for name, rad in arm_rad.items())
        )

    run_until(graph, has_arrived)
    run_until(graph, lambda: not graph.state().owners)


def test_a_plain_rclpy_node_commands_it(graph):
    with child(graph, sys.executable, EXAMPLES / "rclpy_node.py", "stop") as node:
        run_until(graph, lambda: node.poll() is not None)
        assert node.stdout.read().startswith("True")


def test_connecting_needs_no_variable_and_leaves_none(graph):
    program = (
        "import os, mpact; before = dict(os.environ); "
        "print(mpact.connect().state().mode, os.environ == before)"
    )
    environment = os.environ | {
        "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp",
        "ROS_DOMAIN_ID": str(graph.backend.domain),
    }
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output == "tracking True\n"


@pytest.mark.parametrize(
    ("example", "expected"),
    [("pick_and_place.py", ["now: put it in the tray", "True "]), ("carry.py", ["walked 2 m"])],
)
def test_the_examples_run(example, expected):
    output = subprocess.check_output([sys.executable, EXAMPLES / example], text=True)
    assert all(f"\n{start}" in output for start in expected), output
