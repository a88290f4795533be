"""`mpact look` and `mpact calibrate`, on saved frames and on the running graph."""

import json
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from PIL import Image
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

import mpact
from mpact_bringup.graph import robot_graph
from mpact_core import g1
from mpact_core.bodies import RobotSettings
from mpact_core.camera import Intrinsics
from mpact_core.errors import InputError
from mpact_data.camera_frames import read_frame, read_labels
from mpact_node import interface, network
from mpact_node.client import StackClient, connected
from mpact_node.messages import from_xyz, to_floats32, to_image_message, to_state_message
from mpact_node.scene_messages import from_depth_message, to_camera_info, to_depth_message
from mpact_perception.calibration_file import Calibration, calibration_path, write_calibration
from mpact_perception.camera_feed import CameraFeed
from mpact_perception.perception import Perception

ABSENT = "rubber duck"


def test_calibration_finds_the_mount_that_the_simulator_hides():
    with mpact.simulate(scene="random", seed=2) as robot:
        stack = robot.backend.stack
        calibration, file = robot.calibrate()
        true, found = np.array(stack.world.description.camera_mount), calibration.camera_mount
        turn = Rotation.from_euler("xyz", true[3:]).inv() * Rotation.from_euler("xyz", found[3:])
        assert np.degrees(calibration.turned_rad) > 1.5 and file is None
        assert np.degrees(turn.magnitude()) < 0.6 and np.linalg.norm(true[:3] - found[:3]) < 0.004
        assert not stack.referee.outcome().touched_table


def test_a_robot_starts_with_its_own_calibration_and_never_the_emulators(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    mount = (0.06, 0.02, 0.43, 0.01, 0.84, -0.02)

    def mount_of(**values):
        return robot_graph({"interface": "robot0", **values}).settings["context"].camera_mount

    write_calibration(calibration_path(is_real=False), Calibration(mount, 0.0, 0.0, 0.0, 6))
    assert mount_of() != mount == mount_of(interface="lo")
    calibration_path(is_real=False).rename(calibration_path(is_real=True))
    assert mount_of() == mount != mount_of(camera_mount=[0.0] * 6)
    calibration_path(is_real=True).write_text('{"camera_mount": [1]}')
    with pytest.raises(InputError, match=r"robot\.json is damaged"):
        mount_of()


def test_depth_is_read_in_either_encoding():
    message = to_depth_message(np.array([[0.0, 1.234]]), 0)
    assert bytes(message.data) == (1234 << 16).to_bytes(4, "little")
    np.testing.assert_allclose(from_depth_message(message), [[0, 1.234]], rtol=1e-6)
    message.encoding, message.step = "32FC1", 12  # with a pixel of padding
    message.data = to_floats32(np.array([np.nan, 1.234, 9.0])).tobytes()
    np.testing.assert_allclose(from_depth_message(message), [[0, 1.234]], rtol=1e-6)
    message.height = 2
    with pytest.raises(InputError, match="does not match"):
        from_depth_message(message)


def test_every_real_frame_gets_a_scene_or_a_reason(real_data, clip):
    perception = Perception(clip)
    for path in sorted(real_data("data/rgbd").glob("*/*.json")):
        frame = read_frame(path)
        if frame.depth_m is None:
            with pytest.raises(InputError, match="no depth"):
                perception.look(frame)
        else:
            assert perception.look(frame).scene.objects, path


def test_the_command_looks_at_a_running_stack_and_then_at_the_frame_that_it_saved(
    start_stack, run_mpact, tmp_path
):
    with start_stack({"scene": "tabletop", "lock_step": True, "run_until_s": 0}) as stack:
        markers = []
        stack.create_subscription(MarkerArray, "scene_markers", markers.append, interface.LATCHED)
        arguments = ["look", "red block", ABSENT, "--json"]
        live = json.loads(run_mpact(*arguments, "--save", tmp_path / "frame").stdout)["objects"]
        stack.wait(lambda: markers and "objects" in {m.ns for m in markers[-1].markers}, "markers")
    saved = run_mpact(
        *arguments, "--frame", tmp_path / "frame.json", "--picture", tmp_path / "a.png"
    )
    again = json.loads(saved.stdout)["objects"]
    assert [entry["found"] for entry in live + again] == [True, False] * 2
    np.testing.assert_allclose(live[0]["box"], again[0]["box"], atol=6)
    x0, y0, x1, y1 = live[0]["box"]
    red, green, _ = read_frame(tmp_path / "frame").colour[(y0 + y1) // 2, (x0 + x1) // 2]
    assert red > 2 * int(green) and Image.open(tmp_path / "a.png").size == (640, 360)


def test_a_real_frame_on_realsenses_topics_gives_the_named_thing_and_a_grasp(
    real_data, start_stack, clip
):
    path, name = real_data("data/rgbd/uoc/00.json"), "white mug"
    frame, (box,) = read_frame(path), [item.box for item in read_labels(path) if item.name == name]
    # Mount the camera so that the frame's table is 0.8 m high, and the mug before the right hand.
    pose = Perception(clip).look(frame).odom_from_camera
    row, column = (box[1] + box[3]) // 2 + 15, (box[0] + box[2]) // 2
    mug_m = pose[:3, :3] @ frame.intrinsics.rays(480, 640)[row, column] * frame.depth_m[row, column]
    wanted_m, torso_height_m = np.array([0.36, -0.15]), 0.8
    angles = Rotation.from_matrix(pose[:3, :3] @ [[0, -1, 0], [0, 0, -1], [1, 0, 0]]).as_euler(
        "xyz"
    )
    mount = [*(wanted_m - mug_m[:2]), pose[2, 3] + 0.05 - torso_height_m, *angles]
    values = {"scene": "flat", "camera_mount": list(map(float, mount)), "lock_step": True}
    with start_stack(values | {"run_until_s": 0}) as stack:
        publish_as_realsense(stack, frame)
        grasps = []
        interface.GRASP.subscribe(stack, grasps.append)
        stack.wait(lambda: stack.robot.look(name_all=False).frame.colour.shape[0] == 480, "frames")
        (answer,) = stack.robot.look(name).answers
        np.testing.assert_allclose(answer.object.box_px, box, atol=15)
        np.testing.assert_allclose(answer.object.centre_m[:2], wanted_m, atol=0.06)
        result = stack.robot.do(f"pick up the {name}", wait=False)
        stack.wait(lambda: grasps or result.is_over, "a grasp")
        assert grasps, result.reason
        assert np.linalg.norm(from_xyz(grasps[0].pose.position) - answer.object.centre_m) < 0.2


def test_a_frame_taken_while_the_node_is_busy_gets_the_joints_of_its_own_time(standing_state):
    domain, lock = network.claim_domain(network.SIMULATION_DOMAINS)
    with lock, connected(domain, StackClient) as node:
        feed, states = CameraFeed(node, RobotSettings()), interface.ROBOT_STATE.publisher(node)
        colour = to_image_message(np.zeros((4, 4, 3), np.uint8), 10 * g1.TICK_NS)
        messages = {
            interface.IMAGE: colour,
            interface.DEPTH: to_depth_message(np.ones((4, 4)), 10 * g1.TICK_NS),
            interface.CAMERA_INFO: to_camera_info(Intrinsics(4, 4, 2, 2), colour),
        }
        node.wait(states.get_subscription_count, "the feed")
        for tick in range(30):  # and the node serves nothing meanwhile
            joint_rad = np.full(len(g1.JOINTS), tick / 100)
            state = replace(standing_state, stamp_ns=tick * g1.TICK_NS, joint_rad=joint_rad)
            states.publish(to_state_message(state))
        for topic, message in messages.items():
            node.every(0.05, partial(topic.publisher(node, 1).publish, message))
        node.wait(lambda: not feed.what_lacks(0), "the frame")
        assert feed.frame_since(0)[1][0] == 0.1


def test_a_colour_image_waits_for_its_own_depth(standing_state):
    domain, lock = network.claim_domain(network.SIMULATION_DOMAINS)
    with lock, connected(domain, StackClient) as node:
        feed, stamp_ns = CameraFeed(node, RobotSettings()), 10 * g1.TICK_NS
        colour = to_image_message(np.zeros((4, 4, 3), np.uint8), stamp_ns)
        messages = {
            interface.ROBOT_STATE: to_state_message(replace(standing_state, stamp_ns=stamp_ns)),
            interface.IMAGE: colour,
            interface.CAMERA_INFO: to_camera_info(Intrinsics(4, 4, 2, 2), colour),
        }
        for topic, message in messages.items():
            qos = None if topic is interface.ROBOT_STATE else 1
            node.every(0.05, partial(topic.publisher(node, qos).publish, message))
        depths = interface.DEPTH.publisher(node, 1)
        node.wait(depths.get_subscription_count, "the feed")
        depths.publish(to_depth_message(np.ones((4, 4)), stamp_ns - g1.TICK_NS))
        node.spin_until(lambda: False, time.monotonic() + 0.3)
        node.wait(lambda: "no depth with the colour's stamp" in feed.what_lacks(0), "the colour", 5)

        depths.publish(to_depth_message(np.full((4, 4), 2.0), stamp_ns))
        node.wait(lambda: not feed.what_lacks(0), "the frame")
        assert (feed.frame_since(0)[0].depth_m == 2.0).all()


def publish_as_realsense(stack, frame):
    """Under the driver's default names and frames, and by another clock than the robot's."""
    optical = TransformStamped(child_frame_id="camera_color_optical_frame")
    optical.header.frame_id, turn = "camera_link", optical.transform.rotation
    turn.x, turn.y, turn.z, turn.w = -0.5, 0.5, -0.5, 0.5
    stack.create_publisher(TFMessage, "/tf_static", interface.LATCHED).publish(
        TFMessage(transforms=[optical])
    )
    colour, depth = to_image_message(frame.colour, 10**18), to_depth_message(frame.depth_m, 10**18)
    colour.header.frame_id = optical.child_frame_id
    messages = {
        interface.IMAGE: colour,
        interface.DEPTH: depth,
        interface.CAMERA_INFO: to_camera_info(frame.intrinsics, colour),
    }
    for topic, message in messages.items():
        publisher = replace(topic, name=f"camera/{topic.name}").publisher(stack, 1)
        stack.every(0.2, lambda publisher=publisher, message=message: publisher.publish(message))
