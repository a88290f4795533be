"""Give the running stack an instruction, or a hand recording to perform. Ctrl-C cancels it."""

import math
from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments
from mpact_bringup.task_requests import add_task_arguments, task_goal, task_report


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
    from mpact_bringup.running_stack import running_stack
    from mpact_node import interface

    goal = task_goal(options, options.decoder)
    goal.seconds = options.seconds
    with running_stack() as stack:
        if options.wait:
            stack.timeout_s = math.inf
            stack.wait(lambda: stack.status.mode == "tracking", "the robot to be armed")
            stack.ready(interface.MOVE_HAND)
        result = stack.finish(stack.start(interface.PERFORM_TASK, goal))
    return {"success": result.done, **task_report(result)}
