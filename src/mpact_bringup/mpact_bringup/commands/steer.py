"""Steer the running stack's motion. Amounts stay until they are changed or released.

The controls are left_arm_up, right_arm_up, both_arms_up, arms_out, high_steps, crouch, turn and
speed, and the spectral directions d0 to d63.
"""

from argparse import ArgumentParser, Namespace
from typing import Any


def amount(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    return name, float(number)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("amounts", type=amount, nargs="*", metavar="NAME=AMOUNT")
    parser.add_argument("--release", action="store_true", help="take every other control to zero")


def run(options: Namespace) -> dict[str, Any]:
    from mpact_bringup.running_stack import running_stack
    from mpact_core.errors import MotionError
    from mpact_node.interface import STEER
    from mpact_policy.skills.choreography import skill_name
    from mpact_policy.skills.messages import from_steering, to_steering

    amounts = {skill_name(name): value for name, value in options.amounts}
    with running_stack() as stack:
        reply = stack.call(STEER, steer=to_steering(amounts), release=options.release)
    if not reply.accepted:
        raise MotionError(reply.message)
    return {"steering": from_steering(reply.steer) or None}
