"""Give the running stack a sentence, steps as JSON, or a hand recording to perform.

Each step is shown as it begins, and the first that fails ends the task. Ctrl-C cancels it.
"""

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
    from mpact_core.results import TaskResult
    from mpact_core.steps import describe

    request = task_request(options, options.decoder)
    assert request is not None, "argparse demands one of the three"
    with mpact.connect(timeout_s=math.inf if options.wait else 10.0) as robot:
        while options.wait and robot.state().mode != "tracking":
            robot.sleep(0.1)
        result = robot.do(request, seconds=options.seconds, wait=False)
        shown = 0

        def show_new_steps(result: TaskResult) -> None:
            nonlocal shown
            for step in result.steps[shown : result.steps_done + 1]:
                shown += 1
                print(f"{shown}/{len(result.steps)} {describe(step)}", flush=True)

        robot.wait(result, show_new_steps)
        state = robot.state()
    return {
        "success": result.success,
        **task_report(result),
        "position_m": [round(metres, 2) for metres in state.position_m[:2]],
        "heading_deg": round(math.degrees(state.heading_rad)),
    }
