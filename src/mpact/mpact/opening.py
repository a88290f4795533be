"""The two ways to get a `Robot`. Neither leaves the program's environment changed."""

from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from mpact.robot import Robot
from mpact_core.errors import SetupError
from mpact_core.processes import temporary_environment
from mpact_node import network


def connect(domain: int | None = None, *, timeout_s: float = 10.0) -> Robot:
    """The stack that `mpact sim`, `mpact robot` or a launch file runs on this computer.

    `domain` is its ROS domain; by default ROS_DOMAIN_ID, or else that of the only running stack.
    `timeout_s` is how long to wait for a node that does not answer.
    """
    domain = network.running_domain() if domain is None else domain
    with network.joining(domain):
        from mpact.ros_backend import RosBackend  # ROS reads its variables as it loads
        from mpact_node.client import StackClient

        return Robot(RosBackend(StackClient.on_domain(domain, timeout_s=timeout_s)))


def simulate(
    *, ros: bool = False, params_file: Path | str | None = None, **parameters: Any
) -> Robot:
    """A new G1 in MuJoCo. `parameters` are the stack's, such as `scene`, `seed` and `hands`.

    It runs in this process, where time passes only while the robot is waited for. With `ros`, it
    is the graph of nodes that `mpact sim` starts.
    """
    installed = entry_points(group="mpact.backends", name="simulation")
    if not installed:
        raise SetupError("there is no simulator here; install the package mpact_sim_bridge")
    with temporary_environment(network.FAST_DDS):  # MuJoCo also sets variables as it loads
        open_backend = installed["simulation"].load()
        return Robot(open_backend(parameters, params_file and Path(params_file), ros=ros))
