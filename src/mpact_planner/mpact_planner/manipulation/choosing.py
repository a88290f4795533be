"""Which hand does a touch, a pick or a place, and by which approach."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.scene import Scene, SeenObject
from mpact_planner.manipulation import attempts
from mpact_planner.manipulation.attempts import Target
from mpact_planner.manipulation.contact import Approach
from mpact_planner.manipulation.hand_motion import HandMotion
from mpact_planner.manipulation.hands import Hands
from mpact_planner.manipulation.placements import Destination, Held


@dataclass(frozen=True)
class Carrying:
    """A hand that has just lifted something, and may still be rising."""

    hands: Hands
    hand: HandMotion
    held: Held
    scene: Scene


async def choose_touch(
    hands: Hands, sides: list[g1.Side], target: Target
) -> tuple[HandMotion, Approach]:
    """A hand, and its way to press on the target."""
    top_m = np.append(target.seen.centre_m[:2], target.seen.top_m)
    return await hands.choose(
        sides, top_m[None], target.scene, partial(attempts.way_to_touch, target=target)
    )


async def choose_pick(
    hands: Hands,
    sides: list[g1.Side],
    target: Target,
    destination: Destination | None,
    failed: tuple[Approach, ...] = (),
) -> tuple[HandMotion, Approach]:
    """A hand, and a grasp that also suits the destination, if there is one."""
    points_m = [target.seen.centre_m]
    if destination:
        points_m.append(destination.as_in(target.scene).point_m(target.scene, points_m[0]))
    find_way = partial(attempts.way_to_pick, target=target, destination=destination, failed=failed)
    return await hands.choose(sides, np.array(points_m), target.scene, find_way)


async def choose_place(
    hands: Hands, side: g1.Side, held: Held, destination: Destination, scene: Scene
) -> tuple[Carrying, Approach]:
    """The way for a hand to let go of what it holds, at the bend that suits it."""
    from_m = held.as_seen((await hands.motion(side)).in_odom).centre_m
    point_m = destination.as_in(scene).point_m(scene, from_m)
    find_way = partial(
        attempts.way_to_place, held=held, destination=destination, scene=scene, from_m=from_m
    )
    hand, approach = await hands.choose([side], point_m[None], scene, find_way)
    return Carrying(hands, hand, held, scene), approach


def needs_both(hands: Hands, from_m: Floats, destination: Destination) -> bool:
    """Whether the hand that alone can reach a destination cannot reach where the thing is."""
    side = only_hand_for(hands, destination)
    return side is not None and not hands.may_reach(side, from_m[None])


def only_hand_for(hands: Hands, destination: Destination) -> g1.Side | None:
    """The hand that alone can reach a destination; None if both can, or neither."""
    if not isinstance(destination.target, SeenObject):
        return None
    sides = [side for side in g1.SIDES if hands.may_reach(side, destination.target.centre_m[None])]
    return sides[0] if len(sides) == 1 else None
