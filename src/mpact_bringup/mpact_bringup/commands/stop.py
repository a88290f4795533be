"""Stop the running stack's motion. The robot stands until `mpact clear`."""

from argparse import Namespace
from typing import Any


def run(_: Namespace) -> dict[str, Any]:
    from mpact_bringup.running_stack import running_stack, status_report
    from mpact_node.interface import STOP

    with running_stack() as stack:
        stack.call(STOP)
        stack.wait(lambda: "stop" in stack.status.faults, "the supervisor to stop")
        return status_report(stack)
