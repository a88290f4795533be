"""The stack on a robot, from start to the moment when the robot is safe again."""

import logging
import signal
import time
from contextlib import ExitStack

from mpact_bringup.graph import Graph, realsense_process
from mpact_bringup.launcher import Launcher, ProcessEnded
from mpact_core.errors import InputError
from mpact_core.processes import USER_ERROR_STATUS, is_claimed
from mpact_g1_bridge.settings import ENDING, LOOPBACK, G1Settings
from mpact_node import network

_log = logging.getLogger("mpact")


def run_robot(graph: Graph, *, realsense: bool, share_ros: bool) -> None:
    bridge: G1Settings = graph.settings["g1_bridge"]
    domain, lock = claim_robot_domain(bridge)
    processes = graph.processes()
    if realsense:
        processes.append(realsense_process())
    try:
        with (
            lock,
            Launcher(processes, network.ros_environment(domain, shared=share_ros)) as launcher,
        ):
            _log.info("Starting on ROS domain %d.", domain)
            _watch(launcher)
    except KeyboardInterrupt:
        pass
    finally:
        _await_driver(bridge)


def claim_robot_domain(bridge: G1Settings) -> tuple[int, ExitStack]:
    """The ROS domain for a stack on this robot, and the locks that keep others off it."""
    if network.chosen_domain() == bridge.dds_domain:
        raise InputError(
            f"ROS_DOMAIN_ID {bridge.dds_domain} is the robot's own DDS domain; "
            "unset it, or choose another"
        )
    is_real, locks = bridge.interface != LOOPBACK, ExitStack()
    domain, lock = network.claim_domain(
        [network.ROBOT_DOMAIN if is_real else network.EMULATED_DOMAIN]
    )
    locks.enter_context(lock)
    if is_real:
        locks.enter_context(network.claim_camera(domain))
    return domain, locks


def _watch(launcher: Launcher) -> None:
    """A node that dies is reported, and not started again; the supervisor has dealt with it."""
    while True:
        try:
            launcher.check()
        except ProcessEnded as ended:
            if (ended.name, ended.status) == ("g1_bridge", 0):
                return
            if ended.name == "g1_bridge" or ended.status == USER_ERROR_STATUS:
                raise
            _log.error("%s", ended)
        time.sleep(0.1)


def _await_driver(bridge: G1Settings) -> None:
    """In a container, this command's exit would take the driver with it and drop the robot."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    remind_s = time.monotonic() + 10.0
    while is_claimed(bridge.driver_name):
        if time.monotonic() > remind_s:
            _log.warning(ENDING[bridge.control])
            remind_s += 10.0
        time.sleep(0.1)
