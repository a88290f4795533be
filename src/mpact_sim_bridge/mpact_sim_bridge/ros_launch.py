"""The simulated graph as ROS 2 launch actions. Only its launch file imports this."""

from typing import Any

from launch import LaunchContext, LaunchDescription

from mpact_bringup import ros_launch
from mpact_bringup.arguments import MODEL_PARAMETERS
from mpact_node import network
from mpact_sim_bridge.graph import sim_graph

_PARAMETERS = ("scene", "seed", "lock_step", "hands", *MODEL_PARAMETERS)


def sim_description() -> LaunchDescription:
    """The arguments of `sim.launch.py`, and the processes that follow from them."""
    return ros_launch.launch_description(
        _PARAMETERS,
        _start,
        ros_launch.switch("window", "Open MuJoCo's window."),
    )


def _start(context: LaunchContext) -> list[Any]:
    viewers = [name for name in ("window", "page") if ros_launch.is_on(context, name)]
    graph = sim_graph(*ros_launch.given_parameters(context, _PARAMETERS), viewers=viewers)
    domain, lock = network.claim_domain(network.SIMULATION_DOMAINS)
    ros_launch.held_locks.append(lock)
    processes = [*graph.processes(), *ros_launch.task_processes(context, graph)]
    environment = network.ros_environment(domain)
    return ros_launch.process_actions(context, graph, processes, environment)
