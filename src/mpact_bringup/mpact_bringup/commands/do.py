"""Give the running stack an instruction. Ctrl-C cancels it."""

from argparse import ArgumentParser, Namespace
from typing import Any


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", help='such as "touch the red block"')


def run(options: Namespace) -> dict[str, Any]:
    from mpact_bringup.running_stack import running_stack
    from mpact_planner.instruction import checked_instruction

    instruction = checked_instruction(options.text)
    with running_stack() as stack:
        result = stack.perform_task(instruction)
    return {"success": result.done, "outcome": result.message, "primitives": result.primitives}
