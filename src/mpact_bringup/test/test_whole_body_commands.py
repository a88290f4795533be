"""One stack on a flat floor, commanded from ROS, the shell and a browser."""

import json
import math
import signal
import socket
import threading
import time
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist, TwistStamped, Vector3
from mpact_msgs.msg import (
    ArbiterStatus,
    HandStepDecision,
    Hazards,
    JointCommand,
    PrimitiveDecision,
    Reference,
    Repertoire,
    Scene,
    SimulatedScene,
    SupervisorStatus,
    Targets,
    WorldState,
)
from sensor_msgs.msg import CameraInfo, Image, JointState, Joy
from std_msgs.msg import Float64, Header, String
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory
from websockets.sync.client import connect

import mpact
from mpact_core import g1
from mpact_node import interface
from mpact_node.messages import to_state_message, to_time
from mpact_tools.page.server import PageServer
from mpact_tools.teleop.episodes import EpisodeSeries
from mpact_tools.teleop.session import Teleoperation
from mpact_training.library.generated import Gait

SHOULDER = g1.JOINTS.index("right_shoulder_pitch_joint")
FORWARD = Twist(linear=Vector3(x=0.6))


@pytest.fixture(scope="module")
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return min(probe.getsockname()[1], 65000)


@pytest.fixture(scope="module")
def stack(start_stack, port):
    with start_stack({"scene": "flat", "port": port}, viewers=["page"]) as client:
        client.on_robot_state(lambda state: setattr(client, "state", state))
        interface.REFERENCE.subscribe(
            client, lambda reference: setattr(client, "playing", reference.source)
        )
        client.wait(
            lambda: hasattr(client, "state") and hasattr(client, "playing"), "the first tick"
        )
        yield client


def place_m(stack):
    return tuple(stack.world.qpos[:2])


def await_rest(stack):
    stack.wait(lambda: stack.playing == "", "a stand")
    assert not (stack.world.fell or stack.status.faults)


@pytest.mark.parametrize(
    ("topic", "message"),
    [
        ("cmd_vel", FORWARD),
        ("cmd_vel", TwistStamped(twist=FORWARD)),
        ("joy", Joy(axes=[0.0, 0.8, 0.0, 0.0], buttons=[0, 0, 0, 0, 1])),
    ],
    ids=["twist", "stamped", "joy"],
)
def test_teleop_walks_it_and_silence_stops_it(stack, topic, message):
    start_m, publisher = place_m(stack), stack.create_publisher(type(message), topic, 10)
    timer = stack.every(0.1, lambda: publisher.publish(message))
    stack.wait(lambda: math.dist(place_m(stack), start_m) > 0.5, "a walk")
    stack.destroy_timer(timer)
    stack.destroy_publisher(publisher)
    await_rest(stack)


def test_the_shell_plays_adds_steers_and_asks(stack, run_mpact, tmp_path):
    def mpact(*arguments):
        finished = run_mpact(*arguments, "--json")
        assert finished.returncode == 0, finished.stderr + finished.stdout
        return json.loads(finished.stdout)

    np.savetxt(clip := tmp_path / "turn.csv", Gait((0, 0, 0.6)).qpos(), delimiter=",")
    motion_format = "--fps", 50, "--quaternion", "wxyz"
    assert mpact("skill", clip, *motion_format)["outcome"] == "finished"
    assert mpact("skill", "pivot", "--add", clip, *motion_format)["skill"] in mpact("skill")["own"]
    (dance := tmp_path / "dance.yaml").write_text(
        "seconds: 3\ncues: [{skill: march}, {at: 1, skill: pivot}]"
    )
    assert mpact("skill", dance)["success"]
    assert mpact("do", "Please wave with your left hand!", "--seconds", 1)["skill"] == "wave_left"
    assert "begins a question" in run_mpact("do", "what is love").stdout
    steps = '[{"do": "arm", "side": "both", "action": "close"}, {"do": "stop"}]'
    assert "1/2 close both hands\n2/2 stop" in run_mpact("do", steps).stderr

    assert mpact("steer", "right_arm_up=99")["steering"]["right_arm_up"] < 2
    stack.wait(lambda: stack.state.joint_rad[SHOULDER] < -0.6, "a raised arm")
    assert mpact("steer", "--release")["steering"] is None
    await_rest(stack)


def test_the_page_follows_other_programs_and_stops_a_robot_that_was_frozen(stack, port, browser):
    from playwright.sync_api import expect

    page = browser.new_page(viewport={"width": 390, "height": 664})  # little to draw
    page.goto(f"http://127.0.0.1:{port}")
    headline, latest = page.get_by_role("heading", level=1), page.get_by_label("Latest command")
    expect(headline).to_have_text("Ready")
    expect(page.get_by_alt_text("The head camera's picture")).to_be_visible()
    stack.robot.steer(right_arm_up=0.5)
    expect(page.get_by_role("slider", name="Right arm up")).to_have_value("0.5")
    march = stack.robot.do("march for 600 seconds", wait=False)
    expect(latest).to_contain_text("march for 600 seconds from another program")
    stack.wait(lambda: stack.playing, "the march")

    bridge = stack.launcher.running["sim_bridge"]
    bridge.send_signal(signal.SIGSTOP)
    try:
        expect(headline).to_contain_text("Not live")
        page.keyboard.press("Escape")
        expect(headline).to_contain_text("Stop is not confirmed yet")
    finally:
        bridge.send_signal(signal.SIGCONT)
    expect(headline).to_have_text("Stopped by you")
    assert not stack.robot.wait(march).success and stack.robot.state().faults == ["stop"]
    page.get_by_role("button", name="Resume").click()
    expect(headline).to_have_text("Ready")

    page.get_by_role("button", name="March", exact=True).click()
    stack.wait(lambda: stack.playing == "march", "the march")
    page.close()
    await_rest(stack)


def test_a_teleoperated_arm_is_recorded_and_gives_way_to_another_command(stack, tmp_path):
    connecting = threading.Lock()

    def join_stack():
        with connecting:
            return mpact.connect(stack.robot.backend.domain, timeout_s=60)

    teleop = Teleoperation(EpisodeSeries(tmp_path, "lift"), silence_s=60)
    with closing(PageServer(0, teleop)) as server:
        server.drive_stack(join_stack)
        opening = partial(connect, origin=server.address, proxy=None)
        address = server.address.replace("http", "ws")
        with opening(f"{address}/orders"), opening(f"{address}/teleop") as wishes:

            def repeat(wish, condition):
                def is_met():
                    time.sleep(0.03)
                    wishes.send(json.dumps(wish))
                    return condition(json.loads(wishes.recv(60)))

                stack.wait(is_met, f"the effect of {wish}")

            repeat({}, lambda shown: shown["openings"] and not teleop.clutch.obstacle)
            repeat({"episode": "begin"}, lambda shown: shown["episode"]["is_recording"])
            forward = {"hands": {"right": {"move_m": [0.01, 0, 0.006]}}}
            start_m = stack.robot.hand("right").position_m[0]
            repeat(forward, lambda _: stack.robot.hand("right").position_m[0] > start_m + 0.1)
            repeat(forward | {"episode": "keep"}, lambda shown: shown["episode"]["kept"])
            lowering = stack.robot.do("lower the right arm", wait=False)
            repeat(forward, lambda shown: "took over" in shown["note"] and lowering.is_over)
    assert lowering.success and len([*tmp_path.iterdir()]) == 1


def rubbish(stack):
    """For every subscribed topic: messages of the wrong length, not finite, or out of time."""
    nan, now, long_ago = math.nan, to_time(stack.stamp_ns), to_time(1)
    bent = replace(stack.state, joint_rad=stack.state.joint_rad + 0.5, following=False)
    states = (
        replace(bent, stamp_ns=1),
        replace(bent, stamp_ns=10**18),
        replace(bent, gyro_rad_s=np.full(3, nan)),
        replace(bent, joint_rad=np.full(43, 1e300)),
        replace(bent, pelvis_quat_wxyz=np.full(4, 1e-200)),
    )
    decision = PrimitiveDecision(
        candidate_probabilities=[nan, -1.0], candidate_translations_m=[Vector3(x=nan)] * 2
    )
    commands = [(now, [1.0] * 5), (now, [nan] * 43), (long_ago, [1.0] * 43)]
    held = [0, 0, 0, 0, 1]
    map_link = TransformStamped(header=Header(frame_id="map"), child_frame_id="odom")
    map_link.transform.translation.x = nan
    return {
        "robot_state": list(map(to_state_message, states)),
        "reference": [Reference(frames=np.full(550, value)) for value in (nan, 1e300)],
        "cmd_vel": [
            TwistStamped(header=Header(stamp=long_ago), twist=FORWARD),
            TwistStamped(twist=Twist(linear=Vector3(x=nan))),
        ],
        "stream/targets": [
            Targets(names=["height_m"], values=[nan]),
            Targets(names=["velocity", "tail"], values=[1.0]),
            Targets(names=["velocity"], values=[1.0] * 6, times_s=[1.0, 0.0]),
            Targets(header=Header(stamp=long_ago), names=["velocity"], values=[1.0] * 3),
        ],
        "stream/left_wrist": [PoseStamped(header=Header(frame_id="moon"))],
        "stream/right_wrist": [PoseStamped(header=Header(stamp=long_ago))],
        "stream/left_aperture": [Float64(data=nan)],
        "stream/right_aperture": [Float64(data=50.0)],
        "stream/height": [Float64(data=-math.inf)],
        "stream/velocity": [Twist(linear=Vector3(x=nan))],
        "stream/joints": [
            JointState(name=["left_elbow_joint"], position=[1.0]),
            JointState(name=["left_elbow_joint", "tail"]),
        ],
        "stream/joint_trajectory": [JointTrajectory(), JointTrajectory(joint_names=["tail"])],
        "joy": [
            Joy(),
            Joy(axes=[1.0] * 4, buttons=[0] * 5),
            Joy(axes=[math.inf, nan] * 2, buttons=held),
            Joy(header=Header(stamp=long_ago), axes=[1.0] * 4, buttons=held),
        ],
        "camera/color/image_raw": [Image(width=3), Image(width=9, height=9, encoding="rgb8")],
        "camera/color/camera_info": [CameraInfo(d=[nan])],
        "camera/aligned_depth_to_color/image_raw": [Image(width=3, encoding="16UC1")],
        "scene": [Scene(obstacles_m=[nan] * 3), Scene(obstacles_m=[1.0])],
        "tf_static": [TFMessage(transforms=[TransformStamped(child_frame_id="camera_link")])],
        "tf": [TFMessage(transforms=[map_link])],
        "hazards": [Hazards(obstacles_m=[nan] * 3), Hazards(drops_m=[1.0])],
        "sim/scene": [SimulatedScene(description=text) for text in ("", "[", '{"tables": 1}')],
        "robot_restarted": [long_ago],
        "context/image": [Image(width=3)],
        "client_heartbeat": [String(), String(data="x" * 10_000)],
        "arbiter/status": [ArbiterStatus(ended_owners=["a", ""], playing="x")],
        "heartbeat": [String(), String(data="x" * 10_000)],
        "primitive_decision": [PrimitiveDecision(), decision],
        "hand_step_decision": [HandStepDecision(verb="juggle")],
        "repertoire": [
            Repertoire(skills=[""], controls=["a", "b", "c"], lowest=[1.0, nan], highest=[2.0, 1.0])
        ],
        "supervisor/status": [SupervisorStatus(reading_names=["a", "b"], readings=[nan])],
        "sim/world_state": [
            WorldState(stamp=now, qpos=qpos)
            for qpos in ([1.0], [nan] * len(stack.world.qpos), [1e300] * len(stack.world.qpos))
        ],
        "diagnostics": [DiagnosticArray()],
        "joint_command": [JointCommand(stamp=at, target_rad=rad) for at, rad in commands],
    }


def test_floods_of_rubbish_on_every_topic_move_nothing_and_stop_no_node(stack):
    stack.robot.reset()
    stack.robot.sleep(2)
    await_rest(stack)
    before, topics = stack.state, rubbish(stack)
    subscribed = {
        topic.removeprefix("/")
        for node in stack.launcher.running
        for topic, _ in stack.get_subscriber_names_and_types_by_node(node, "/")
        if "/_action/" not in topic
    }
    assert sorted(subscribed - topics.keys()) == []
    played = set()
    interface.REFERENCE.subscribe(stack, lambda reference: played.add(reference.source))
    publishers = {
        topic: stack.create_publisher(type(messages[0]), topic, interface.LATCHED)
        for topic, messages in topics.items()
    }
    stack.wait(lambda: all(publishers[t].get_subscription_count() for t in subscribed), "them")
    stack.run_until(stack.stamp_ns + 10**9 // 2)
    for topic, messages in topics.items():
        for message in messages * 50:
            publishers[topic].publish(message)
            time.sleep(0.0005)
        stack.destroy_publisher(publishers[topic])
    stack.wait(lambda: "command_invalid" in stack.status.faults, "the fault")
    stack.run_until(stack.state.stamp_ns + 10**9)

    # The rubbish asks for 0.5 rad or more. With noisy sensors, a plain stop moves a joint by 0.05.
    assert played == {""} and np.abs(stack.state.joint_rad - before.joint_rad).max() < 0.12
    assert stack.call(interface.CLEAR_FAULTS).success
    stack.wait(lambda: stack.status.mode == "tracking" and stack.state.following, "tracking")
