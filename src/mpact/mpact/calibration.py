"""Showing the camera the robot's own hands, so that it can find its mount."""

from typing import TYPE_CHECKING

import numpy as np

from mpact_core import g1
from mpact_core.errors import MotionError
from mpact_core.rotations import matrix_from_rotvec

if TYPE_CHECKING:
    from mpact.robot import Robot

# The left wrist in torso_link, and its turn: in view, and a hand's length above any table.
_LEFT_POSES = (
    ((0.25, 0.15, 0.16), (0.0, 0.0, 0.0)),
    ((0.31, 0.15, 0.21), (0.6, 0.0, -0.2)),
    ((0.22, 0.12, 0.17), (0.0, 0.0, -0.6)),
)
_OPEN_M = 0.09
_MOVE_S, _SETTLE_S = 1.5, 0.4


def show_hands(robot: "Robot") -> None:
    """Hold each hand in a few places, look at it there, and bring it back."""
    robot.look(name_all=False)  # so that the arms know of the table
    aperture_m = None if robot.backend.robot_settings().hands == "none" else _OPEN_M
    for side in g1.SIDES:
        start, mirror = robot.hand(side), np.array([1, -g1.PINCH_SIGN[side], 1])
        for position_m, turn_rad in _LEFT_POSES:
            rotation = matrix_from_rotvec(np.array(turn_rad) * mirror * mirror[1])
            moved = robot.move_hand(
                side, position_m * mirror, rotation, aperture_m=aperture_m, seconds=_MOVE_S
            )
            if not moved.success:
                raise MotionError(
                    f"the {side} hand could not be shown to the camera: {moved.reason}"
                )
            robot.sleep(_SETTLE_S)
            robot.look(name_all=False)
        back = robot.move_hand(side, start.position_m, start.rotation, seconds=_MOVE_S)
        if not back.success:
            raise MotionError(f"the {side} hand could not go back: {back.reason}")
