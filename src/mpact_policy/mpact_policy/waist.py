"""Leaning back from the hips while the waist cannot hold the trunk up.

The waist's pitch has only 35 Nm. With both arms ahead and a load in a hand, a push can tip the
trunk to its stop, where its weight is too much to lift again. The hips are far stronger: once they
have brought the trunk upright, the waist recovers.
"""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bend import bent
from mpact_core.state import RobotState
from mpact_policy.model import TrackerModel
from mpact_policy.observation import WINDOW_FRAMES, open_loop_frames

_WAIST_PITCH = g1.JOINTS.index("waist_pitch_joint")
_STRAINED_NM, _STRAINED_TICKS = 31.0, 10  # a stride's peaks are shorter
_MOST_LEAN_RAD, _LEANING_RAD_S, _RETURNING_RAD_S = 0.3, 0.8, 0.3


class WaistRelief:
    """Watches the waist's torque, and adds the lean to a skill."""

    def __init__(self, model: TrackerModel) -> None:
        self._skill_per_rad = _skill_of_leaning_back(model) / _MOST_LEAN_RAD
        self._strained_ticks, self._lean_rad = 0, 0.0

    def observe(self, state: RobotState) -> None:
        """Call every tick."""
        is_strained = state.joint_nm[_WAIST_PITCH] < -_STRAINED_NM
        self._strained_ticks = self._strained_ticks + 1 if is_strained else 0
        rate_rad_s = _LEANING_RAD_S if self._strained_ticks > _STRAINED_TICKS else -_RETURNING_RAD_S
        self._lean_rad = min(max(self._lean_rad + rate_rad_s * g1.TICK_S, 0.0), _MOST_LEAN_RAD)

    def applied_to(self, skill: Floats) -> Floats:
        """The skill with as much lean as the waist now needs, which as a rule is none."""
        return skill + self._lean_rad * self._skill_per_rad if self._lean_rad else skill


def _skill_of_leaning_back(model: TrackerModel) -> Floats:
    stand = np.zeros(7 + len(g1.JOINTS))
    stand[2:4], stand[7:][g1.BODY] = (model.standing_height_m, 1), model.default_pose_rad
    upright, leaning = (
        model.skill(open_loop_frames(np.tile(pose[: 7 + g1.BODY.stop], (WINDOW_FRAMES + 1, 1))))
        for pose in bent(stand, np.array([[0, 0, 0], [0, 0, -_MOST_LEAN_RAD]]))
    )
    change: Floats = leaning - upright
    return change
