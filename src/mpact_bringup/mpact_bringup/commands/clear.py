"""Clear the running supervisor's faults, as far as their causes are gone."""

from argparse import Namespace
from typing import Any


def run(_: Namespace) -> dict[str, Any]:
    from mpact_bringup.running_stack import running_stack
    from mpact_node.interface import CLEAR_FAULTS

    with running_stack() as stack:
        reply = stack.call(CLEAR_FAULTS)
    return {"success": reply.success, "outcome": reply.message or "cleared"}
