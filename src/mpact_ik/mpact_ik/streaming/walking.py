"""Keeps a streamed walk off the tables that were seen.

The arbiter stops a robot that walks at a hazard, but lets it pass close by one. A sender that mixes
fast side steps and turns would graze a table in that way, or meet a corner that was never in view.
"""

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.errors import MotionError
from mpact_core.floor_pose import FloorPose
from mpact_core.state import RobotState

_NEAREST_M, _CLOSING_S = 0.3, 1.0  # from the pelvis to an edge; and the time to close up to that
_AT_A_TABLE_M_S, _AT_A_TABLE_RAD_S = 0.3, 0.6
_FASTER_PER_M = 3.0  # both limits grow by so many times themselves, for each metre further off
_ARRIVED_M, _HEAD_ON_SHARE = 0.03, 0.7


def velocity_past(edges_m: Floats, velocity: Floats, state: RobotState) -> Floats:
    """Slower near tables' edges and bent away from them; or a MotionError if it leads into one."""
    if not (velocity.any() and len(edges_m)):
        return velocity
    seen_m = FloorPose.of_robot(state).seen(edges_m)
    nearest_m = seen_m[np.linalg.norm(seen_m, axis=1).argmin()]
    distance_m = max(float(np.linalg.norm(nearest_m)), 1e-6)
    spare_m, towards = distance_m - _NEAREST_M, np.append(nearest_m / distance_m, 0)
    speed_m_s = np.hypot(*velocity[:2])
    if spare_m < _ARRIVED_M and velocity @ towards > _HEAD_ON_SHARE * speed_m_s:
        raise MotionError("the table is in the way")
    haste = max(speed_m_s / _AT_A_TABLE_M_S, abs(velocity[2]) / _AT_A_TABLE_RAD_S)
    velocity = velocity * min((1 + _FASTER_PER_M * max(spare_m, 0)) / haste, 1)
    bent: Floats = velocity - max(velocity @ towards - spare_m / _CLOSING_S, 0) * towards
    return bent
