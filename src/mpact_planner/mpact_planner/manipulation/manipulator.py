"""The hand steps: touch, pick and place. Each looks first, tries again, and checks its work."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.bend import UPRIGHT
from mpact_core.bodies import BODIES
from mpact_core.errors import MotionError, UnreachableError
from mpact_core.scene import Answer, Scene, SeenObject
from mpact_core.state import RobotState
from mpact_core.steps import Pick, Place, Touch
from mpact_ik.planner import ArmPlanner
from mpact_perception.calibration_file import read_calibration
from mpact_planner.decoder import Decoder
from mpact_planner.manipulation import attempts
from mpact_planner.manipulation.attempts import Missed, Target
from mpact_planner.manipulation.checks import followed, is_at
from mpact_planner.manipulation.choosing import (
    Carrying,
    choose_pick,
    choose_place,
    choose_touch,
    needs_both,
    only_hand_for,
)
from mpact_planner.manipulation.contact import Approach, in_frame
from mpact_planner.manipulation.hand_motion import HandMotion, HandTools
from mpact_planner.manipulation.hands import BENDS, Hands
from mpact_planner.manipulation.placements import Destination, Held
from mpact_planner.manipulation.predictor import GeometryPredictor
from mpact_planner.manipulation.senses import StepSenses
from mpact_planner.sentences import is_called
from mpact_planner.settings import SHIPPED_MODELS, PlannerSettings
from mpact_planner.task import Abstained
from mpact_policy.link import BodyLink

_TRIES = 3
_PLACE_OF = re.compile(r" (?:in|on) the ")
_BETWEEN_THE_HANDS_M = np.array([0.31, 0.0, 0.0])  # in the torso's frame


class Manipulator:
    """Carries out hand steps, and remembers what each hand holds.

    A step returns a sentence that says what was done. If it cannot be done, it raises `Abstained`
    before any motion. If it goes wrong later, it raises a MotionError that says how.
    """

    def __init__(self, settings: PlannerSettings, arms: ArmPlanner) -> None:
        self._settings, self._arms = settings, arms
        folder = Path(settings.geometry_predictor)
        # A user's own decoder comes with their own predictor, and need not suit the shipped one.
        decoder = (
            SHIPPED_MODELS / "decoder" if folder.parent == SHIPPED_MODELS else settings.decoder
        )
        self.predictor = GeometryPredictor(folder, Decoder(Path(decoder)))
        self._held: dict[g1.Side, Held] = {}
        # What a pick leaves to the place that follows it at once.
        self._under_way: tuple[Place, Destination, Carrying] | None = None

    def holding(self, state: RobotState) -> dict[g1.Side, Held]:
        """What each hand holds, as far as its grip bears out. The last to take hold is last."""
        kinematics = self._arms.kinematics
        for side in g1.SIDES:
            felt = kinematics.felt_hand(state, side)
            if not felt.is_gripping:
                self._held.pop(side, None)
            elif side not in self._held:
                odom_from_torso = kinematics.torso_from_odom(state).inverse()
                self._held[side] = Held.felt(in_frame(felt.measured, odom_from_torso), side)
        return dict(self._held)

    def turn_to_held(
        self, state: RobotState, name: str, hand: g1.Side | None = None
    ) -> g1.Side | None:
        """The hand that holds what `name` may mean, if one does. It is then the next to place."""
        sides = [
            side
            for side, held in self.holding(state).items()
            if is_called(held.name.lower(), name.lower()) and hand in (None, side)
        ]
        if len({self._held[side].name for side in sides}) > 1:
            both = " and the ".join(self._held[side].name for side in sides)
            raise Abstained(f"it holds the {both}; say which {name} is meant")
        if not sides:
            return None
        self._held[sides[-1]] = self._held.pop(sides[-1])
        return sides[-1]

    async def touch(self, link: BodyLink, senses: StepSenses, step: Touch) -> str:
        """Press on an object's top until that is felt, and come away."""
        with _declining(f"touch the {step.object}"):
            hands, sides = await self.hands(link, senses), self._free_sides(link, step.hand)
            look = await senses.look([step.object])
            target = _target(look.answers[0], look.scene)
            hand, approach = await choose_touch(hands, sides, target)
        for tries_left in reversed(range(_TRIES)):
            try:
                await attempts.try_touch(hand, target, approach)
                break
            except Missed as miss:
                with _giving_up(miss):
                    target = await _look_again(hand, target.name, target.seen, miss, tries_left)
                    hand, approach = await choose_touch(hands, sides, target)
        await hand.until_still()
        await hands.straighten()
        return f"touched the {step.object} with the {hand.side} hand"

    async def pick(
        self, link: BodyLink, senses: StepSenses, step: Pick, then: Place | None = None
    ) -> str:
        """Pick an object up. If it is `then` to be placed, the grasp and the hand suit that too."""
        self._under_way = None
        if side := self.turn_to_held(link.state, step.object, step.hand):
            return f"the {side} hand already holds the {step.object}"
        with _declining(_putting(step.object, then) if then else f"pick up the {step.object}"):
            hands, sides = await self.hands(link, senses), self._free_sides(link, step.hand)
            look = await senses.look([step.object, *_names_in(then)])
            target = _target(look.answers[0], look.scene)
            destination = _destination(then, look.answers[1:], target.seen.id) if then else None
            goal = destination
            try:
                way = await choose_pick(hands, sides, target, goal)
            except UnreachableError:
                if not (goal and len(sides) > 1 and needs_both(hands, target.seen.centre_m, goal)):
                    raise
                goal = self._between_the_hands(link)
                way = await choose_pick(hands, sides, target, goal)
        carrying = await self._pick_up(hands, sides, way, target, goal)
        if then and destination:
            self._under_way = then, destination, carrying
        return f"picked up the {step.object} with the {carrying.hand.side} hand"

    async def place(self, link: BodyLink, senses: StepSenses, step: Place) -> str:
        """Put what was picked up last in, on or beside something, or just down."""
        under_way, self._under_way = self._under_way, None
        if under_way and under_way[0] == step and under_way[2].hands.link is link:
            _, destination, carrying = under_way
            name = carrying.held.name
            await self._put(carrying, destination)
        else:
            holding = self.holding(link.state)
            if not holding:
                raise Abstained(f"cannot {_putting('object', step)}: neither hand holds anything")
            side, held = holding.popitem()
            with _declining(_putting(name := held.name, step)):
                hands, look = await self.hands(link, senses), await senses.look(_names_in(step))
                destination = _destination(step, look.answers, held.object_id)
                carrying, approach = await self._begin_place(hands, side, destination, look.scene)
            await self._put(carrying, destination, approach)
        await carrying.hands.straighten()
        return _putting(name, step)

    async def _pick_up(
        self,
        hands: Hands,
        sides: list[g1.Side],
        way: tuple[HandMotion, Approach],
        target: Target,
        destination: Destination | None,
    ) -> Carrying:
        """With a destination, it is the look after placing that checks this too."""
        hand, approach = way
        failed: tuple[Approach, ...] = ()
        for tries_left in reversed(range(_TRIES)):
            try:
                find_way = partial(attempts.way_to_pick, destination=destination, failed=failed)
                held, scene = await attempts.try_pick(hand, target, approach, find_way)
                # The lemon that is taken out of a bowl is no longer "the lemon in the bowl".
                held = replace(held, name=_PLACE_OF.split(held.name)[0])
                self._held.pop(hand.side, None)
                self._held[hand.side] = held
                if not destination:
                    await attempts.check_pick(hand, target, held)
                    await attempts.rise_with(hands, hand, held)
                break
            except Missed as miss:
                with _giving_up(miss):
                    target = await _look_again(hand, target.name, target.seen, miss, tries_left)
                    failed = (*failed, approach)
                    hand, approach = await choose_pick(hands, sides, target, destination, failed)
        return Carrying(hands, hand, held, scene)

    async def _put(
        self, carrying: Carrying, destination: Destination, approach: Approach | None = None
    ) -> None:
        """Place a thing, by `approach` if one is chosen, and pick it up again after a miss."""
        hands = carrying.hands
        for tries_left in reversed(range(_TRIES)):
            try:
                await self._try_put(carrying, destination, approach)
                return
            except Missed as miss:
                with _giving_up(miss):
                    name, hand = carrying.held.name, carrying.hand
                    target = await _look_again(hand, name, miss.last_seen, miss, tries_left)
                    if is_at(target.seen, destination, target.scene):
                        return
                    sides = self._free_sides(hands.link, None)
                    way = await choose_pick(hands, sides, target, destination)
                carrying = await self._pick_up(hands, sides, way, target, destination)
                approach = None

    async def _try_put(
        self, carrying: Carrying, destination: Destination, approach: Approach | None
    ) -> None:
        """If the way is barred, look and bend afresh. Failing that, put it down to regrasp it."""
        hands, held = carrying.hands, carrying.held
        try:
            released = await attempts.let_go(
                carrying.hand, held, destination, carrying.scene, approach
            )
        except UnreachableError:
            await carrying.hand.until_still()
            scene = (await hands.senses.look([])).scene
            if not carrying.hand.felt.is_gripping:
                raise Missed(
                    f"the {held.name} left the {carrying.hand.side} hand too soon"
                ) from None
            try:
                carrying, approach = await choose_place(
                    hands, carrying.hand.side, held, destination, scene
                )
                released = await attempts.let_go(carrying.hand, held, destination, scene, approach)
            except UnreachableError as refusal:
                placed = await self._put_between_the_hands(carrying, scene, refusal)
                raise Missed(
                    f"the {held.name} was put down again, because {refusal}", placed
                ) from None
        await hands.straighten()
        await attempts.check_place(carrying.hand, held, *released)

    async def _put_between_the_hands(
        self, carrying: Carrying, scene: Scene, refusal: UnreachableError
    ) -> SeenObject:
        """From there either hand can take it, by any grasp. If barred, raise `refusal`."""
        await carrying.hand.until_still()
        hands, held, between = (
            carrying.hands,
            carrying.held,
            self._between_the_hands(carrying.hands.link),
        )
        try:
            carrying, approach = await choose_place(hands, carrying.hand.side, held, between, scene)
            released = await attempts.let_go(carrying.hand, held, between, scene, approach)
        except UnreachableError:
            raise refusal from None
        return await attempts.check_place(carrying.hand, held, *released)

    async def _begin_place(
        self, hands: Hands, side: g1.Side, destination: Destination, scene: Scene
    ) -> tuple[Carrying, Approach | None]:
        """There is no approach if the thing has to be put down for the other hand first."""
        held = self._held[side]
        try:
            return await choose_place(hands, side, held, destination, scene)
        except UnreachableError:
            if len(self._held) > 1 or only_hand_for(hands, destination) in (None, side):
                raise
        carrying, _ = await choose_place(
            hands, side, held, self._between_the_hands(hands.link), scene
        )
        return carrying, None

    def _between_the_hands(self, link: BodyLink) -> Destination:
        torso_from_odom = self._arms.kinematics.torso_from_odom(link.state)
        return Destination("down", near_m=torso_from_odom.actInv(_BETWEEN_THE_HANDS_M))

    async def hands(
        self, link: BodyLink, senses: StepSenses, tools: HandTools | None = None
    ) -> Hands:
        """Both hands of an upright robot, or an UnreachableError if it can do no hand step."""
        settings, locked = self._settings, BODIES[self._settings.body].locked_joints
        if settings.hands == "none":
            raise UnreachableError("this robot has no fingers")
        if any("wrist" in joint for joint in locked):
            raise UnreachableError(f"a {settings.body} body's wrists cannot turn a hand to a grasp")
        if settings.calibration and not read_calibration(Path(settings.calibration)):
            raise UnreachableError("the head camera is not calibrated; first run: mpact calibrate")
        bends = list(BENDS) if settings.control == "whole-body" else [UPRIGHT]
        if locked:
            bends = list(dict.fromkeys(replace(bend, waist_rad=0.0) for bend in bends))
        tools = tools or HandTools(self._arms, self.predictor, settings.max_primitives)
        hands = Hands(link, senses, tools, bends)
        await hands.straighten()  # a command that was cut short may still be doing so
        return hands

    def _free_sides(self, link: BodyLink, named: g1.Side | None) -> list[g1.Side]:
        holding, wanted = self.holding(link.state), [named] if named else list(g1.SIDES)
        if free := [side for side in wanted if side not in holding]:
            return free
        full = " and ".join(f"the {side} hand holds the {holding[side].name}" for side in wanted)
        raise UnreachableError(f"{full}; put that down first")


@contextmanager
def _declining(what: str) -> Iterator[None]:
    """Nothing has moved yet, so a refusal within is one of the whole step."""
    try:
        yield
    except UnreachableError as refusal:
        raise Abstained(f"cannot {what}: {refusal}") from None


@contextmanager
def _giving_up(miss: Missed) -> Iterator[None]:
    """A refusal within ends the tries, and is told together with the miss."""
    try:
        yield
    except UnreachableError as refusal:
        raise MotionError(f"{miss}, and now {refusal}") from None


async def _look_again(
    hand: HandMotion, name: str, old: SeenObject | None, miss: Missed, tries_left: int
) -> Target:
    """Find an object after a miss: the same one if it can be followed, or else by its name."""
    await hand.until_still()
    if not tries_left:
        raise MotionError(f"gave up after {_TRIES} tries: {miss}")
    scene = (await hand.senses.look([])).scene
    if old and (seen := followed(old, scene)) and not seen.is_hidden:
        return Target(name, seen, scene)
    look = await hand.senses.look([name])
    return _target(look.answers[0], look.scene)


def _target(answer: Answer, scene: Scene) -> Target:
    if answer.object is None:
        raise UnreachableError(answer.reason or "that is a surface, not a thing that stands on one")
    if not answer.object.is_measured:
        raise UnreachableError("it is too flat or too clear for the camera to measure its shape")
    return Target(answer.name, answer.object, scene)


def _putting(name: str, step: Place) -> str:
    return f"put the {name} {Destination(step.relation, step.target or '').phrase}"


def _names_in(step: Place | None) -> list[str]:
    return [step.target] if step and step.target else []


def _destination(step: Place, answers: list[Answer], held_id: int | None) -> Destination:
    if not answers:
        return Destination(step.relation)
    if answers[0].found is None:
        raise UnreachableError(answers[0].reason)
    if answers[0].object and answers[0].object.id == held_id:
        raise UnreachableError("both names mean the same thing")
    return Destination(step.relation, answers[0].name, answers[0].found)
