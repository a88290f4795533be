"""The stack on a robot, from start to the moment when the robot is safe again."""

import logging
import signal
import time
from contextlib import closing
from typing import IO

from mpact_bringup.graph import Graph, realsense_process
from mpact_bringup.launcher import Launcher, ProcessEnded
from mpact_core.channel import Channel, Message
from mpact_core.errors import InputError
from mpact_core.processes import is_claimed
from mpact_g1_bridge.settings import (
    ARMED_MODES,
    LEAVE_SIGNAL,
    LOOPBACK,
    REMINDER_S,
    STILL_ARMED,
    G1Settings,
)
from mpact_node import network

_log = logging.getLogger("mpact")
_ANSWER_S = 0.5


def run_robot(graph: Graph, *, realsense: bool, share_ros: bool) -> None:
    """Until Ctrl-C or an error, and then until the driver has let go of the robot."""
    bridge: G1Settings = graph.settings["g1_bridge"]
    processes = graph.processes()
    if realsense:
        processes.append(realsense_process())
    domain, lock = claim_robot_domain(bridge)
    try:
        with (
            lock,
            Launcher(processes, network.ros_environment(domain, shared=share_ros)) as launcher,
        ):
            _log.info("Starting on ROS domain %d.", domain)
            try:
                _watch(launcher, graph)
            except KeyboardInterrupt:  # a second one ends the nodes, and waits for the driver alone
                launcher.running["g1_bridge"].send_signal(LEAVE_SIGNAL)
                _watch(launcher, graph)
    except KeyboardInterrupt:
        pass
    finally:
        _await_driver(bridge)


def claim_robot_domain(bridge: G1Settings) -> tuple[int, IO[str]]:
    """The ROS domain for a stack on this robot, and the lock that keeps others off it."""
    if network.chosen_domain() == bridge.dds_domain:
        raise InputError(
            f"ROS_DOMAIN_ID {bridge.dds_domain} is the robot's own DDS domain; "
            "unset it, or choose another"
        )
    is_real = bridge.interface != LOOPBACK
    return network.claim_domain([network.ROBOT_DOMAIN if is_real else network.EMULATED_DOMAIN])


def _watch(launcher: Launcher, graph: Graph) -> None:
    while True:
        try:
            launcher.check()
        except ProcessEnded as ended:
            if ended.name == "g1_bridge" and ended.status in (0, -LEAVE_SIGNAL):
                return
            if graph.ends_with(ended.name, ended.status):
                raise
            _log.error("%s", ended)
        time.sleep(0.1)


def _await_driver(bridge: G1Settings) -> None:
    """In a container, this command's exit would take the driver with it and drop the robot."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    remind_s = time.monotonic()
    while is_claimed(bridge.driver_name):
        if time.monotonic() >= remind_s:
            status = _ask_driver(bridge)
            if status.get("mode") in ARMED_MODES and status["prompt"]:  # it waits for the operator
                _log.warning("%s %s", STILL_ARMED, status["prompt"])
            remind_s += REMINDER_S
        time.sleep(0.05)


def _ask_driver(bridge: G1Settings) -> Message:
    """The supervisor's status; empty if the driver is starting, or has a new bridge node."""
    if not (driver := Channel.connect(bridge.driver_name)):
        return {}
    with closing(driver):
        deadline = time.monotonic() + _ANSWER_S
        while driver.is_open and time.monotonic() < deadline:
            for message in driver.receive(_ANSWER_S):
                if "status" in message:
                    return dict(message["status"])
    return {}
