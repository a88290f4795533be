"""The robot's launch file against the emulator, under launch_testing."""

import os
import unittest
from pathlib import Path

import pytest

launch_testing = pytest.importorskip("launch_testing", reason="ROS's wheels lack launch_testing")
pytest.importorskip("unitree_sdk2py", reason="needs Unitree's SDK")

from launch import LaunchDescription  # noqa: E402
from launch.actions import ExecuteProcess, IncludeLaunchDescription  # noqa: E402
from launch.launch_description_sources import PythonLaunchDescriptionSource  # noqa: E402
from launch_testing.actions import ReadyToTest  # noqa: E402

import mpact  # noqa: E402
from mpact_node import network  # noqa: E402
from mpact_sim_bridge.emulator.console import Console  # noqa: E402
from mpact_sim_bridge.graph import emulator_processes  # noqa: E402
from mpact_sim_bridge.settings import EmulatorSettings  # noqa: E402

ROS_DOMAIN = 78
EMULATOR = EmulatorSettings(scene="flat", hands="none", loopback_domain=79)


@pytest.mark.launch_test
def generate_test_description():
    os.environ.update(network.ros_environment(ROS_DOMAIN))
    physics, _ = emulator_processes(EMULATOR)
    path = Path(__file__).parents[1] / "launch/robot.launch.py"
    given = {
        "interface": "lo",
        "hands": "none",
        "camera": "none",
        "loopback_domain": str(EMULATOR.loopback_domain),
    }
    return LaunchDescription(
        [
            ExecuteProcess(name=physics.name, cmd=physics.command),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(path)), launch_arguments=given.items()
            ),
            ReadyToTest(),
        ]
    )


class TestRunning(unittest.TestCase):
    def test_it_waits_for_the_remote_and_then_moves_a_hand(self):
        with mpact.connect(timeout_s=120) as robot:
            client = robot.backend.client
            client.wait(lambda: "F1+Up" in client.status.prompt, "an offer to arm")
            console = Console(EMULATOR)
            assert console.send("status")["commands_accepted"] == 0
            console.operate("press F1+UP")
            client.wait(lambda: client.status.mode == "tracking", "tracking")
            result = robot.move_hand("left", [0.22, 0.25, 0.25])
            assert result.success and result.position_error_m < 0.02


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
