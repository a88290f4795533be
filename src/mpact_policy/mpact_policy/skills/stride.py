"""Shorter strides for a jog that sags, and for the first of a sideways jog.

The tracker does not know of a slope. Uphill, and most of all sideways, its feet land early and its
knees give a little more at each stride, until it trips. Setting off sideways at full stride does
the same on a level floor. A share of the stand in the skill lets it recover.
"""

import math

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import RobotState
from mpact_policy.model import TrackerModel

_JOG_M_S = 0.9
_FRAME_HEIGHT = g1.BODY.stop + 2  # the pelvis's, in a decoded frame
_NEVER_SAGGING_M, _SAG_M = 0.63, 0.03  # the sag is under the lowest that the skill is about to go
_STARTING_SHARE, _STARTING_NS = 0.2, 600_000_000
_SAGGING_SHARE, _SAGGING_NS = 0.3, 5_000_000_000  # a slope is likely to go on
_SHORTENING_STEP, _LENGTHENING_STEP = 0.04, 0.004  # of the share, in a tick


class StrideGovernor:
    """Mixes the stand into a skill quickly when there is a risk, and takes it out slowly."""

    def __init__(self, model: TrackerModel, standing_skill: Floats) -> None:
        self._model, self._standing_skill = model, standing_skill
        self.forget()

    def forget(self) -> None:
        """For a robot that has come to a stand."""
        self._share = self._left_m_s = self._wanted_share = 0.0
        self._wanted_until_ns = 0

    def governed(self, skill: Floats, travel_m_s: Floats, state: RobotState) -> Floats:
        """This tick's skill, for a source that goes at this forward and left speed."""
        now_ns, left_m_s = state.stamp_ns, travel_m_s[1]
        is_jog = math.hypot(*travel_m_s) > _JOG_M_S
        if not is_jog or now_ns > self._wanted_until_ns:
            self._wanted_share = 0.0
        if is_jog and self._sags(skill, state):
            self._wanted_share, self._wanted_until_ns = _SAGGING_SHARE, now_ns + _SAGGING_NS
        elif abs(left_m_s) > _JOG_M_S and left_m_s != self._left_m_s and not self._wanted_share:
            self._wanted_share, self._wanted_until_ns = _STARTING_SHARE, now_ns + _STARTING_NS
        self._left_m_s = left_m_s
        change = self._wanted_share - self._share
        self._share += min(max(change, -_LENGTHENING_STEP), _SHORTENING_STEP)
        return skill + self._share * (self._standing_skill - skill) if self._share else skill

    def _sags(self, skill: Floats, state: RobotState) -> bool:
        if (height_m := state.pelvis_position_m[2]) > _NEVER_SAGGING_M:
            return False
        lowest_m = self._model.frames(skill[None])[0, :, _FRAME_HEIGHT].min()
        return bool(height_m < lowest_m - _SAG_M)
