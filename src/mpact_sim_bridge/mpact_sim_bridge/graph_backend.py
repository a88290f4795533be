"""The back end that starts a simulation's ROS nodes for itself, and ends them again."""

import logging
import math
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import msgspec

from mpact.ros_backend import RosBackend
from mpact_bringup.graph import Graph
from mpact_bringup.launcher import Launcher, ProcessEnded
from mpact_core import g1
from mpact_core.errors import MpactError
from mpact_node import interface, network
from mpact_node.client import connected
from mpact_node.messages import to_ns, to_time
from mpact_sim_bridge.simulation_client import SimulationClient

if TYPE_CHECKING:
    from mpact_sim_bridge.referee import Outcome

_STREAM_WAIT_S = 2.0


class WindowClosed(MpactError):
    """The user closed MuJoCo's window."""


class GraphBackend(RosBackend):
    """Runs a graph on a ROS domain of its own. In lock step the clock waits while nodes think."""

    client: SimulationClient

    def __init__(self, graph: Graph) -> None:
        """Returns once the robot stands and every node is up."""
        bridge = graph.settings["sim_bridge"]
        self._holds_clock = bridge.lock_step and not bridge.run_until_s
        self._allowed_ns = 0
        self._streamed_ns: int | None = None  # until it is first needed
        with ExitStack() as exits:
            domain, lock = network.claim_domain(network.SIMULATION_DOMAINS)
            exits.enter_context(lock)
            environment = network.ros_environment(domain)
            self.launcher = exits.enter_context(Launcher(graph.processes(), environment))
            client = exits.enter_context(
                connected(domain, SimulationClient, lock_step=self._holds_clock)
            )
            client.check = self._check_processes
            super().__init__(client)
            client.await_stack(graph)
            self._run_until = client.ready(interface.RUN_UNTIL)
            self.domain, self._exits = domain, exits.pop_all()
        logging.getLogger("mpact").info("The stack is up, on ROS domain %d.", domain)

    def outcome(self) -> "Outcome":
        """What the simulator's referee knows now."""
        from mpact_sim_bridge.referee import Outcome  # which loads MuJoCo

        return msgspec.json.decode(self.client.call(interface.OUTCOME).message, type=Outcome)

    def sleep(self, seconds: float) -> None:
        """In lock step, each tick waits until this program's stream has acted on the last."""
        if not (self._holds_clock and self._stream and self._stream.is_open):
            super().sleep(seconds)
            return
        if self._streamed_ns is None:
            self._streamed_ns = 0
            interface.STREAM_TICK.subscribe(self.client, self._on_stream_tick)
        for _ in range(math.ceil(round(seconds / g1.TICK_S, 6))):
            self.client.spin_until(self._is_stream_ready, time.monotonic() + _STREAM_WAIT_S)
            super().sleep(g1.TICK_S)

    def close(self) -> None:
        """End every node."""
        self._exits.close()

    def _on_stream_tick(self, stamp: Any) -> None:
        self._streamed_ns = to_ns(stamp)

    def _is_stream_ready(self) -> bool:
        is_open = self._stream and self._stream.is_open
        # The client may hear of a state later than `sleep` does. Going on then would make the
        # stream miss a tick, and wait in vain for the next.
        return not is_open or (self._streamed_ns or 0) >= self._start_ns()

    def _allow_time(self, stamp_ns: int) -> None:
        if self._holds_clock and stamp_ns > self._allowed_ns:
            self._allowed_ns = stamp_ns
            request = interface.RUN_UNTIL.type.Request(time=to_time(stamp_ns))
            self._run_until.call_async(request)

    def _start_ns(self) -> int:
        return max(self._allowed_ns, self.client.stamp_ns) if self._holds_clock else 0

    def _check_processes(self) -> None:
        try:
            self.launcher.check()
        except ProcessEnded as ended:
            if (ended.name, ended.status) == ("window", 0):
                raise WindowClosed("the window was closed before the run was over") from None
            raise
