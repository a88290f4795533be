"""Choosing the hand for a job, and how far to crouch and lean for it."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bend import UPRIGHT, Bend, bent_state
from mpact_core.errors import UnreachableError
from mpact_core.paths import MAX_PATH_S
from mpact_core.scene import Scene
from mpact_core.state import RobotState
from mpact_ik.collision import Surroundings, is_body_clear
from mpact_planner.manipulation.contact import Approach, lengths
from mpact_planner.manipulation.hand_motion import HandMotion, HandTools
from mpact_planner.manipulation.senses import StepSenses
from mpact_policy.link import BodyLink

# Least first. Leaning from the hips takes the knees back from a low table's edge.
BENDS = (
    UPRIGHT,
    *(Bend(knee_rad, 0.25) for knee_rad in (0.0, 0.3, 0.55, 0.8)),
    *(
        Bend(knee_rad, 0.25, hip_rad)
        for knee_rad, hip_rad in ((0.55, 0.3), (0.55, 0.5), (0.8, 0.4), (1.05, 0.35))
    ),
)

_WRIST_BEHIND_M, _WRIST_ABOVE_M = 0.09, 0.14  # where the wrist bends, from what it grips
_EASY_STRETCH_M, _FULL_STRETCH_M = 0.325, 0.36
_NEARLY_BENT_NS = 100_000_000  # before a bend ends, under 3% of it is left
_LADEN_PACE = 0.5
_SHOULDER_OVER_THE_JOB_M = 0.2
_OVER_THE_TABLE_M = 0.08  # a raised hand stays so high while the body bends
_RAISED_M = 0.24  # a hand that is any further out from under its shoulder is not hanging


class Hands:
    """Both hands, and the stance that they work from, during one step."""

    def __init__(
        self, link: BodyLink, senses: StepSenses, tools: HandTools, bends: Sequence[Bend]
    ) -> None:
        self.link, self.senses = link, senses
        self._tools, self._bends, self._bend = tools, bends, UPRIGHT

    async def choose(
        self,
        sides: Sequence[g1.Side],
        points_m: Floats,
        scene: Scene,
        find_way: Callable[[HandMotion], Approach],
    ) -> tuple[HandMotion, Approach]:
        """The nearer of the hands that has a way to work at some points, and that way.

        The robot bends if that makes the job possible or easy. An UnreachableError comes before any
        motion, and has the nearer hand's reason.
        """
        reference_rad, refusals = await self._reference_rad(), []
        for side in sorted(sides, key=lambda side: self.stretch_m(side, points_m[:1], self._bend)):
            for bend in self._bends_for(side, points_m, scene):
                state = self._state_at(bend)
                bent_rad = reference_rad + state.joint_rad - self.link.state.joint_rad
                imagined = HandMotion(side, self.link, self.senses, bent_rad, self._tools, state)
                try:
                    approach = find_way(imagined)
                except UnreachableError as refusal:
                    refusals.append(refusal)
                    continue
                await self._bend_to(bend, scene, float(points_m[:, 2].max()))
                return await self.motion(side), approach
        raise refusals[0]

    async def motion(self, side: g1.Side) -> HandMotion:
        """One hand, from where it will come to rest."""
        return HandMotion(side, self.link, self.senses, await self._reference_rad(), self._tools)

    @property
    def is_crouched(self) -> bool:
        """Whether the knees are bent for this step."""
        return self._bend.knee_rad > 0

    async def straighten(self) -> None:
        """Stand upright, if this robot can bend; gently, if a quick rise could fling something."""
        if len(self._bends) > 1:
            felt = (self._tools.arms.kinematics.felt_hand(self.link.state, s) for s in g1.SIDES)
            is_laden = self.is_crouched and any(hand.is_gripping for hand in felt)
            await self._follow(UPRIGHT, most_pace=_LADEN_PACE if is_laden else 1.0)

    def may_reach(self, side: g1.Side, points_m: Floats) -> bool:
        """Whether the points are near enough to one hand's shoulder, at some bend."""
        return any(self.stretch_m(side, points_m, bend) < _FULL_STRETCH_M for bend in self._bends)

    def stretch_m(self, side: g1.Side, points_m: Floats, bend: Bend) -> float:
        """About how far an arm has to stretch to grip at the furthest of some points from above."""
        ways_m = points_m - self._shoulder_m(side, bend)
        level_m, up_m = lengths(ways_m[:, :2]) - _WRIST_BEHIND_M, ways_m[:, 2] + _WRIST_ABOVE_M
        return float(np.hypot(level_m, up_m).max())

    def _bends_for(self, side: g1.Side, points_m: Floats, scene: Scene) -> list[Bend]:
        """The least bend that makes the job easy, or else the best; then those next to it."""
        lowest_m = points_m[:, 2].max() + _SHOULDER_OVER_THE_JOB_M
        bends = [
            bend
            for bend in self._bends[self._bends.index(self._bend) :]
            if bend == self._bend or self._shoulder_m(side, bend)[2] > lowest_m
        ]
        stretches_m = [max(self.stretch_m(side, points_m, bend), _EASY_STRETCH_M) for bend in bends]
        best, kinematics = int(np.argmin(stretches_m)), self._tools.arms.kinematics
        nearby = [*bends[best : best + 2], *bends[:best][::-1]]
        clear = (
            bend
            for bend in nearby
            if bend == self._bend or is_body_clear(kinematics, self._state_at(bend), scene)
        )
        return list(islice(clear, 3))

    async def _bend_to(self, bend: Bend, scene: Scene, table_m: float) -> None:
        if bend == self._bend:
            return
        for side in g1.SIDES:
            now, then = (self._in_odom(f"{side}_index_tip", one) for one in (self._bend, bend))
            sinks_m, is_ahead = (
                now[2] - then[2],
                lengths((now - self._shoulder_m(side, self._bend))[:2]) > _RAISED_M,
            )
            if is_ahead and then[2] < table_m + _OVER_THE_TABLE_M:
                hand = await self.motion(side)
                await hand.withdraw(Surroundings(scene), table_m + sinks_m)
                await hand.until_still()
        await self._follow(bend, early_ns=_NEARLY_BENT_NS)

    async def _follow(self, bend: Bend, early_ns: int = 0, most_pace: float = 1.0) -> None:
        pace = min(self._tools.arms.settings.arm_speed, most_pace)
        self._bend, end_ns = bend, await self.link.bend(bend, pace)
        await self.link.wait_until(end_ns - early_ns)

    async def _reference_rad(self) -> Floats:
        return await self.link.reference_rad(self.link.state.stamp_ns + int(MAX_PATH_S * 1e9))

    def _state_at(self, bend: Bend) -> RobotState:
        """The robot's state as it would be at another bend."""
        return bent_state(self.link.state, bend.angles_rad - self._bend.angles_rad)

    def _shoulder_m(self, side: g1.Side, bend: Bend) -> Floats:
        return self._in_odom(f"{side}_shoulder_roll_link", bend)

    def _in_odom(self, frame: str, bend: Bend) -> Floats:
        kinematics = self._tools.arms.kinematics
        torso_from_odom = kinematics.torso_from_odom(self._state_at(bend))
        position_m: Floats = torso_from_odom.actInv(kinematics.torso_from(frame).translation)
        return position_m
