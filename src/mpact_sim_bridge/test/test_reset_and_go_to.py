"""One lock-step stack: fresh scenes, depth, and walking as other ROS programs ask for it."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from mpact_msgs.action import GoTo
from tf2_msgs.msg import TFMessage

from mpact_core.errors import InputError, MotionError
from mpact_node import interface


@pytest.fixture(scope="module")
def stack(start_stack):
    with start_stack({"lock_step": True, "run_until_s": 0, "scene": "flat"}) as client:
        yield client


def test_a_reset_ends_commands_clears_faults_and_shows_the_new_scene(stack):
    robot = stack.robot
    walk = robot.play("walk_forward", seconds=5, wait=False)
    robot.sleep(1.5)
    robot.stop()
    before_s = robot.state().time_s
    assert robot.reset(5, {"tables": [{"height_m": 0.7}]}) == 5
    status = robot.state()
    assert status.time_s > before_s and (status.mode, status.faults) == ("tracking", [])
    assert math.hypot(*status.position_m[:2]) < 0.02 and not robot.wait(walk).success
    heights_m = [surface.height_m for surface in robot.look(name_all=False).scene.surfaces]
    assert max(heights_m) == pytest.approx(0.7, abs=0.015)
    with pytest.raises(MotionError, match="an obstacle is in the way"):
        robot.drive(0.5, seconds=1)

    with pytest.raises(InputError, match="unknown scene 'kitchen'"):
        robot.reset(scene="kitchen")
    assert robot.reset(scene="flat") == 6
    assert all(surface.is_floor for surface in robot.look(name_all=False).scene.surfaces)


def test_go_to_follows_a_localiser_s_map_and_can_be_cancelled(stack):
    robot = stack.robot
    robot.reset(0, "flat")
    link = TransformStamped(child_frame_id="odom")  # odom lies at (5, 2), and faces along y
    link.header.frame_id = "map"
    link.transform.translation.x, link.transform.translation.y = 5.0, 2.0
    link.transform.rotation.w = link.transform.rotation.z = math.sqrt(0.5)
    stack.create_publisher(TFMessage, "/tf_static", interface.KEPT).publish(
        TFMessage(transforms=[link])
    )
    stack.wait(lambda: robot.teach_place("start") or robot.places()["start"][0] > 4, "the map")
    assert robot.places()["start"] == pytest.approx((5, 2, 90), abs=0.02, rel=0.02)

    assert robot.go_to((5.0, 2.6, 90)).success
    assert np.asarray(stack.world.qpos[:2]) == pytest.approx([0.6, 0], abs=0.06)
    walk = robot.go_to((5, 0, 0), frame="base_link", wait=False)
    stack.wait(lambda: stack.world.qpos[0] > 0.9, "the walk")
    robot.cancel(walk)
    robot.sleep(2)
    assert walk.reason == "cancelled" and stack.world.qpos[0] < 2

    goal = GoTo.Goal()
    goal.pose.header.frame_id = "camera_link"
    assert "unknown frame" in stack.finish(stack.start(interface.GO_TO, goal)).message
