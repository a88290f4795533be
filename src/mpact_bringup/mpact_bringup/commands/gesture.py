"""Make the running stack wave, shake hands, point, present or rest its arm."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_core import g1


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="wave, handshake, point, present or rest")
    parser.add_argument("--side", choices=g1.SIDES, default="right")


def run(options: Namespace) -> dict[str, Any]:
    import mpact
    from mpact_bringup.gestures import GESTURES, gesture_goals
    from mpact_core.errors import MotionError, require_choice

    require_choice("gesture", options.name, GESTURES)
    errors_m = []
    with mpact.connect() as robot:
        for goal in gesture_goals(options.name, options.side):
            wrist = goal.hand
            result = robot.move_hand(
                goal.side, wrist.position_m, wrist.rotation, seconds=goal.duration_s
            )
            if not result.success:
                raise MotionError(result.reason)
            errors_m.append(result.position_error_m)
    return {"poses": len(errors_m), "worst_position_error_m": max(errors_m)}
