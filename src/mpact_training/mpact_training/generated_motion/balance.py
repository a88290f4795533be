"""A path for the body that gravity and the planned footholds can really produce."""

import numpy as np
from scipy import sparse
from scipy.linalg import solve_banded
from scipy.sparse.linalg import spsolve

from mpact_core import g1
from mpact_core.arrays import Flags, Floats

GRAVITY_M_S2 = 9.81
_MASS_CENTRE_BELOW_PELVIS_M = 0.07
_SPRING_S = 0.1  # the time over which a landing is absorbed and a take-off prepared
_FORCE_RISE_S = 0.03
_EXACT = 100.0


def pelvis_height_m(wanted_m: Floats, airborne: Flags) -> Floats:
    """The nearest height with smooth leg forces that falls freely while no foot is down.

    Take-off and landing happen at the wanted height, so a crouch comes before and after.
    """
    frames = len(wanted_m)
    same = sparse.eye_array(frames, format="csr")
    acceleration = (same[2:] - 2 * same[1:-1] + same[:-2]) / g1.TICK_S**2
    jerk = (acceleration[1:] - acceleration[:-1]) / g1.TICK_S
    at_edge = np.convolve(airborne, [1, 1, 1], "same") > 0
    hold = np.where(airborne, 0.0, np.where(at_edge, 10.0, 1.0))
    soft = _SPRING_S**2 * np.where(airborne[1:-1], _EXACT, 1.0)
    rows = sparse.vstack(
        [
            sparse.diags_array(hold),
            sparse.diags_array(soft) @ acceleration,
            _SPRING_S**2 * _FORCE_RISE_S * jerk,
        ]
    )
    goal = np.concatenate(
        [hold * wanted_m, -GRAVITY_M_S2 * soft * airborne[1:-1], np.zeros(frames - 3)]
    )
    height_m: Floats = spsolve((rows.T @ rows).tocsc(), rows.T @ goal)
    return height_m


def mass_centre_xy_m(pressure_xy_m: Floats, height_m: Floats, airborne: Flags) -> Floats:
    """The bounded motion of an inverted pendulum of varying height on the centre of pressure."""
    support_m_s2 = GRAVITY_M_S2 + np.pad(np.diff(height_m, 2), 1) / g1.TICK_S**2
    topple = ~airborne * support_m_s2.clip(0) / (height_m - _MASS_CENTRE_BELOW_PELVIS_M)
    topple *= g1.TICK_S**2
    bands = np.stack([-np.ones_like(topple), 2 + topple, -np.ones_like(topple)])
    bands[1, [0, -1]] -= 1  # at rest at both ends
    xy_m: Floats = solve_banded((1, 1), bands, topple[:, None] * pressure_xy_m)
    return xy_m
