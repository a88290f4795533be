"""A gantry: a rope that only pulls, and straps that keep the torso upright and in place."""

import numpy as np

from mpact_core import g1
from mpact_core.errors import require_choice
from mpact_core.rotations import rotvec_from_matrix
from mpact_sim_bridge.robot import PHYSICS_STEP_S
from mpact_sim_bridge.world import World

# Where the rope goes taut, from the standing height. "off" is slack, with the straps undone.
ROPE_M = {"hang": 0.15, "lower": -0.01, "off": -0.01}
_WINCH_M_S = 0.15
_STIFFNESS_N_M, _DAMPING_N_S_M = np.array([1500.0, 1500.0, 5000.0]), 250.0
_STIFFNESS_NM_RAD, _DAMPING_NM_S_RAD = 200.0, 8.0


class Gantry:
    """It acts on the torso."""

    def __init__(self, world: World, position: str) -> None:
        self._torso = world.data.body(g1.TORSO_FRAME)
        self._home_m = self._torso.xipos.copy()
        self.position, self._rope_m = position, 0.0

    def move(self, position: str) -> None:
        """Winch to one of ROPE_M."""
        require_choice("gantry position", position, ROPE_M)
        if self.position == "off":  # it is rolled over to wherever the robot is
            self._home_m[:2] = self._torso.xipos[:2]
        self.position = position

    def pull(self) -> None:
        """Call before every physics step."""
        wrench = self._torso.xfrc_applied
        wrench[:] = 0
        if self.position == "off":
            return
        step_m = _WINCH_M_S * PHYSICS_STEP_S
        self._rope_m += float(np.clip(ROPE_M[self.position] - self._rope_m, -step_m, step_m))
        stretch_m = self._home_m + np.array([0, 0, self._rope_m]) - self._torso.xipos
        turn_rad_s, velocity_m_s = np.split(self._torso.cvel, 2)
        wrench[:3] = _STIFFNESS_N_M * stretch_m - _DAMPING_N_S_M * velocity_m_s
        wrench[2] = max(0.0, wrench[2]) * (stretch_m[2] > 0)
        lean_rad = rotvec_from_matrix(self._torso.xmat.reshape(3, 3))
        wrench[3:] = -_STIFFNESS_NM_RAD * lean_rad - _DAMPING_NM_S_RAD * turn_rad_s
