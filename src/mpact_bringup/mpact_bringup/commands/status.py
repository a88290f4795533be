"""Show the running supervisor's mode and faults, and what to do next."""

from argparse import Namespace
from typing import Any


def run(_: Namespace) -> dict[str, Any]:
    from mpact_bringup.running_stack import running_stack, status_report

    with running_stack() as stack:
        return status_report(stack)
