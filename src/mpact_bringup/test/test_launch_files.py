"""The simulator's launch file under launch_testing, which only a system ROS has."""

import os
import unittest
from pathlib import Path

import pytest

launch_testing = pytest.importorskip("launch_testing", reason="ROS's wheels lack launch_testing")

from launch import LaunchDescription  # noqa: E402
from launch.actions import IncludeLaunchDescription  # noqa: E402
from launch.launch_description_sources import PythonLaunchDescriptionSource  # noqa: E402
from launch_testing.actions import ReadyToTest  # noqa: E402

import mpact  # noqa: E402
from mpact_bringup import network  # noqa: E402
from mpact_node import interface  # noqa: E402

DOMAIN = 77


@pytest.mark.launch_test
def generate_test_description():
    os.environ.update(network.ros_environment(DOMAIN))
    source = PythonLaunchDescriptionSource(str(Path(__file__).parents[1] / "launch/sim.launch.py"))
    return LaunchDescription(
        [IncludeLaunchDescription(source, launch_arguments=[("seed", "2")]), ReadyToTest()]
    )


class TestRunning(unittest.TestCase):
    def test_the_launched_stack_touches_the_named_block(self):
        with mpact.connect(timeout_s=120) as robot:
            client = robot.backend.client
            worlds = []
            interface.WORLD_STATE.subscribe(client, worlds.append)
            client.ready(interface.ENCODE_CONTEXT)
            client.ready(interface.MOVE_HAND)
            client.wait(lambda: client.status.mode == "tracking", "tracking")
            assert robot.do("touch the red block").success
            assert list(worlds[-1].touched) == ["red"] and not worlds[-1].fell


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
