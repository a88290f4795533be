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
    import mpact
    from mpact_core.errors import InputError

    amounts = dict(options.amounts)
    if "release" in amounts:
        raise InputError("release is not a control; use --release")
    with mpact.connect() as robot:
        return {"steering": robot.steer(release=options.release, **amounts) or None}
