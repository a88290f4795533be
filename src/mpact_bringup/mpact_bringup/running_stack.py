"""Reaching the stack that is already running, for the commands that talk to it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mpact_bringup import network
from mpact_node.client import StackClient, connected


@contextmanager
def running_stack() -> Iterator[StackClient]:
    os.environ.update(network.ros_environment(network.running_domain()))
    with connected(StackClient) as client:
        yield client


def status_report(client: StackClient) -> dict[str, Any]:
    client.wait(lambda: client.status.mode, "the supervisor's status")
    status = client.status
    readings = zip(status.reading_names, status.readings, strict=True)
    return {
        "mode": status.mode,
        "faults": list(status.faults),
        "conditions": list(status.conditions),
        "next": status.prompt or None,
        **{name: value for name, value in readings if value == value},  # NaN is not JSON
    }
