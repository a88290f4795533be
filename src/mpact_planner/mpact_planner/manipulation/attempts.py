"""One attempt each at touching, picking and placing. An attempt that misses may be made again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.errors import MotionError, UnreachableError
from mpact_core.scene import Scene, SeenObject
from mpact_ik.collision import Surroundings
from mpact_planner.manipulation.checks import (
    followed,
    is_at,
    is_occupied,
    left_behind,
    placed_object,
)
from mpact_planner.manipulation.contact import (
    UP,
    Approach,
    Options,
    lengths,
    likeness,
    reachable,
    shifted,
)
from mpact_planner.manipulation.grasps import POINTING_M, fingertips_m, grasps, touches
from mpact_planner.manipulation.hand_motion import HandMotion
from mpact_planner.manipulation.hands import Hands
from mpact_planner.manipulation.placements import Destination, Held, placements
from mpact_planner.manipulation.predictor import Verb

_REACHES = 3  # for an object that keeps moving
_SLIGHT_SHIFT_M = 0.02  # a look corrects an aim by this much; anything more is planned afresh
_DEEPEST_TIPS_APERTURE_M = 0.06
_FAILED_GRASP_COST, _GRASPS_WEIGHED = 5.0, 2
_FELT_M, _PRESSES, _DEEPER_M = 0.004, 2, 0.016
_RISES_M = np.array([0.0, 0.002, 0.005])
_LEAVING_NS = 400_000_000  # until the fingers are clear of what they let go
SLIPPING_NS = 800_000_000  # a poor grip takes a moment to give way
_ROLLING_NS = 700_000_000


class Missed(MotionError):
    """An attempt failed in a way that another may not. The hand is empty, and out of the way."""

    def __init__(self, reason: str, last_seen: SeenObject | None = None) -> None:
        super().__init__(reason)
        self.last_seen = last_seen  # where a thing that was let go has got to


@dataclass(frozen=True)
class Target:
    """An object, by the user's name for it, in the scene of the latest look."""

    name: str
    seen: SeenObject
    scene: Scene

    @property
    def surroundings(self) -> Surroundings:
        """The scene, in which only this object may be touched."""
        return Surroundings(self.scene, frozenset({self.seen.id}))

    @property
    def support(self) -> SeenObject | None:
        """The object that it is in or on."""
        return self.scene.object_with(self.seen.support_id) if self.seen.support_id else None

    @property
    def table_m(self) -> float:
        """The height of the surface under it."""
        return (self.support or self.seen).base_m


FindWay = Callable[[HandMotion, Target], Approach]


def way_to_touch(hand: HandMotion, target: Target) -> Approach:
    """The best touch that the hand can reach, or an error that says why there is none."""
    limb, stance = hand.limb_among(target.surroundings)
    return reachable(touches(target.seen, stance), limb, stance, POINTING_M)


def way_to_pick(
    hand: HandMotion,
    target: Target,
    destination: Destination | None = None,
    failed: tuple[Approach, ...] = (),
) -> Approach:
    """As `way_to_touch`, for a grasp with which the object can also be let go at a destination.

    Grasps that are like one that `failed` come later.
    """
    refusals = []
    for _ in range(_GRASPS_WEIGHED):
        limb, stance = hand.limb_among(target.surroundings)
        found = grasps(target.seen, stance, target.support.top_m if target.support else 0.0)
        for other in failed:
            alike = likeness(found.contacts.hand, other.contact.hand)
            found = replace(found, costs=found.costs + _FAILED_GRASP_COST * alike)
        approach = reachable(found, limb, stance, _DEEPEST_TIPS_APERTURE_M)
        try:
            if destination:
                held = Held.gripped(target.name, target.seen, approach.contact.hand, hand.side)
                way_to_place(hand, held, destination, target.scene, target.seen.centre_m)
        except UnreachableError as refusal:
            failed = (*failed, approach)
            refusals.append(refusal)
        else:
            return approach
    raise refusals[0]


def way_to_place(
    hand: HandMotion, held: Held, destination: Destination, scene: Scene, from_m: Floats
) -> Approach:
    """As `way_to_touch`, for letting go of a thing that is now at `from_m`."""
    limb, stance = hand.limb_among(_carrying(held, scene))
    options = placements(held, destination.as_in(scene), scene, stance, from_m)
    what = f"the {destination.name}" if destination.name else "every free spot"
    return reachable(options, limb, stance, held.width_m, what)


async def try_touch(hand: HandMotion, target: Target, approach: Approach) -> None:
    """Press on the object until the fingers or the arm give way, and come away."""
    target, approach = await _reach(hand, "touch", target, approach, way_to_touch)
    await hand.until_still()
    free_m, is_felt = hand.held_up_m, False
    for _ in range(_PRESSES):
        await hand.act("touch", approach, target.surroundings)
        await hand.until_still()
        if is_felt := hand.held_up_m - free_m > _FELT_M:
            break
        deeper = approach.contact.further(_DEEPER_M)
        if fingertips_m(deeper.hand, hand.side)[2] < target.seen.base_m + _DEEPER_M / 2:
            break
        approach = replace(approach, contact=deeper)
    await hand.depart("touch", approach, target.surroundings)
    await hand.withdraw(Surroundings(target.scene), target.table_m)
    if not is_felt:
        raise Missed(f"the {hand.side} hand did not feel the {target.name}")


async def try_pick(
    hand: HandMotion,
    target: Target,
    approach: Approach,
    find_way: FindWay,
) -> tuple[Held, Scene]:
    """Grip the object and lift it. Returns, with the latest scene, while the hand still rises."""
    target, approach = await _reach(hand, "pick", target, approach, find_way)
    reason = f"the {hand.side} hand closed on nothing"
    try:
        await hand.act("pick", approach, target.surroundings)
    except UnreachableError as refusal:
        reason = str(refusal)
    if hand.felt.is_gripping:
        held = Held.gripped(target.name, target.seen, hand.in_odom, hand.side)
        await hand.depart("pick", approach, target.surroundings)
        await hand.until_slowing()
        return held, target.scene
    await hand.back_off(approach, target.surroundings)
    await hand.withdraw(Surroundings(target.scene), target.table_m)
    raise Missed(reason)


async def check_pick(hand: HandMotion, target: Target, held: Held) -> None:
    """Return only if the hand grips, and a fresh look shows the object gone from where it lay."""
    await hand.until_still(SLIPPING_NS)
    scene = (await hand.senses.look([])).scene
    behind = left_behind(target.seen, scene)
    if hand.felt.is_gripping and behind and behind.is_hidden:
        await hand.withdraw(
            _carrying(held, scene), target.table_m + target.seen.top_m - target.seen.base_m
        )
        await hand.until_still()
        scene = (await hand.senses.look([])).scene
        behind = left_behind(target.seen, scene)
    if not hand.felt.is_gripping:
        await hand.withdraw(Surroundings(scene), target.table_m)
        raise Missed(f"the {target.name} slipped from the {hand.side} hand")
    if behind and not behind.is_hidden:
        raise MotionError(f"the {target.name} is still where it was")


async def rise_with(hands: Hands, hand: HandMotion, held: Held) -> None:
    """Stand upright, and return only if the grip has outlasted that."""
    was_crouched = hands.is_crouched
    await hands.straighten()
    if was_crouched:
        await hand.link.wait_until(hand.link.state.stamp_ns + SLIPPING_NS)
    if not hand.felt.is_gripping:
        raise Missed(f"the {held.name} slipped from the {hand.side} hand")


async def let_go(
    hand: HandMotion, held: Held, destination: Destination, scene: Scene, approach: Approach | None
) -> tuple[SeenObject, Destination, Scene]:
    """Carry a thing to its destination, open the hand, and set off out of the camera's way.

    Returns the thing where it was let go, and the destination and the scene as last seen.
    """
    destination, from_m = destination.as_in(scene), held.as_seen(hand.in_odom).centre_m
    approach = approach or way_to_place(hand, held, destination, scene, from_m)
    table_m = held.as_seen(approach.contact.hand).base_m
    for _ in range(_REACHES):
        await hand.reach("place", approach, _carrying(held, scene), table_m)
        scene = (await hand.senses.look([])).scene
        if not hand.felt.is_gripping:
            await hand.withdraw(Surroundings(scene), table_m)
            raise Missed(f"the {held.name} slipped from the {hand.side} hand")
        old = destination.target
        if not isinstance(old, SeenObject):
            break
        new = (
            scene.object_with(old.id)
            or (await hand.senses.look([destination.name])).answers[0].object
        )
        if new is None:
            if not is_occupied(old, scene):
                raise MotionError(f"the {destination.name} is no longer there")
            new = old  # the arm hides so much of it that it was cut up afresh
        destination = replace(destination, target=new)
        if corrected := _corrected(
            hand, approach, _shift_m(old, new), _carrying(held, scene), held.width_m
        ):
            approach = corrected
            break
        approach = way_to_place(hand, held, destination, scene, approach.contact.hand.position_m)
    else:
        await hand.reach("place", approach, _carrying(held, scene), table_m)

    await hand.act("place", approach, _carrying(held, scene))
    await hand.loosen()
    await hand.splay()
    released = held.as_seen(approach.contact.hand)
    others = [seen for seen in scene.objects if seen.id != held.object_id]
    with suppress(UnreachableError):  # the hand then withdraws by any way that is clear
        await hand.depart("place", approach, Surroundings(replace(scene, objects=others)))
    await hand.withdraw(Surroundings(replace(scene, objects=[*others, released])), table_m)
    await hand.link.wait_until(hand.link.state.stamp_ns + _LEAVING_NS)
    return released, destination, scene


async def check_place(
    hand: HandMotion, held: Held, released: SeenObject, destination: Destination, scene: Scene
) -> SeenObject:
    """The thing as it lies, if the hand is empty and a fresh look shows it at its destination."""
    for pause_ns in (0, _ROLLING_NS):
        await hand.until_still(pause_ns)
        after = (await hand.senses.look([])).scene
        placed = placed_object(held, released, scene, after)
        if placed and is_at(placed, destination, after) and not hand.felt.is_gripping:
            return placed
    if placed:
        raise Missed(f"the {held.name} did not stay {destination.phrase}", placed)
    raise Missed(f"the {held.name} was let go, but cannot be seen {destination.phrase}")


async def _reach(
    hand: HandMotion,
    verb: Verb,
    target: Target,
    approach: Approach,
    find_way: FindWay,
) -> tuple[Target, Approach]:
    """Reach for an object until it is time to close in, and aim again by a look on the way."""
    for _ in range(_REACHES):
        await hand.reach(verb, approach, Surroundings(target.scene), target.table_m)
        old, scene = target.seen, (await hand.senses.look([])).scene
        if (new := followed(old, scene)) is None:
            break
        target = Target(target.name, new, scene)
        aperture_m = _DEEPEST_TIPS_APERTURE_M if verb == "pick" else POINTING_M
        if corrected := _corrected(
            hand, approach, _shift_m(old, new), target.surroundings, aperture_m
        ):
            return target, corrected
        try:
            approach = find_way(hand, target)
        except UnreachableError:
            break
    await hand.withdraw(Surroundings(scene), target.table_m)
    raise Missed(f"the {target.name} moved while the hand was reaching for it")


def _shift_m(old: SeenObject, new: SeenObject) -> Floats:
    return np.append((new.centre_m - old.centre_m)[:2], new.base_m - old.base_m)


def _corrected(
    hand: HandMotion,
    approach: Approach,
    shift_m: Floats,
    surroundings: Surroundings,
    other_aperture_m: float,
) -> Approach | None:
    """The same approach to a thing that a new look puts a little elsewhere, if it still works."""
    if lengths(shift_m) > _SLIGHT_SHIFT_M:
        return None
    copies = approach.contact[None][np.zeros(len(_RISES_M), int)]
    moved = replace(copies, hand=shifted(copies.hand, shift_m + _RISES_M[:, None] * UP))
    limb, stance = hand.limb_among(surroundings)
    with suppress(UnreachableError):
        return reachable(Options(moved, _RISES_M / 0.001), limb, stance, other_aperture_m)
    return None


def _carrying(held: Held, scene: Scene) -> Surroundings:
    exempt_ids = frozenset() if held.object_id is None else frozenset({held.object_id})
    return Surroundings(scene, exempt_ids, held.corners_in_wrist_m)
