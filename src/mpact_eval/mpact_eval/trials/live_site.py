"""The unchanged hardware path against the emulator: real processes, ROS and Unitree's DDS."""

import os
import signal
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from typing_extensions import override

from mpact import Robot
from mpact.ros_backend import RosBackend
from mpact_bringup.graph import Graph, robot_graph
from mpact_bringup.launcher import Launcher
from mpact_core import g1
from mpact_core.channel import Channel
from mpact_core.processes import holder_of, is_claimed
from mpact_eval.trials.site import Site
from mpact_g1_bridge.dds import require_sdk
from mpact_g1_bridge.settings import LOOPBACK
from mpact_node import interface, network
from mpact_node.client import StackClient, connected
from mpact_policy.messages import to_perform_goal
from mpact_policy.skills.choreography import Choreography
from mpact_sim_bridge.emulator.console import Console
from mpact_sim_bridge.graph import emulator_processes
from mpact_sim_bridge.settings import EmulatorSettings

CONTROL_NODES = ("g1_bridge", "tracker")  # all that it takes to arm

_START_S = 120.0
_POLL_S = 0.005
_DDS_DOMAINS_ABOVE = 50  # trials keep clear of the domains that the user's own runs take


class LiveSite(Site):
    """Make one with `live_site`."""

    def __init__(
        self,
        exits: ExitStack,
        control: g1.Control,
        only: Collection[str] | None,
        values: Mapping[str, Any],
    ) -> None:
        require_sdk()
        domain, lock = network.claim_domain(network.SIMULATION_DOMAINS[::-1])
        exits.enter_context(lock)
        os.environ.update(network.ros_environment(domain))
        recordings = exits.enter_context(tempfile.TemporaryDirectory())
        values = {
            # One further on, so that it is never the ROS domain itself.
            "loopback_domain": _DDS_DOMAINS_ABOVE + (domain + 1) % _DDS_DOMAINS_ABOVE,
            "recordings": recordings,
            "calibration": "",  # none is needed, and the user's own is left alone
            **values,
            "interface": LOOPBACK,
            "control": control,
            "gantry": control == "whole-body",
        }
        nodes = robot_graph(values).settings
        self.driver_name: str = nodes["g1_bridge"].driver_name
        self.control = control
        self.graph = Graph({name: nodes[name] for name in nodes if only is None or name in only})
        emulator = EmulatorSettings.parse_own(values)

        self.emulator = exits.enter_context(Launcher(emulator_processes(emulator), {}))
        self.client = exits.enter_context(connected(domain, StackClient, timeout_s=_START_S))
        self.robot = Robot(RosBackend(self.client))
        self.domain = domain
        self._listen_to_nodes()
        self._await(self.emulator, lambda: Channel.connect(emulator.emulator_name), "the emulator")
        self._console = Console(emulator)
        exits.callback(self._console.close)
        exits.callback(self.kill_driver)
        self.nodes = exits.enter_context(Launcher(self.graph.processes(), {}))

    @property
    @override
    def status(self) -> Any:
        return self.client.status

    @override
    def send(self, line: str) -> dict[str, Any]:
        return self._console.send(line)

    def outcome(self) -> dict[str, Any]:
        """All that the emulator's referee knows."""
        return self._console.outcome()

    @override
    def passes(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not (holds := condition()) and time.monotonic() < deadline:
            self.client.spin_until(lambda: False, min(deadline, time.monotonic() + _POLL_S))
        return bool(holds)

    @override
    def perform(self, choreography: Choreography) -> None:
        self.client.start(interface.PERFORM, to_perform_goal(choreography))

    @override
    def arm(self) -> None:
        self.await_nodes()
        super().arm()

    def await_nodes(self) -> None:
        """Until each has been heard."""
        # DDS goes on listing a killed node for a while, so only fresh messages count.
        self._heard.clear()
        wanted = set(self.graph.settings)
        self._await(self.nodes, lambda: wanted <= self._heard, "the nodes")

    def pid(self, name: str) -> int:
        """Of a node, the driver, the watchdog, the emulator or its camera."""
        if name == "driver":
            return holder_of(self.driver_name)
        if name == "watchdog":
            driver = self.pid("driver")
            return int(Path(f"/proc/{driver}/task/{driver}/children").read_text())
        return self.launcher_of(name).running[name].pid

    def stack_pids(self) -> dict[str, int]:
        """The processes that would run on a robot."""
        return {name: self.pid(name) for name in (*self.graph.settings, "driver", "watchdog")}

    def launcher_of(self, name: str) -> Launcher:
        """The launcher that started a process."""
        return self.emulator if name in self.emulator.running else self.nodes

    def kill_driver(self) -> None:
        """Only an emulated robot may be left like this."""
        if is_claimed(self.driver_name):
            with suppress(ProcessLookupError, FileNotFoundError, ValueError):
                os.kill(self.pid("watchdog"), signal.SIGKILL)
            with suppress(ProcessLookupError):
                os.kill(self.pid("driver"), signal.SIGKILL)
            self.expect(lambda: not is_claimed(self.driver_name), "the driver's end", 10)

    def start_over(self, *, only_bridge: bool = False) -> None:
        """A restarted robot, a fresh driver, and fresh nodes."""
        self.kill_driver()
        if only_bridge:
            self.nodes.running["g1_bridge"].kill()
        else:
            self.nodes.stop()
        self.send("reset")
        self.client.catch_up()  # on the old bridge's last status
        self.client.status = type(self.status)()
        if only_bridge:
            self.nodes.restart("g1_bridge")
        else:
            self.nodes.start_all()

    def _await(self, launcher: Launcher, condition: Callable[[], object], what: str) -> None:
        def holds() -> object:
            launcher.check()
            return condition()

        self.client.wait(holds, what)

    def _listen_to_nodes(self) -> None:
        self._heard: set[str] = set()
        self.diagnostics: dict[str, str] = {}

        def on_diagnostics(message: Any) -> None:
            self.diagnostics |= {entry.name: entry.message for entry in message.status}
            self._heard.add("recorder" if message.status[0].name == "recorder" else "telemetry")

        interface.DIAGNOSTICS.subscribe(self.client, on_diagnostics)
        interface.HEARTBEAT.subscribe(self.client, lambda name: self._heard.add(name.data))
        for name, topic in (
            ("g1_bridge", interface.ROBOT_STATE),
            ("tracker", interface.JOINT_COMMAND),
            ("head_camera", interface.CAMERA_INFO),
        ):
            topic.subscribe(self.client, partial(self._hear, name), raw=True)

    def _hear(self, name: str, _: bytes) -> None:
        self._heard.add(name)


@contextmanager
def live_site(
    control: g1.Control, *, only: Collection[str] | None = None, **values: Any
) -> Iterator[LiveSite]:
    """Start the emulator and the nodes, or `only` those named. `values` are their parameters."""
    chosen = os.environ.get("ROS_DOMAIN_ID", "")
    with ExitStack() as exits:
        exits.callback(os.environ.update, ROS_DOMAIN_ID=chosen)
        yield LiveSite(exits, control, only, values)
