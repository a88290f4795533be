"""Give the running stack an instruction. Ctrl-C cancels it."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", help='such as "touch the red block" or "take a bow"')
    parser.add_argument(
        "--seconds", type=arguments.positive, default=0.0, help="of a whole-body motion"
    )


def run(options: Namespace) -> dict[str, Any]:
    from mpact_bringup.running_stack import running_stack
    from mpact_planner.instruction import checked_instruction

    instruction = checked_instruction(options.text)
    with running_stack() as stack:
        result = stack.perform_task(instruction, seconds=options.seconds)
    return {
        "success": result.done,
        "outcome": result.message,
        "primitives": result.primitives,
        "skill": result.skill or None,
    }
