"""How much room an arm loses beyond its clearances, as the robot does not do just as planned."""

from collections.abc import Mapping

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import RobotState
from mpact_ik.streaming.gaps import NearPairs

_STRAYING_S = 0.025  # a joint strays by about as far as it moves in this time
_WALKING_RAD = 0.08
# Speed is forgotten slowly, or a hand on a table would rush into the room that it won by slowing.
_CALMING_RAD_S2 = 2.0
# How much nearer to the scene an arm may soon be carried: by the rad/s at which the pelvis turns,
# and by those of the fastest joint of either arm, which swings the waist.
_SWAY_M, _RECOIL_M = ((0.15, 0.5), (0.0, 0.035)), ((1.2, 2.5), (0.0, 0.025))
_STRIDE_M = 0.04  # how much nearer a thigh may swing before an arm can give way
_WATCHED_M, _ARM_LENGTH_M = 0.04, 0.45
# Large strays, such as a dodge of the wrist, come and go. If the room did so too, the arm would
# swing to and fro with them. So they are remembered for a second or two.
_LARGE_RAD, _KEPT_A_TICK = np.array([0.07, 0.07, 0.08, 0.08, 0.1, 0.15, 0.2]), 0.985


class Margins:
    """Call `update` at each tick."""

    def __init__(self) -> None:
        self.watched_m = _WATCHED_M  # a pair with more room than this cannot soon lose it all
        self._to_scene_m = self._to_legs_m = 0.0
        self._strayed_rad: dict[g1.Side, Floats] = {}  # from the plan, by the encoders
        self._speeds_rad_s: dict[g1.Side, float] = {}
        self._likely_rad: dict[g1.Side, float] = {}  # how much further at the plan's speed
        self._extremes_rad: dict[g1.Side, Floats] = {}  # (2, 7): the recent least and greatest

    def update(
        self,
        planned_rad: Mapping[g1.Side, Floats],
        speeds_rad_s: Mapping[g1.Side, float],
        state: RobotState,
        *,
        is_walking: bool,
    ) -> None:
        """Given where each streamed arm should be now, and the top speed in its plan."""
        self._speeds_rad_s = speeds_rad_s = {
            side: max(speed_rad_s, self._speeds_rad_s.get(side, 0) - _CALMING_RAD_S2 * g1.TICK_S)
            for side, speed_rad_s in speeds_rad_s.items()
        }
        walking_rad = _WALKING_RAD if is_walking else 0.0
        self._strayed_rad = {s: state.joint_rad[g1.ARM[s]] - rad for s, rad in planned_rad.items()}
        self._likely_rad = {s: _STRAYING_S * v + walking_rad for s, v in speeds_rad_s.items()}
        self._extremes_rad = {side: self._recent_extremes_rad(side) for side in planned_rad}
        self._to_scene_m = max(
            float(np.interp(np.linalg.norm(state.gyro_rad_s), *_SWAY_M)),
            float(np.interp(max(speeds_rad_s.values()), *_RECOIL_M)),
        )
        self._to_legs_m = _STRIDE_M if is_walking else 0.0
        straying_m = _ARM_LENGTH_M * max(self._likely_rad.values())
        self.watched_m = _WATCHED_M + max(self._to_scene_m, self._to_legs_m) + straying_m

    def lost_m(self, near: NearPairs) -> Floats:
        """For each pair."""
        lost_m: Floats = self._to_scene_m * near.is_scene + self._to_legs_m * near.is_leg
        for side, strayed_rad in self._strayed_rad.items():
            slopes_m_rad = near.slopes_m_rad[side]
            recent_m = (-slopes_m_rad[:, None] * self._extremes_rad[side]).max(axis=(1, 2))
            lost_m += np.maximum(-slopes_m_rad @ strayed_rad, recent_m).clip(0)
            lost_m += self._likely_rad[side] * np.linalg.norm(slopes_m_rad, axis=1)
        return lost_m

    def _recent_extremes_rad(self, side: g1.Side) -> Floats:
        least_rad, greatest_rad = _KEPT_A_TICK * self._extremes_rad.get(side, np.zeros((2, 7)))
        large_rad = self._strayed_rad[side] * (np.abs(self._strayed_rad[side]) > _LARGE_RAD)
        return np.array([np.minimum(least_rad, large_rad), np.maximum(greatest_rad, large_rad)])
