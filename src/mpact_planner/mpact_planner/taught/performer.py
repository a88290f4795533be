"""The `task` step for a taught task. It looks first, tries again, and checks its work."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from mpact_core.errors import MotionError, UnreachableError
from mpact_core.scene import Look, Scene
from mpact_ik.collision import Surroundings
from mpact_ik.planner import ArmPlanner
from mpact_perception.recognition import Thing, things_in
from mpact_planner.context import TaskContext
from mpact_planner.decoder import Decoder
from mpact_planner.manipulation.attempts import Missed
from mpact_planner.manipulation.contact import lengths
from mpact_planner.manipulation.hand_motion import HandTools
from mpact_planner.manipulation.hands import Hands
from mpact_planner.manipulation.manipulator import Manipulator
from mpact_planner.manipulation.senses import StepSenses
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import Abstained
from mpact_planner.taught.attempt import Attempt
from mpact_planner.taught.checks import does_a_look_show_all, shortfall_of, would_overshoot
from mpact_planner.taught.choosing import TokenChooser
from mpact_planner.taught.layout import Layout, TaskFrame, cast
from mpact_planner.taught.reaching import Leeway
from mpact_planner.taught.task_file import OwnTasks, Role, TaughtTask

_TRIES = 3
_PACE = 0.6  # a share of the arms' limits, since nothing is known of how the things behave
_SETTLING_NS = 400_000_000
_SPARE_M = 0.008  # of reach, which is about what the torso sways by
_SWINGS_RAD = (0.0, -0.35, 0.35, -0.7, 0.7)


class TaskPerformer:
    """Carries out the tasks in the user's folder."""

    def __init__(
        self, settings: PlannerSettings, manipulator: Manipulator, decoder: Decoder
    ) -> None:
        self.own = OwnTasks(Path(settings.own_tasks))
        self.chooser = TokenChooser(decoder)
        self._settings, self._manipulator = settings, manipulator

    async def perform(self, context: TaskContext, senses: StepSenses, name: str) -> None:
        """Return once a look shows things as the demonstrations left them.

        Raises Abstained if it cannot begin, and otherwise a MotionError that says what went wrong.
        """
        task = self.own.load(name)
        self.chooser.aim_shares = task.aim_shares
        tools = HandTools(self._arms, self.chooser, self._settings.max_primitives)
        try:
            hands = await self._manipulator.hands(context.body, senses, tools)
            look = await _look_past_the_hands(task, context, hands)
            things = things_in(look)
            layouts = self._layouts(task, things, hands)
            is_checkable = any(role.ending for role in task.roles)
            if is_checkable and not shortfall_of(task, layouts[0], things):
                return
            attempt = await _first_in_reach(task, layouts, look.scene, hands)
        except UnreachableError as refusal:
            raise Abstained(f"cannot {name}: {refusal}") from None

        first = attempt.layout
        for tries_left in reversed(range(_TRIES)):
            try:
                await attempt.run()
                trouble = ""
            except Missed as miss:
                trouble = str(miss)
            await hands.straighten()
            await context.body.wait_until(context.body.state.stamp_ns + _SETTLING_NS)
            await context.senses.forget_scene()  # what is remembered must not pass for what is seen
            after = await _look(context)
            things = things_in(after)
            shortfall = shortfall_of(task, attempt.layout, things, first)
            # A miss on the way does not matter if the look can show that all was done.
            if not shortfall and (does_a_look_show_all(task) or not trouble):
                return
            trouble = trouble or shortfall
            if not tries_left:
                raise MotionError(f"gave up after {_TRIES} tries: {trouble}")
            if would_overshoot(task, first, things):
                raise MotionError(f"{trouble}, and another try would move it too far")
            try:
                layouts = self._layouts(task, things, hands, attempt.layout.things)
                scene = replace(look.scene, objects=after.scene.objects)
                attempt = await _first_in_reach(task, layouts, scene, hands)
            except UnreachableError as refusal:
                raise MotionError(f"{trouble}, and now {refusal}") from None

    @cached_property
    def _arms(self) -> ArmPlanner:
        return ArmPlanner(replace(self._settings, arm_speed=min(self._settings.arm_speed, _PACE)))

    def _layouts(
        self, task: TaughtTask, things: list[Thing], hands: Hands, earlier: Sequence[Thing] = ()
    ) -> list[Layout]:
        """As demonstrated and mirrored, for the hands that are free; the more usual one first."""
        state, layouts = hands.link.state, []
        holding = self._manipulator.holding(state)
        likenesses = [role.likeness for role in task.roles]
        usual_m = np.array([role.usual_m for role in task.roles])
        for is_mirrored in (False, True):
            pelvis = state.pelvis_position_m, state.pelvis_quat_wxyz
            frame = TaskFrame.under(*pelvis, is_mirrored=is_mirrored)
            if any(frame.side_for(side) in holding for side in task.sides):
                continue
            found = cast(likenesses, usual_m, things, frame)
            playing = [
                _player(role, thing, earlier[number] if earlier else None)
                for number, (role, thing) in enumerate(zip(task.roles, found, strict=True))
            ]
            turns_rad = [role.own_turn_rad for role in task.roles]
            layouts.append(Layout(frame, playing, likenesses, turns_rad))
        if not layouts:
            side, held = holding.popitem()
            raise UnreachableError(f"the {side} hand holds the {held.name}; put that down first")

        def strangeness_m(layout: Layout) -> float:
            places_m = np.array([layout.top_m(role)[:2] for role in range(len(usual_m))])
            return float(lengths(places_m - usual_m).sum())

        return sorted(layouts, key=strangeness_m)


def _player(role: Role, found: Thing | None, earlier: Thing | None) -> Thing:
    """On a later try, a mark or a thing that stays may be covered by what was brought to it."""
    if earlier and not role.moves and (earlier.is_mark or not found):
        return earlier
    if not found:
        raise UnreachableError(f"I see no {role.likeness.description}")
    return found


async def _look(context: TaskContext) -> Look:
    return await context.senses.look_with_frame(context.body.state.stamp_ns)


async def _look_past_the_hands(task: TaughtTask, context: TaskContext, hands: Hands) -> Look:
    """A look, for which empty hands make way if they hide something that the task may need."""
    look = await _look(context)
    shown = [thing.likeness for thing in things_in(look) if not thing.seen.is_hidden]
    lacks = any(all(role.likeness.unlikeness(one) >= 1 for one in shown) for role in task.roles)
    hidden = [seen for seen in look.scene.objects if seen.is_hidden]
    if not (lacks and hidden):
        return look
    for side in ("left", "right"):
        hand = await hands.motion(side)
        if hand.in_odom.position_m[2] > hidden[0].base_m and not hand.felt.is_gripping:
            await hand.withdraw(Surroundings(look.scene), hidden[0].base_m)
            await hand.until_still()
    return await _look(context)


async def _first_in_reach(
    task: TaughtTask, layouts: list[Layout], scene: Scene, hands: Hands
) -> Attempt:
    """As it was shown, and with room to spare, if that can be.

    One hand may swing round a thing where the demonstrations show that only its reach counts.
    """
    may_swing = any(pose.anchor.heading in ("reach", "own") for _, pose in task.hand_poses())
    swings_rad = _SWINGS_RAD if may_swing and len(task.sides) == 1 else (0.0,)
    changes = [*((swing_rad, False) for swing_rad in swings_rad), (0.0, True)]
    refusals: dict[float, UnreachableError] = {}
    for spare_m, layout, (swing_rad, may_turn) in product((_SPARE_M, 0.0), layouts, changes):
        attempt = Attempt(task, replace(layout, swing_rad=swing_rad), scene, hands)
        try:
            await attempt.prepare(Leeway(spare_m, may_turn))
        except UnreachableError as refusal:
            refusals.setdefault(spare_m, refusal)
        else:
            return attempt
    raise refusals[0.0]
