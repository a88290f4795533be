"""Show the steps that a sentence means. It needs no stack, and nothing moves."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help='such as "put the apple in the bowl"')
    arguments.add_parameters(
        parser, "library", "own_skills", "own_tasks", "predictor", "places", file=False
    )


def run(options: Namespace) -> dict[str, Any]:
    import msgspec

    from mpact_core.steps import describe
    from mpact_planner.known_names import known_names
    from mpact_planner.sentences import Declined, parse
    from mpact_planner.settings import PlannerSettings

    known = known_names(PlannerSettings(**arguments.given_parameters(options)))
    try:
        steps = parse(options.text, known).steps
    except Declined as declined:
        return {"understood": False, "reason": str(declined), "steps": []}
    if options.json:
        return {"understood": True, "reason": "", "steps": msgspec.to_builtins(steps)}
    numbered = {str(number): describe(step) for number, step in enumerate(steps, start=1)}
    return {"understood": True, "steps": numbered}
