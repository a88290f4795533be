"""Keeps ROS on loopback, and each stack on a ROS domain of its own."""

import os
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import IO

from mpact_core.errors import InputError, SetupError
from mpact_core.processes import claim, is_claimed, runtime_folder, temporary_environment

ROBOT_DOMAIN, EMULATED_DOMAIN = 42, 43
# 1 is Unitree's DDS domain for simulation, whose Cyclone must not meet Fast DDS.
SIMULATION_DOMAINS = (0, *range(2, ROBOT_DOMAIN))

# Jazzy, whose rclpy is 7, knows only the old name. ROS's wheels set no ROS_DISTRO.
_DDS_NAME = "FASTRTPS" if version("rclpy").startswith("7.") else "FASTDDS"
_PROFILE_VARIABLE = f"{_DDS_NAME}_DEFAULT_PROFILES_FILE"
FAST_DDS = {"RMW_IMPLEMENTATION": "rmw_fastrtps_cpp"}
_LOOPBACK = {
    **FAST_DDS,
    # LOCALHOST would still listen on every address; this leaves discovery to the profile.
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
    _PROFILE_VARIABLE: str(Path(__file__).with_name("loopback.xml")),
}
_SHARED_PROFILE = str(Path(__file__).with_name("shared.xml"))


def ros_environment(domain: int, *, shared: bool = False) -> dict[str, str]:
    """`shared` leaves the network, and any Fast DDS profile, as the user's environment has them."""
    own = {_PROFILE_VARIABLE: os.environ.get(_PROFILE_VARIABLE, _SHARED_PROFILE)}
    return {"ROS_DOMAIN_ID": str(domain), **(own if shared else _LOOPBACK)}


def chosen_domain() -> int | None:
    """ROS_DOMAIN_ID, if it is set."""
    text = os.environ.get("ROS_DOMAIN_ID", "")
    if text and not (text.isdecimal() and int(text) <= 232):
        raise InputError(f"ROS_DOMAIN_ID must be from 0 to 232, not {text!r}")
    return int(text) if text else None


def claim_domain(defaults: Iterable[int]) -> tuple[int, IO[str]]:
    """ROS_DOMAIN_ID, or else the first free default; and the lock that keeps it ours.

    On a shared domain, a simulation's commands would reach a real robot's bridge.
    """
    chosen = chosen_domain()
    for domain in defaults if chosen is None else [chosen]:
        if lock := claim(f"ros-domain-{domain}"):
            return domain, lock
    raise SetupError(
        f"an mpact stack already runs on ROS domain {domain}; end it, or set ROS_DOMAIN_ID"
    )


def running_domains() -> list[int]:
    """ROS_DOMAIN_ID if it is set, or else the domain of every stack that runs on this computer."""
    if (chosen := chosen_domain()) is not None:
        return [chosen]
    locks = (path.stem for path in runtime_folder().glob("ros-domain-*.lock"))
    running = sorted(int(name.rpartition("-")[2]) for name in locks if is_claimed(name))
    if not running and any(is_claimed(p.stem) for p in runtime_folder().glob("g1-driver-*.lock")):
        raise SetupError(
            "the stack has ended, but its driver may still hold a robot: support the robot and "
            "hold F1+Down, or command it again after: mpact robot"
        )
    if not running:
        raise SetupError("no stack is running; start one with: mpact sim")
    return running


def joining(domain: int) -> AbstractContextManager[None]:
    """The environment in which to load ROS and make a node that joins a stack on loopback."""
    rclpy = sys.modules.get("rclpy")
    # Fast DDS reads one profile in a process's life, and without ours it would multicast.
    if rclpy and rclpy.ok() and os.environ.get(_PROFILE_VARIABLE) != _LOOPBACK[_PROFILE_VARIABLE]:
        raise SetupError(
            'this program has started ROS without mpact\'s settings; run eval "$(mpact env)" first'
        )
    return temporary_environment(ros_environment(domain))


def running_domain() -> int:
    """The domain of the stack that a command is meant for."""
    running = running_domains()
    if len(running) > 1:
        raise SetupError(
            f"stacks are running on the ROS domains {running}; set ROS_DOMAIN_ID to one"
        )
    return running[0]
