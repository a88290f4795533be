"""Make the running stack wave, shake hands, point, present or rest its arm."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_core import g1


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="wave, handshake, point, present or rest")
    parser.add_argument("--side", choices=g1.SIDES, default="right")


def run(options: Namespace) -> dict[str, Any]:
    from mpact_bringup.gestures import GESTURES, gesture_goals
    from mpact_bringup.running_stack import running_stack
    from mpact_core.errors import require_choice

    require_choice("gesture", options.name, GESTURES)
    with running_stack() as stack:
        errors_m = [
            stack.move_hand(goal).position_error_m
            for goal in gesture_goals(options.name, options.side)
        ]
    return {"poses": len(errors_m), "worst_position_error_m": max(errors_m)}
