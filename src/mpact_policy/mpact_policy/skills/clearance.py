"""Keeping whole-body motion away from the configured table."""

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.rotations import heading_quat, matrix_from_quat
from mpact_core.state import RobotState
from mpact_core.table import NO_TABLE, Box

TOO_NEAR = "the table is too near; only motion away from it, such as walk_backward, is allowed"

_CLEARANCE_M = 0.7  # an outstretched arm
_BRAKING_S, _RETREAT_M_S = 0.7, 0.1


def is_too_near(table_m: Box, state: RobotState, travel_m_s: Floats) -> bool:
    """Whether a motion with this forward and left speed might meet the table."""
    if table_m == NO_TABLE:
        return False
    here_m = state.pelvis_position_m[:2]
    to_table_m = here_m.clip(table_m[:2], table_m[3:5]) - here_m
    distance_m = float(np.linalg.norm(to_table_m))
    facing = matrix_from_quat(heading_quat(state.pelvis_quat_wxyz))[:2, :2]
    approach_m_s = float(to_table_m @ facing @ travel_m_s) / max(distance_m, 1e-6)
    return approach_m_s > -_RETREAT_M_S and distance_m < _CLEARANCE_M + _BRAKING_S * approach_m_s
