"""The supervisor's own hold of the arms and the grip, in either mode.

The supervisor has no camera. Any motion of its own might sweep an arm through a table, or press
what a hand holds into one, so it moves an arm only by giving way.
"""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits
from mpact_core.state import RobotState

# Yielding works like a slipping clutch. It slips at half of what counts as a contact, which is
# still more than the error in the arm's modelled weight.
_SLIP_NM = np.tile([2.5, 2.5, 2.5, 2.5, 1.0, 1.0, 1.0], 2)
_MAX_SLIP_RAD = 1.5 * g1.TICK_S
_HANGING_RAD = np.concatenate(list(g1.HANGING_ARM_RAD.values()))
_AT_REST_WITHIN_RAD = np.tile([0.25, 0.25, 0.4, 0.4, 1.0, 1.0, 1.0], 2)
_GRIPPING_RAD = 0.1  # a finger that stops this far short of its target is pressing on something


class ArmHold:
    """Keeps each arm at the pose that it had when the hold began."""

    def __init__(self, arms_kp_nm_rad: Floats) -> None:
        limits = joint_limits()
        self._lower_rad, self._upper_rad = limits.lower_rad[g1.ARMS], limits.upper_rad[g1.ARMS]
        self._kp_nm_rad = arms_kp_nm_rad
        self._pose_rad: Floats | None = None
        self._found_rad: Floats = _HANGING_RAD

    def stand_by(self) -> None:
        """Another is in control; the next hold begins wherever the arms are then."""
        self._pose_rad = None

    def note_rest(self, state: RobotState) -> None:
        """Remember where Unitree's controller keeps the arms, and would take them back to."""
        self._found_rad = state.joint_rad[g1.ARMS]

    def target_rad(self, state: RobotState, bear_nm: Floats, *, give_way: bool) -> Floats:
        """Targets for g1.ARMS that bear these torques without sagging."""
        arms_rad = state.joint_rad[g1.ARMS].clip(self._lower_rad, self._upper_rad)
        if self._pose_rad is None:
            self._pose_rad = arms_rad
        elif give_way:
            pushed_rad, grip_rad = arms_rad - self._pose_rad, _SLIP_NM / self._kp_nm_rad
            slip_rad = pushed_rad - pushed_rad.clip(-grip_rad, grip_rad)
            self._pose_rad = self._pose_rad + slip_rad.clip(-_MAX_SLIP_RAD, _MAX_SLIP_RAD)
        return self._pose_rad + bear_nm / self._kp_nm_rad

    def is_safe_to_let_go(self, state: RobotState) -> bool:
        """Whether the hands are empty, and both arms hang or are where they were found."""
        squeeze_rad = (state.last_target_rad - state.joint_rad)[g1.FINGERS]
        away_rad = np.abs(state.joint_rad[g1.ARMS] - [_HANGING_RAD, self._found_rad])
        is_near = (away_rad < _AT_REST_WITHIN_RAD).reshape(2, len(g1.SIDES), -1).all(axis=2)
        return bool(is_near.any(axis=0).all() and np.abs(squeeze_rad).max() < _GRIPPING_RAD)
