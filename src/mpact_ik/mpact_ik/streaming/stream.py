"""One stream's hold on the body: it takes the parts that have targets, and moves them each tick."""

import math
from collections.abc import Callable

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError, MotionError
from mpact_core.paths import BRAKING_NS
from mpact_core.results import StreamResult
from mpact_core.state import RobotState
from mpact_core.targets import SILENCE_S, PauseWatch, TargetChunk
from mpact_ik.streaming.arms import ArmPlan, StreamedArms
from mpact_ik.streaming.detours import Detours
from mpact_ik.streaming.follower import AIMED_TICKS
from mpact_ik.streaming.surroundings import StreamSurroundings
from mpact_ik.streaming.wishes import Wishes
from mpact_policy.arbiter import StreamStep
from mpact_policy.link import BodyLink
from mpact_policy.ownership import ARM_PART, Part

WENT_SILENT = "no more targets came"

_LONGEST_LEAD_TICKS, _TIMELY_TICKS = 32, 12
_SLUGGISH_LEAD_TICKS = 8
_BASE_PERIOD_S = 0.06  # each velocity is checked against every hazard, which takes a while
_KEEP_BASE_S = 1.0  # after its last velocity that was not zero, so that it slows down gently
_AT_REST_RAD = 1e-5
_NO_ROOM = "the body cannot crouch lower here"
_TOO_LATE = "the plans come late; is the computer too busy?"
_MISSED_WHILE_LOOKING = "the targets were over before the first look was; send them again"
_NOTE_S = 0.5


class Stream:
    """Follows one sender's targets until they cease, or until it loses a part of the body."""

    def __init__(
        self, arms: StreamedArms, surroundings: StreamSurroundings, detours: Detours
    ) -> None:
        self.result = StreamResult("stream")
        self.sender = PauseWatch()
        self.last_serial = 0  # of the last targets, where their sender counts them
        self._heard_s = -math.inf  # when targets last arrived, by the robot's clock
        self.interruption = ""  # why it will end at its next tick
        self.on_tick: Callable[[int], None] = lambda stamp_ns: None
        self._arms, self._surroundings = arms, surroundings
        self._wishes, self._detours = Wishes(), detours
        self._plans: dict[g1.Side, ArmPlan] = {}
        self._parts: set[Part] = set()
        self._origin_ns = 0  # plans keep to ticks from here, however the states' stamps jitter
        self._lead_ticks, self._timely_ticks, self._late_plans = 1, 0, 0
        self._walked_s = self._base_told_s = self._refused_s = -math.inf
        self._base_hindrance = self._refusal = ""

    def add(self, chunk: TargetChunk, now_s: float) -> None:
        """Take targets, or raise an InputError that says why they cannot be followed."""
        self._heard_s = now_s
        self.sender.hear(chunk, now_s)
        has_fingers = self._arms.kinematics.hands != "none"
        if not has_fingers and any(n.endswith(("aperture_m", "fingers_rad")) for n in chunk.rows):
            raise InputError("an aperture was asked for, but this robot has no fingers")
        self._wishes.add(chunk, now_s)

    def note_refusal(self, reason: str, now_s: float) -> None:
        """Show for a while why some targets were dropped, where their sender cannot be answered."""
        self._refusal, self._refused_s = reason, now_s

    def interrupt(self, reason: str) -> None:
        """End the stream at its next tick."""
        self.interruption = self.interruption or reason

    async def follow(self, link: BodyLink) -> str:
        """Return once the targets have ceased and the arms are at rest, or raise a MotionError."""
        await self._surroundings.prepare(link.state)
        self._origin_ns = link.state.stamp_ns
        if not self._is_wanted(link.state.stamp_ns / 1e9):
            raise MotionError(self.interruption or _MISSED_WHILE_LOOKING)
        while self._is_wanted(link.state.stamp_ns / 1e9):
            if self.interruption:
                raise MotionError(self.interruption)
            await self._hold_parts(link)
            state = link.state
            await self._step(link, state)
            self._show_hindrances(state.stamp_ns / 1e9)
            self.on_tick(state.stamp_ns)
            # After a late plan, states may be queueing: skip some, to work from a fresh one.
            skipped_ns = self._lead_ticks * g1.TICK_NS if self._late_plans else 0
            await link.wait_until(state.stamp_ns + skipped_ns + g1.TICK_NS // 2)
        return WENT_SILENT

    def _is_wanted(self, now_s: float) -> bool:
        silent_s = now_s - max(self._wishes.end_s, self._heard_s)
        is_braking = any(map(_is_moving, self._plans.values()))
        return silent_s < SILENCE_S or (is_braking and silent_s < 2 * SILENCE_S)

    async def _hold_parts(self, link: BodyLink) -> None:
        """Have the parts that targets are coming for, and begin a plan for each arm at rest."""
        now_s = link.state.stamp_ns / 1e9
        velocity = self._wishes.value_now("velocity", now_s)
        if velocity is not None and velocity.any():
            self._walked_s = now_s
        # A crouch could press any hand on a table, so both arms must be able to give way.
        has_height = self._wishes.value_now("height_m", now_s) is not None
        sides = [
            side
            for side in g1.SIDES
            if has_height or self._wishes.mentions(side, now_s) or _is_moving(self._plans.get(side))
        ]
        parts = {ARM_PART[side] for side in sides}
        if has_height or now_s < self._walked_s + _KEEP_BASE_S:
            parts.add("base")
        for side in self._plans.keys() - sides:
            del self._plans[side]
            self._wishes.forget(side)
            self._detours.forget(side)
        if parts != self._parts:
            self._parts = parts
            await link.hold(*sorted(parts))
        if new_sides := [side for side in sides if side not in self._plans]:
            await self._begin_plans(link, new_sides)

    async def _begin_plans(self, link: BodyLink, sides: list[g1.Side]) -> None:
        """An arm that was taken from another command is left until it has braked."""
        now_ns = self._tick_ns(link.state)
        now_rad = await link.reference_rad(now_ns)
        braked_rad = await link.reference_rad(now_ns + 2 * BRAKING_NS)
        for side in sides:
            if np.abs(braked_rad - now_rad)[g1.limb_indices(side)].max() < _AT_REST_RAD:
                self._plans[side] = self._arms.at_rest(side, braked_rad, now_ns)

    def _tick_ns(self, state: RobotState) -> int:
        return self._origin_ns + round((state.stamp_ns - self._origin_ns) / g1.TICK_NS) * g1.TICK_NS

    async def _step(self, link: BodyLink, state: RobotState) -> None:
        """Send new plans. If they come too late the old ones run on, and the next start later."""
        now_s = state.stamp_ns / 1e9
        earliest_ns = self._tick_ns(state) + self._lead_ticks * g1.TICK_NS
        start_ns = max([earliest_ns, *(plan.tick_0_ns for plan in self._plans.values())])
        plans, velocity, height_m, no_room = {}, None, None, ""
        if self._plans:
            plans = self._renewed_plans(link, state, start_ns)
        if tells_base := "base" in self._parts and now_s >= self._base_told_s + _BASE_PERIOD_S:
            self._base_told_s = now_s
            velocity, no_room = self._velocity(state)
            if (wanted_m := self._wishes.value_now("height_m", now_s)) is not None and plans:
                height_m = self._surroundings.lowest_clear_m(float(wanted_m[0]), state)
                no_room = no_room or (_NO_ROOM if height_m > wanted_m[0] else "")
                height_m = self._surroundings.gently_m(height_m, state)
        if not (plans or tells_base):
            return
        paths = [plan.path(side) for side, plan in plans.items()]
        answer = await link.stream(StreamStep(start_ns, paths, velocity, height_m))
        if tells_base:
            self._base_hindrance = answer.base_hindrance or no_room
        self._timely_ticks = self._timely_ticks + 1 if answer.is_in_time else 0
        self._late_plans = 0 if answer.is_in_time else self._late_plans + 1
        if not answer.is_in_time:
            self._lead_ticks = min(2 * self._lead_ticks, _LONGEST_LEAD_TICKS)
            return
        self._plans = plans
        if self._timely_ticks % _TIMELY_TICKS == 0:
            self._lead_ticks = max(3 * self._lead_ticks // 4, 1)

    def _velocity(self, state: RobotState) -> tuple[Floats, str]:
        """What the base is told, and why if that is to stop short."""
        if (wanted := self._wishes.value_now("velocity", state.stamp_ns / 1e9)) is None:
            return np.zeros(3), ""
        try:
            return self._surroundings.safe_velocity(wanted, state), ""
        except MotionError as error:
            return np.zeros(3), str(error)

    def _renewed_plans(
        self, link: BodyLink, state: RobotState, start_ns: int
    ) -> dict[g1.Side, ArmPlan]:
        self._surroundings.update(state)
        self._detours.watch(self._plans, state, self._surroundings.scene)
        return self._arms.renewed(
            self._plans,
            self._wishes,
            state,
            start_ns,
            detours_rad=self._detours.ways_rad(start_ns / 1e9 + AIMED_TICKS * g1.TICK_S),
            is_walking=bool(link.arbiter_status.playing),
        )

    def _show_hindrances(self, now_s: float) -> None:
        hindrances: dict[str, str] = {
            ARM_PART[s]: plan.hindrance for s, plan in self._plans.items()
        }
        if self._lead_ticks > _SLUGGISH_LEAD_TICKS:
            hindrances = dict.fromkeys(hindrances, _TOO_LATE)
        if "base" in self._parts:
            hindrances["base"] = self._base_hindrance
        if now_s < self._refused_s + _NOTE_S:
            hindrances["targets"] = self._refusal
        self.result.hindrances = {part: why for part, why in hindrances.items() if why}


def _is_moving(plan: ArmPlan | None) -> bool:
    return bool(plan and np.ptp(plan.rows_rad, axis=0).max() > 0.005)
