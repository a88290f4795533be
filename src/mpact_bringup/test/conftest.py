import os
from contextlib import contextmanager

import pytest

from mpact_bringup import network
from mpact_bringup.graph import sim_graph
from mpact_bringup.launcher import Launcher
from mpact_bringup.simulation_client import SimulationClient
from mpact_node.client import connected


@pytest.fixture(autouse=True)
def own_ros_domain():
    """A stack started in this process sets a ROS domain, which the next test must not inherit."""
    before = os.environ.get("ROS_DOMAIN_ID", "")
    yield
    os.environ["ROS_DOMAIN_ID"] = before


@pytest.fixture(scope="session")
def start_stack():
    """Starts the simulated stack, with its nodes in reverse order, and yields a client of it."""

    @contextmanager
    def start(values, viewers=()):
        graph = sim_graph(values, viewers=viewers)
        pauses = "run_until_s" in values  # then the client has to let the clock run
        domain, lock = network.claim_domain(network.SIMULATION_DOMAINS)
        with lock, pytest.MonkeyPatch.context() as patch:
            for name, value in network.ros_environment(domain).items():
                patch.setenv(name, value)
            with (
                Launcher(graph.processes()[::-1], {}) as launcher,
                connected(lambda: SimulationClient(launcher.check, lock_step=pauses)) as client,
            ):
                client.await_stack(graph)
                client.timeout_s, client.launcher = 60, launcher
                yield client

    return start
