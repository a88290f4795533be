"""Give the running stack an instruction, or a hand recording to perform. Ctrl-C cancels it."""

import math
from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments
from mpact_bringup.task_requests import add_task_arguments, task_report, task_request


def add_arguments(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument(
        "task", nargs="?", metavar="TEXT", help='such as "pick up the red block" or "take a bow"'
    )
    add_task_arguments(parser, what)
    parser.add_argument(
        "--seconds", type=arguments.positive, default=0.0, help="of a whole-body motion"
    )
    parser.add_argument("--wait", action="store_true", help="until the stack is up and armed")
    arguments.add_planner_bundles(parser, "decoder")


def run(options: Namespace) -> dict[str, Any]:
    import mpact

    request = task_request(options, options.decoder)
    assert request is not None, "argparse demands one of the three"
    with mpact.connect(timeout_s=math.inf if options.wait else 10.0) as robot:
        while options.wait and robot.state().mode != "tracking":
            robot.sleep(0.1)
        result = robot.do(request, seconds=options.seconds)
    return {"success": result.success, **task_report(result)}
