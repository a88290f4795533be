"""The way to an arm's first target when sliding does not lead there, as from under a table."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MpactError
from mpact_core.hand import HandGoal, HandState
from mpact_core.scene import Scene
from mpact_core.state import RobotState
from mpact_ik.planner import ArmPlanner
from mpact_ik.streaming.arms import ArmPlan
from mpact_ik.timing import ARM

_ARRIVED_M = 0.08
_STUCK_S = 0.3
_PACE = 0.6  # of a planned path's speed, which leaves time to give way


@dataclass
class _Approach:
    nearest_m: float  # that the plan's end has come to the target
    since_s: float
    is_over: bool = False


class Detours:
    """Plans one way round for each arm that a stream takes, if it is stuck before it first arrives.

    Later it never does: whoever presses a hand on a table does not want it to go underneath.
    """

    def __init__(self, planner: ArmPlanner) -> None:
        self._planner = planner
        self._approaches: dict[g1.Side, _Approach] = {}
        self._ways: dict[g1.Side, tuple[float, Floats]] = {}  # a start, and the arm at each tick

    def watch(self, plans: dict[g1.Side, ArmPlan], state: RobotState, scene: Scene) -> None:
        """Take note of one tick's plans."""
        now_s = state.stamp_ns / 1e9
        for side, plan in plans.items():
            if plan.wanted is None:
                continue
            approach = self._approaches.setdefault(side, _Approach(np.inf, now_s))
            if approach.is_over or plan.short_m < _ARRIVED_M:
                approach.is_over = True
            elif plan.short_m < approach.nearest_m - _ARRIVED_M / 8:
                approach.nearest_m, approach.since_s = plan.short_m, now_s
            elif now_s > approach.since_s + _STUCK_S:
                approach.is_over = True
                joint_rad = state.joint_rad.copy()
                for each, its_plan in plans.items():
                    joint_rad[g1.limb_indices(each)] = its_plan.rows_rad[-1]
                wanted = HandState(
                    plan.wanted.translation, plan.wanted.rotation, np.full(1, np.nan)
                )
                with suppress(MpactError):  # there is no way, so it stays as near as it can
                    path = self._planner.plan(HandGoal(side, wanted), state, joint_rad, scene)
                    self._ways[side] = now_s, path.joint_rad[:, ARM]

    def forget(self, side: g1.Side) -> None:
        """For an arm that the stream lets go of."""
        self._approaches.pop(side, None)
        self._ways.pop(side, None)

    def ways_rad(self, times_s: Floats) -> dict[g1.Side, Floats]:
        """Where the joints of each arm that is on a detour should be at some times."""
        ways_rad = {}
        for side, (start_s, rows_rad) in list(self._ways.items()):
            ticks = np.rint((times_s - start_s) * _PACE / g1.TICK_S).astype(int)
            if ticks[0] < len(rows_rad):
                ways_rad[side] = rows_rad.take(ticks, axis=0, mode="clip")
            else:
                del self._ways[side]
        return ways_rad
