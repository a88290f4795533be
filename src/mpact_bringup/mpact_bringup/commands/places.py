"""List the running stack's named places, teach one by standing there, or forget one."""

from argparse import ArgumentParser, Namespace
from typing import Any


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--teach", metavar="NAME", help="name the place where the robot stands")
    change.add_argument("--forget", metavar="NAME")


def run(options: Namespace) -> dict[str, Any]:
    """Report the places as they then are."""
    import mpact

    with mpact.connect() as robot:
        if options.teach is not None:
            robot.teach_place(options.teach)
        if options.forget is not None:
            robot.forget_place(options.forget)
        places = robot.places()
    fields = ("x_m", "y_m", "yaw_deg")
    return {"places": {name: dict(zip(fields, pose, strict=True)) for name, pose in places.items()}}
