"""The hand steps: touch, pick and place. Each looks first, tries again, and checks its work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mpact_core import g1
from mpact_core.bodies import BODIES, STOCK_CAMERA_MOUNT
from mpact_core.errors import MotionError, UnreachableError
from mpact_core.paths import MAX_PATH_S
from mpact_core.scene import Answer, Scene
from mpact_core.state import RobotState
from mpact_core.steps import Pick, Place, Touch
from mpact_ik.planner import ArmPlanner, felt_object_m
from mpact_ik.timing import Timing
from mpact_planner.decoder import Decoder
from mpact_planner.manipulation import attempts
from mpact_planner.manipulation.attempts import FindWay, Missed, Target
from mpact_planner.manipulation.body import Link, Senses
from mpact_planner.manipulation.checks import is_at
from mpact_planner.manipulation.contact import Approach
from mpact_planner.manipulation.hand_motion import HandMotion, HandTools
from mpact_planner.manipulation.placements import Destination, Held
from mpact_planner.manipulation.predictor import GeometryPredictor
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import Abstained

_TRIES = 3
_GRASPS_WEIGHED = 3  # for each hand, against where the object is to go


@dataclass(frozen=True)
class _Carrying:
    """What a pick leaves to the place that follows it, while the hand is still rising."""

    step: Place
    hand: HandMotion
    destination: Destination
    scene: Scene


class Manipulator:
    """Carries out hand steps, and remembers what each hand holds.

    A step returns a sentence that says what was done. If it cannot be done, it raises `Abstained`
    before any motion. If it goes wrong later, it raises a MotionError that says how.
    """

    def __init__(self, settings: PlannerSettings, arms: ArmPlanner) -> None:
        self._settings, self._arms = settings, arms
        decoder = Decoder(Path(settings.decoder))
        self.predictor = GeometryPredictor(Path(settings.geometry_predictor), decoder)
        self._held: dict[g1.Side, Held] = {}
        self._carrying: _Carrying | None = None

    def holding(self, state: RobotState) -> dict[g1.Side, Held]:
        """What each hand holds, as far as its grip bears out. The last to take hold is last."""
        kinematics = self._arms.kinematics
        for side in g1.SIDES:
            felt = kinematics.felt_hand(state, side)
            if not felt.is_gripping:
                self._held.pop(side, None)
            elif side not in self._held:
                width_m = max(float(felt.measured.aperture_m[0]), 0.0)
                rotation = kinematics.torso_from_odom(state).rotation.T @ felt.measured.rotation
                corners_m = felt_object_m(width_m, side)
                self._held[side] = Held("object", None, corners_m, rotation, width_m)
        return dict(self._held)

    async def touch(self, link: Link, senses: Senses, step: Touch) -> str:
        """Press on an object's top until that is felt, and come away."""
        with _declining(f"touch the {step.object}"):
            self._require_fit_robot()
            sides = self._free_sides(link, step.hand)
            look = await senses.look([step.object])
            target = _target(look.answers[0], look.scene)
            hands = await self._hands(link, senses, sides)
            hand, approach = _first_way(hands, target, attempts.way_to_touch)
        for tries_left in reversed(range(_TRIES)):
            try:
                await attempts.try_touch(hand, target, approach)
                break
            except Missed as miss:
                with _giving_up(miss):
                    target = await _look_again(hand, target.name, target.seen.id, miss, tries_left)
                    hands = await self._hands(link, senses, sides)
                    hand, approach = _first_way(hands, target, attempts.way_to_touch)
        await hand.until_still()
        return f"touched the {step.object} with the {hand.side} hand"

    async def pick(self, link: Link, senses: Senses, step: Pick, then: Place | None = None) -> str:
        """Pick an object up. If it is `then` to be placed, the grasp and the hand suit that too."""
        self._carrying = None
        for side, held in self.holding(link.state).items():
            if held.name.lower() == step.object.lower() and step.hand in (None, side):
                self._held[side] = self._held.pop(side)
                return f"the {side} hand already holds the {step.object}"
        with _declining(f"pick up the {step.object}"):
            self._require_fit_robot()
            sides = self._free_sides(link, step.hand)
            look = await senses.look([step.object, *_names_in(then)])
            target = _target(look.answers[0], look.scene)
            hands = await self._hands(link, senses, sides)
            way = _first_way(hands, target, attempts.way_to_pick)
        destination = None
        if then:
            with _declining(
                f"put the {step.object} {Destination(then.relation, then.target or '').phrase}"
            ):
                destination = _destination(then, look.answers[1:], target.seen.id)
                way = _first_way(hands, target, _way_to_pick_for(destination))
        hand, scene = await self._pick_up(way, sides, target, destination)
        if then and destination:
            self._carrying = _Carrying(then, hand, destination, scene)
        return f"picked up the {step.object} with the {hand.side} hand"

    async def place(self, link: Link, senses: Senses, step: Place) -> str:
        """Put what was picked up last in, on or beside something, or just down."""
        carrying, self._carrying = self._carrying, None
        if carrying and carrying.step == step and carrying.hand.link is link:
            hand, destination, scene = carrying.hand, carrying.destination, carrying.scene
            held = self._held[hand.side]
            approach = _way_to_place(hand, held, destination, scene)
        else:
            holding = self.holding(link.state)
            name = [held.name for held in holding.values()][-1] if holding else "object"
            with _declining(
                f"put the {name} {Destination(step.relation, step.target or '').phrase}"
            ):
                self._require_fit_robot()
                if not holding:
                    raise UnreachableError("neither hand holds anything")
                side, held = holding.popitem()
                look = await senses.look(_names_in(step))
                destination, scene = _destination(step, look.answers, held.object_id), look.scene
                (hand,) = await self._hands(link, senses, [side])
                approach = _way_to_place(hand, held, destination, scene)
        for tries_left in reversed(range(_TRIES)):
            try:
                await attempts.try_place(hand, held, destination, scene, approach)
                break
            except Missed as miss:
                with _giving_up(miss):
                    target = await _look_again(hand, held.name, held.object_id, miss, tries_left)
                    destination = destination.as_in(target.scene)
                    if is_at(target.seen, destination, target.scene):
                        break
                    sides = self._free_sides(link, None)
                    hands = await self._hands(link, senses, sides)
                    way = _first_way(hands, target, _way_to_pick_for(destination))
                hand, scene = await self._pick_up(way, sides, target, destination)
                held, destination = self._held[hand.side], destination.as_in(scene)
                approach = _way_to_place(hand, held, destination, scene)
        return f"put the {held.name} {destination.phrase}"

    async def _pick_up(
        self,
        way: tuple[HandMotion, Approach],
        sides: list[g1.Side],
        target: Target,
        destination: Destination | None,
    ) -> tuple[HandMotion, Scene]:
        """With a destination, the look that checks the placing checks this too."""
        hand, approach = way
        failed: tuple[Approach, ...] = ()
        for tries_left in reversed(range(_TRIES)):
            try:
                find_way = _way_to_pick_for(destination, failed)
                held, scene = await attempts.try_pick(hand, target, approach, find_way)
                self._held.pop(hand.side, None)
                self._held[hand.side] = held
                if not destination:
                    await attempts.check_pick(hand, target, held)
                break
            except Missed as miss:
                with _giving_up(miss):
                    target = await _look_again(hand, target.name, target.seen.id, miss, tries_left)
                    failed = (*failed, approach)
                    hands = await self._hands(hand.link, hand.senses, sides)
                    hand, approach = _first_way(
                        hands, target, _way_to_pick_for(destination, failed)
                    )
        return hand, scene

    async def _hands(self, link: Link, senses: Senses, sides: list[g1.Side]) -> list[HandMotion]:
        settings = self._settings
        reference_rad = await link.reference_rad(link.state.stamp_ns + int(MAX_PATH_S * 1e9))
        timing = Timing(
            self._arms.settings, settings.real_robot_speed if settings.real_robot else 1.0
        )
        tools = HandTools(self._arms, self.predictor, timing, settings.max_primitives)
        return [HandMotion(side, link, senses, reference_rad, tools) for side in sides]

    def _free_sides(self, link: Link, named: g1.Side | None) -> list[g1.Side]:
        holding, wanted = self.holding(link.state), [named] if named else list(g1.SIDES)
        if free := [side for side in wanted if side not in holding]:
            return free
        full = " and ".join(f"the {side} hand holds the {holding[side].name}" for side in wanted)
        raise UnreachableError(f"{full}; put that down first")

    def _require_fit_robot(self) -> None:
        settings = self._settings
        if settings.hands == "none":
            raise UnreachableError("this robot has no fingers")
        if any("wrist" in joint for joint in BODIES[settings.body].locked_joints):
            raise UnreachableError(
                f"the {settings.body} body's wrists cannot turn the hand to a grasp"
            )
        if settings.real_robot and settings.camera_mount == STOCK_CAMERA_MOUNT:
            raise UnreachableError(
                "the head camera is not calibrated; run `mpact calibrate`, and start the robot "
                "with the camera_mount that it finds"
            )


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


def _first_way(
    hands: list[HandMotion], target: Target, find_way: FindWay
) -> tuple[HandMotion, Approach]:
    """The best way for the nearer hand that has one. The error has the nearer hand's reason."""
    refusals = []
    for hand in sorted(hands, key=lambda hand: hand.distance_m(target.seen.centre_m)):
        try:
            return hand, find_way(hand, target)
        except UnreachableError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _way_to_pick_for(destination: Destination | None, failed: tuple[Approach, ...] = ()) -> FindWay:
    """Finds a grasp with which the object can also be let go at the destination, if any."""

    def find_way(hand: HandMotion, target: Target) -> Approach:
        tried, refusals = failed, list[UnreachableError]()
        for _ in range(_GRASPS_WEIGHED):
            approach = attempts.way_to_pick(hand, target, tried)
            if not destination:
                return approach
            held = Held.gripped(target.name, target.seen, approach.contact.hand, hand.side)
            try:
                attempts.way_to_place(hand, held, destination, target.scene, target.seen.centre_m)
            except UnreachableError as refusal:
                tried, refusals = (*tried, approach), [*refusals, refusal]
            else:
                return approach
        raise refusals[0]

    return find_way


def _way_to_place(hand: HandMotion, held: Held, destination: Destination, scene: Scene) -> Approach:
    from_m = held.as_seen(hand.in_odom).centre_m
    return attempts.way_to_place(hand, held, destination, scene, from_m)


async def _look_again(
    hand: HandMotion, name: str, object_id: int | None, miss: Missed, tries_left: int
) -> Target:
    """Find an object after a miss: the same one if it can be followed, or else by its name."""
    await hand.until_still()
    if not tries_left:
        raise MotionError(f"gave up after {_TRIES} tries: {miss}")
    scene = (await hand.senses.look([])).scene
    if object_id is not None and (seen := scene.object_with(object_id)) and not seen.is_hidden:
        return Target(name, seen, scene)
    look = await hand.senses.look([name])
    return _target(look.answers[0], look.scene)


def _target(answer: Answer, scene: Scene) -> Target:
    if answer.object is None:
        raise UnreachableError(answer.reason or "that is a surface, not a thing that stands on one")
    return Target(answer.name, answer.object, scene)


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
