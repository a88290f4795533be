"""Show the variables with which other ROS programs reach the running stack, on loopback.

Use it as:  eval "$(mpact env)"
"""

import shlex
from argparse import Namespace
from typing import Any


def run(_: Namespace) -> dict[str, Any]:
    from mpact_node import network

    variables = network.ros_environment(network.running_domain())
    return {"export": " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())}
