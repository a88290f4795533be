"""Stop the motion of every running stack. Each robot stands until `mpact clear`.

With ROS_DOMAIN_ID set, it stops that stack alone.
"""

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from mpact_bringup.commands.status import status_report


def run(_: Namespace) -> dict[str, Any]:
    import mpact
    from mpact_node import network

    domains = network.running_domains()
    with ExitStack() as exits:
        robots = [exits.enter_context(mpact.connect(domain)) for domain in domains]
        with ThreadPoolExecutor(len(robots)) as threads:  # one that hangs must not delay another
            list(threads.map(mpact.Robot.stop, robots))
        reports = [status_report(robot.state()) for robot in robots]
    if len(reports) == 1:
        return {**reports[0], "stopped_domains": domains}
    stacks = [
        {"domain": domain, **{key: report[key] for key in ("mode", "faults", "next")}}
        for domain, report in zip(domains, reports, strict=True)
    ]
    return {"stacks": stacks, "stopped_domains": domains}
