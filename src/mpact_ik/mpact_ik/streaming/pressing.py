"""Keeps an arm from leaning on what it touches so hard that the supervisor would take over."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics
from mpact_core.state import RobotState
from mpact_ik.solver import ArmSolver

_FIRM_NM = np.array([3.0, 3.0, 3.0, 3.0, 1.8, 1.8, 1.8])  # 60% of the fault `arm_contact`
_MOST_CARRIED_N, _GRIP_M = 12.0, 0.12  # a load, and how far ahead of the wrist it hangs
_SLOW_RAD_S, _SLOW_TICKS = 1.0, 3  # in a brisker arm, torque mostly goes into its own motion
_SMOOTHING = 0.4
_LEVER_M = 0.3
_GIVE_M = 0.03  # for each whole _FIRM_NM too much


class Pressing:
    """Feels what one arm presses on, in the torques that neither gravity nor a load explains."""

    def __init__(self, kinematics: Kinematics, solver: ArmSolver, side: g1.Side) -> None:
        self._kinematics, self._solver, self._arm = kinematics, solver, g1.ARM[side]
        self._push_nm: Floats = np.zeros(7)
        self._slow_ticks = 0

    def felt_gap(self, state: RobotState, torso_from_odom: Floats) -> tuple[float, Floats] | None:
        """Once a tick. While the arm presses firmly: its room in metres, and that room's slopes."""
        is_slow = np.abs(state.joint_rad_s[self._arm]).max() < _SLOW_RAD_S
        self._slow_ticks = self._slow_ticks + 1 if is_slow else 0
        if self._slow_ticks < _SLOW_TICKS:
            self._push_nm = np.zeros(7)
            return None
        self._push_nm += _SMOOTHING * (self._outside_nm(state, torso_from_odom) - self._push_nm)
        if (share := float(np.abs(self._push_nm / _FIRM_NM).max())) < 1:
            return None
        return _GIVE_M * (1 - share), -_LEVER_M * self._push_nm / np.linalg.norm(self._push_nm)

    def _outside_nm(self, state: RobotState, torso_from_odom: Floats) -> Floats:
        gravity_nm = self._kinematics.gravity_nm(state.joint_rad, state.pelvis_quat_wxyz)
        excess_nm = (state.joint_nm - gravity_nm)[self._arm]
        wrist, jacobian = self._solver.wrist_and_jacobian(state.joint_rad[self._arm])
        up = torso_from_odom[:, 2]
        levers_m = np.append(up, np.cross(_GRIP_M * wrist.rotation[:, 0], up)) @ jacobian
        carried_n = float(excess_nm @ levers_m) / max(float(levers_m @ levers_m), 1e-3)
        outside_nm: Floats = excess_nm - min(max(carried_n, 0), _MOST_CARRIED_N) * levers_m
        return outside_nm
