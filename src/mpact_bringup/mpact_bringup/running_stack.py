"""Reaching the stack that is already running, for the commands that talk to it."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from mpact_node import network
from mpact_node.client import C, StackClient, connected
from mpact_tools.diagnostics import explain, findings_of, readings_of


def running_stack() -> AbstractContextManager[StackClient]:
    return client_of_running_stack(StackClient)


def client_of_running_stack(make_client: Callable[[], C]) -> AbstractContextManager[C]:
    os.environ.update(network.ros_environment(network.running_domain()))
    return connected(make_client)


def status_report(client: StackClient) -> dict[str, Any]:
    client.wait(lambda: client.status.mode, "the supervisor's status")
    status = client.status
    readings = readings_of(status).items()
    details = {name: explain(found) for name, found in findings_of(status).items()}
    return {
        "mode": status.mode,
        "faults": list(status.faults),
        "conditions": list(status.conditions),
        "details": details or None,
        "next": status.prompt or None,
        **{name: value for name, value in readings if value == value},  # NaN is not JSON
    }
