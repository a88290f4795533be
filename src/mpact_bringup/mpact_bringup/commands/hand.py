"""Move a wrist of the running stack to a pose."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments
from mpact_core import g1


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("side", choices=g1.SIDES)
    parser.add_argument("position", type=float, nargs=3, metavar="METRES", help="x, y and z")
    parser.add_argument(
        "--rpy",
        type=float,
        nargs=3,
        default=[0, 0, 0],
        metavar="DEGREES",
        help="zero points the fingers forward",
    )
    parser.add_argument("--frame", default=g1.TORSO_FRAME, help="default: %(default)s")
    parser.add_argument("--aperture", type=float, metavar="METRES")
    parser.add_argument("--relative", action="store_true", help="from where the hand was last sent")
    parser.add_argument(
        "--seconds", type=arguments.positive, default=1.0, help="at least this long"
    )


def run(options: Namespace) -> dict[str, Any]:
    import numpy as np
    import pinocchio as pin

    import mpact
    from mpact_core.errors import MotionError

    with mpact.connect() as robot:
        result = robot.move_hand(
            options.side,
            options.position,
            pin.rpy.rpyToMatrix(np.radians(options.rpy)),
            aperture_m=options.aperture,
            frame=options.frame,
            relative=options.relative,
            seconds=options.seconds,
        )
    if not result.success:
        raise MotionError(result.reason)
    return {"position_error_m": result.position_error_m, "angle_error_rad": result.angle_error_rad}
