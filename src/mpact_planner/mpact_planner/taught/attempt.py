"""One attempt at a taught task: the hands go from key pose to key pose."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError, UnreachableError
from mpact_core.hand import HandState
from mpact_core.scene import Scene, SeenObject
from mpact_ik.collision import Surroundings
from mpact_ik.limb import BlockedError
from mpact_planner.manipulation.attempts import SLIPPING_NS, Missed
from mpact_planner.manipulation.contact import (
    OPEN_M,
    UP,
    Approach,
    Contact,
    lengths,
    shifted,
    with_aperture,
)
from mpact_planner.manipulation.grasps import fingertips_m
from mpact_planner.manipulation.hand_motion import HandMotion
from mpact_planner.manipulation.hands import Hands
from mpact_planner.manipulation.placements import Held
from mpact_planner.taught.layout import Layout
from mpact_planner.taught.reaching import Leeway, Reach
from mpact_planner.taught.task_file import KeyPose, TaughtTask

_RISES_M = (0.0, 0.003, 0.007, 0.012)  # a demonstration may have pressed on the table
_ROOMS_M = (0.04, 0.025)  # how much wider than a thing the hand opens, where it is tight
_BACKING_OFF_M, _AT_HAND_M = 0.07, 0.1
_LEAST_PUSH_M, _SHORT_M = 0.04, 0.025


class Attempt:
    """Sides are the task's, which a mirrored layout gives to the robot's other hand."""

    def __init__(self, task: TaughtTask, layout: Layout, scene: Scene, hands: Hands) -> None:
        self.layout = layout
        self._task, self._scene, self._hands = task, scene, hands
        self._role_ids = frozenset(thing.seen.id for thing in layout.things)
        self._approaches: dict[tuple[int, g1.Side], Approach] = {}  # by key pose and side
        self._motions: dict[g1.Side, HandMotion] = {}
        self._held: dict[g1.Side, Held] = {}
        self._last: dict[g1.Side, Approach] = {}  # of the hands that are at work

    async def prepare(self, leeway: Leeway) -> None:
        """Find the arms' poses, and bend to them. An UnreachableError comes before an arm moves."""
        first, *others = self._task.sides
        await self._bend_for(first, leeway)
        for side in others:
            try:
                await self._bend_for(side, leeway)
                # It may have bent further than the first hand bargained for.
                hand = await self._hands.motion(self.layout.frame.side_for(first))
                self._find_approaches(first, leeway, hand)
            except UnreachableError:
                await self._hands.straighten()
                raise

    async def run(self) -> None:
        """Go through the key poses, and take empty hands out of the camera's way.

        Raises Missed if a hand does not grip where the demonstrations did, or cannot go on.
        """
        for number, key_pose in enumerate(self._task.key_poses):
            for side in [side for side in self._last if side not in key_pose.hands]:
                await self._leave(side)
            try:
                await self._go_to(number, key_pose)
            except UnreachableError as refusal:
                if self._held:  # letting go here would drop it
                    raise
                await self._give_up()
                raise Missed(str(refusal)) from None
            await self._feel(key_pose)
        if self._held:
            await self._until_still(SLIPPING_NS)
            await self._feel(replace(key_pose, wait_s=0.0))
        for side in list(self._last):
            await self._leave(side)

    def _goals(self, side: g1.Side) -> dict[int, HandState]:
        return {
            number: self.layout.hand_for(key_pose.hands[side], side)
            for number, key_pose in enumerate(self._task.key_poses)
            if side in key_pose.hands
        }

    async def _bend_for(self, side: g1.Side, leeway: Leeway) -> None:
        own_side = self.layout.frame.side_for(side)
        points_m = np.array([fingertips_m(goal, own_side) for goal in self._goals(side).values()])
        if len(self._task.sides) == 1:
            # A pose that only hovers over the work must not forbid leaning. But two hands work
            # before the chest, where they need that room.
            tops_m = [thing.top_m[2] for thing in self.layout.things]
            points_m[:, 2] = points_m[:, 2].clip(max=max(tops_m))
        find_way = partial(self._find_approaches, side, leeway)
        await self._hands.choose([own_side], points_m, self._scene, find_way)

    def _find_approaches(self, side: g1.Side, leeway: Leeway, hand: HandMotion) -> Approach:
        """If it can, the hand spares the task's things that are to stay, by opening less wide."""
        goals = self._goals(side)
        slack_rad = self._task.turn_slack_rad.get(side, 0.0) if leeway.may_turn else 0.0

        def find(
            touched_ids: frozenset[int], widest_m: float, rises_m: Sequence[float]
        ) -> Approach:
            reach = Reach(hand, Surroundings(self._scene, touched_ids), leeway.spare_m)
            narrowed = [with_aperture(g, min(g.aperture_m[0], widest_m)) for g in goals.values()]
            approaches = reach.approaches(narrowed, rises_m, slack_rad)
            self._approaches.update(zip(product(goals, [side]), approaches, strict=True))
            return approaches[-1]

        roles = zip(self._task.roles, self.layout.things, strict=True)
        moving = [(role, thing.seen.id) for role, thing in roles if role.moves]
        moving_ids = frozenset(seen_id for _, seen_id in moving)
        widths_m = [role.likeness.width_m for role, _ in moving]
        is_gripped = any(pose.grips for _, pose in self._task.hand_poses())
        for room_m in (OPEN_M, *(_ROOMS_M if is_gripped and widths_m else ())):
            try:
                return find(moving_ids, max(widths_m, default=0.0) + room_m, _RISES_M[:2])
            except BlockedError:
                continue
            except UnreachableError:  # the arm is at fault, and not the fingers
                break
        return find(self._role_ids, OPEN_M, _RISES_M)

    async def _go_to(self, number: int, key_pose: KeyPose) -> None:
        if not self._motions or len(self._task.sides) > 1:
            await self._until_still()  # each arm has to know where the other is
            self._motions = {}
        holds_with_both = len(self._held) > 1
        for side, pose in key_pose.hands.items():
            if side not in self._motions:
                self._motions[side] = await self._hands.motion(self.layout.frame.side_for(side))
            hand, approach = self._motions[side], self._approaches[number, side]
            if self._is_push(key_pose, side, approach):
                await self._push(hand, self._last[side], approach)
            elif pose.is_stroke or holds_with_both:  # these return at once, so hands move together
                await hand.depart("touch", approach, Surroundings(self._scene, self._role_ids))
            else:
                await self._travel(hand, side, approach)
            self._last[side] = approach

    def _is_push(self, key_pose: KeyPose, side: g1.Side, approach: Approach) -> bool:
        """Whether a key pose ends a long and level stroke, by one hand that holds nothing."""
        pose = key_pose.hands[side]
        if len(key_pose.hands) > 1 or pose.grips or not pose.is_stroke or side not in self._last:
            return False
        way_m = approach.contact.hand.position_m - self._last[side].contact.hand.position_m
        return bool(lengths(way_m[:2]) > max(_LEAST_PUSH_M, 2 * abs(way_m[2])))

    async def _push(self, hand: HandMotion, start: Approach, end: Approach) -> None:
        """Stop short, and aim the rest afresh from how the torso now stands.

        A long stroke sways the torso by a centimetre, and what is pushed too far stays there.
        """
        way_m = end.contact.hand.position_m - start.contact.hand.position_m
        short = shifted(end.contact.hand, -_SHORT_M * way_m / lengths(way_m))
        for approach in (replace(end, contact=replace(end.contact, hand=short)), end):
            await hand.depart("touch", approach, Surroundings(self._scene, self._role_ids))
            await hand.until_still()

    async def _travel(self, hand: HandMotion, side: g1.Side, approach: Approach) -> None:
        """Keep clear of the task's own things too, unless the key pose itself is too near them."""
        surroundings = Surroundings(self._scene)
        if held := self._held.get(side):
            own_ids = frozenset(filter(None, [held.object_id]))
            surroundings = Surroundings(self._scene, own_ids, held.corners_in_wrist_m)
        if not hand.limb_among(surroundings)[0].obstacles.is_clear(approach.contact_rad):
            surroundings = replace(surroundings, exempt_ids=self._role_ids)
        await hand.reach("place" if held else "touch", approach, surroundings, self.layout.table_m)

    async def _feel(self, key_pose: KeyPose) -> None:
        """Wait for the hands, and keep track of what they hold."""
        changes = any(pose.grips != (side in self._held) for side, pose in key_pose.hands.items())
        if changes or key_pose.wait_s:
            await self._until_still(round(key_pose.wait_s * 1e9))
        for hand in self._motions.values():
            await hand.until_slowing()
        carrying = [self._motions[side] for side in self._held if side in self._motions]
        for side, pose in key_pose.hands.items():
            hand = self._motions[side]
            if not pose.grips:
                self._held.pop(side, None)
            elif not hand.felt.is_gripping:
                what = "lost its hold" if side in self._held else "closed on nothing"
                if any(other.felt.is_gripping for other in carrying):  # opening would drop its load
                    raise MotionError(f"the {hand.side} hand {what}, and the other still holds on")
                await self._give_up()
                raise Missed(f"the {hand.side} hand {what}")
            elif side not in self._held:
                self._held[side] = self._gripped(hand)

    def _gripped(self, hand: HandMotion) -> Held:
        tips_m = fingertips_m(hand.in_odom, hand.side)
        things = [seen for seen in self._scene.objects if seen.id in self._role_ids]
        seen = min(things, key=lambda seen: _gap_m(seen, tips_m), default=None)
        if seen is None or _gap_m(seen, tips_m) > _AT_HAND_M:
            return Held.felt(hand.in_odom, hand.side)
        return Held.gripped("object", seen, hand.in_odom, hand.side)

    async def _leave(self, side: g1.Side) -> None:
        """What a hand leaves near its goal is taken to be there now."""
        if side in self._held:
            return
        hand = self._motions[side]
        tips_m = fingertips_m(self._last.pop(side).contact.hand, hand.side)
        arrived = {}
        for role, thing in zip(self._task.roles, self.layout.things, strict=True):
            if role.ending:
                way_m = self.layout.goal_m(role.ending) - thing.top_m
                seen = thing.seen
                there = replace(seen, points_m=seen.points_m + way_m, hollow=None)
                if _gap_m(there, tips_m) < 1.5 * _AT_HAND_M:
                    arrived[seen.id] = there
        self._scene = _with(self._scene, arrived)
        await hand.withdraw(Surroundings(self._scene), self.layout.table_m)
        await hand.until_still()

    async def _give_up(self) -> None:
        """Open the hands, and take them up and away."""
        await self._until_still()
        for side in self._last:  # one hand may have failed before the other's turn came
            self._motions[side] = await self._hands.motion(self.layout.frame.side_for(side))
        for side, approach in self._last.items():
            opened = with_aperture(approach.contact.hand, OPEN_M)
            upward = replace(approach, contact=Contact(opened, _BACKING_OFF_M * UP, np.zeros(3)))
            with suppress(UnreachableError):
                await self._motions[side].back_off(
                    upward, Surroundings(self._scene, self._role_ids)
                )
        await self._until_still()
        for side in self._last:
            await self._motions[side].withdraw(Surroundings(self._scene), self.layout.table_m)
        await self._until_still()

    async def _until_still(self, for_ns: int = 0) -> None:
        for hand in self._motions.values():
            await hand.until_still(for_ns)


def _gap_m(seen: SeenObject, point_m: Floats) -> float:
    return float(lengths(seen.points_m - point_m).min())


def _with(scene: Scene, objects: Mapping[int, SeenObject]) -> Scene:
    return replace(scene, objects=[objects.get(seen.id, seen) for seen in scene.objects])
