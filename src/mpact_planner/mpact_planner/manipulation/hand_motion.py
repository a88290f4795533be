"""Moving one hand to a contact and away again, by primitives that flow into each other.

The predictor decides from where the path so far ends, so it runs ahead of the arm. The arm stops
only where something has to be felt.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError, UnreachableError
from mpact_core.hand import TRANSLATION, FeltHand, HandState
from mpact_core.paths import SETTLING_NS, ArmPath
from mpact_core.state import RobotState
from mpact_ik.collision import NOTHING_SEEN, Surroundings
from mpact_ik.limb import Limb
from mpact_ik.planner import ArmPlanner, PathDraft
from mpact_ik.timing import ARM, FINGERS, Timing
from mpact_planner.manipulation.contact import (
    UP,
    Approach,
    Stance,
    about_vertical,
    in_frame,
    lengths,
    postures_over_a_table,
    shifted,
    with_aperture,
)
from mpact_planner.manipulation.grasps import fingertips_m, hand_at, palm_down
from mpact_planner.manipulation.predictor import (
    VERBS,
    Choice,
    GeometryPredictor,
    HandStepObservation,
    PredictorInput,
    Verb,
)
from mpact_planner.manipulation.senses import StepSenses
from mpact_planner.predictor import Candidate, Decision, Observation
from mpact_policy.link import BodyLink

_CARRYING_SPEED = 0.7  # a share of the limits: any faster, and a turn flings things from the pinch
_PASSING_GAPS_M = (0.025, 0.012, 0.001)  # a moving arm strays further from its path
_LEAD_TICKS = 4  # a path's next ticks are left as they are, since they may pass while it is sent
# Where the fingertips wait, out of view: ahead of the shoulder, out from it, and over the table.
_READY_M = ((0.24, 0.19, 0.12), (0.24, 0.19, 0.2), (0.17, 0.24, 0.14), (0.2, 0.22, 0.3))
_READY_APERTURE_M = 0.09
_LOOSENINGS, _STILL_PRESSING_M = 2, 0.008
_SPLAY_RAD = np.array([0.0, 0.0, 0.0, -0.5, -0.3, 0.15, 0.0])
_FAR_TURN_RAD = 1.5
_GRIP_M, _GRIP_STEP_M = 0.02, 0.015  # a grip closes by more than one, and moves by under the other


class Chooser(Protocol):
    """The geometry predictor, or what a taught task puts in its place."""

    def decide(self, situation: PredictorInput, side: g1.Side) -> Choice:
        """The candidates for the next primitive."""


class HandTools(NamedTuple):
    """What every hand's motion is made with."""

    arms: ArmPlanner
    predictor: Chooser
    max_primitives: int


class HandMotion:
    """One hand's motion during hand steps. Contacts are in odom.

    Methods that send a path return before it ends, unless they say otherwise.
    """

    def __init__(
        self,
        side: g1.Side,
        link: BodyLink,
        senses: StepSenses,
        reference_rad: Floats,
        tools: HandTools,
        imagined: RobotState | None = None,
    ) -> None:
        """With an `imagined` state, it only says what the hand could reach from there."""
        self._imagined = imagined
        self.side, self.link, self.senses = side, link, senses
        self._arms, self._predictor, self._max_primitives = tools
        self._timing = Timing(tools.arms.settings)
        self._reference_rad, self._joints = reference_rad, g1.limb_indices(side)
        self._sent = ArmPath(side, reference_rad[None, self._joints])
        self._end_ns = link.state.stamp_ns
        self._decisions: list[tuple[Observation, Decision, Candidate]] = []  # of the next path

    @property
    def felt(self) -> FeltHand:
        """The hand as it is measured, in the torso's frame."""
        return self._arms.kinematics.felt_hand(self.link.state, self.side)

    @property
    def in_odom(self) -> HandState:
        """The hand as it is measured, in odom."""
        odom_from_torso = self._arms.kinematics.torso_from_odom(self.link.state).inverse()
        return in_frame(self.felt.measured, odom_from_torso)

    @property
    def held_up_m(self) -> float:
        """How much higher the fingertips are than they were sent, as when they press on a thing."""
        kinematics, heights_m = self._arms.kinematics, []
        for joint_rad in (self.link.state.joint_rad, self._planned_rad()):
            kinematics.update(joint_rad)
            tips = (kinematics.torso_from(f"{self.side}_{tip}_tip") for tip in ("thumb", "index"))
            heights_m.append([tip.translation[2] for tip in tips])
        measured_m, sent_m = np.array(heights_m)
        return float((measured_m - sent_m).max())

    def limb_among(self, surroundings: Surroundings) -> tuple[Limb, Stance]:
        """The arm, ready to say what it can reach from where its path ends."""
        state = self._imagined or self.link.state
        limb = self._arms.limb(self.side, state, self._planned_rad(), surroundings)
        return limb, Stance.of(limb, self._arms.kinematics.torso_from_odom(state))

    async def reach(
        self, verb: Verb, approach: Approach, surroundings: Surroundings, table_m: float
    ) -> None:
        """Head for where the approach begins. Returns when it is time to look, and to close in."""
        self.senses.show_grasp(self.side, approach.contact.hand)
        draft, stance = self._draft_passing(surroundings, approach.before_rad)
        hand = in_frame(draft.limb.hand(draft.end_rad), stance.torso_from_odom.inverse())
        turn_rad = lengths(hand.effect_to(approach.contact.hand)[3:6])
        if fingertips_m(hand, self.side)[2] < table_m or turn_rad > _FAR_TURN_RAD:
            # Primitives know nothing of the table's edge, so IK brings the hand out over it.
            with suppress(UnreachableError):
                self._go_to_ready(draft, stance, table_m, approach)
        self._add_primitives(draft, stance, verb, approach, until_look=True)
        await self._send(draft)
        await self.until_slowing()

    async def act(self, verb: Verb, approach: Approach, surroundings: Surroundings) -> None:
        """Close in, and grip, let go or press. Returns when that is over."""
        self.senses.show_grasp(self.side, approach.contact.hand)
        draft, stance = self._draft(surroundings)
        self._add_primitives(draft, stance, verb, approach)
        await self._send(draft)
        await self.link.wait_until(self._end_ns)

    async def splay(self) -> None:
        """Lift one finger beyond the other. A round thing may stay wedged between the two."""
        draft, _ = self._draft(NOTHING_SEEN)  # a finger that meets a wall gives way
        splayed_rad = draft.end_rad.copy()
        splayed_rad[FINGERS] += g1.PINCH_SIGN[self.side] * _SPLAY_RAD
        draft.go_through([draft.end_rad, splayed_rad])
        await self._send(draft)
        await self.link.wait_until(self._end_ns)

    async def loosen(self) -> None:
        """Open further for as long as the fingers still press on what they were to let go of."""
        for _ in range(_LOOSENINGS):
            if self.felt.squeeze_m < _STILL_PRESSING_M:
                return
            draft, _ = self._draft(NOTHING_SEEN)  # a finger that meets a wall gives way
            hand = draft.limb.hand(draft.end_rad)
            draft.go_to(with_aperture(hand, hand.aperture_m[0] + self.felt.squeeze_m + 0.015))
            await self._send(draft)
            await self.link.wait_until(self._end_ns)

    async def depart(self, verb: Verb, approach: Approach, surroundings: Surroundings) -> None:
        """Lift what was gripped, or leave what was let go or touched."""
        draft, stance = self._draft(surroundings)
        self._add_primitives(draft, stance, verb, approach, has_acted=True)
        await self._send(draft)

    async def back_off(self, approach: Approach, surroundings: Surroundings) -> None:
        """After a miss, open the fingers and go back along the approach, if that is clear."""
        draft, stance = self._draft(surroundings)
        contact = approach.contact.in_frame(stance.torso_from_odom)
        opened = with_aperture(draft.limb.hand(draft.end_rad), contact.hand.aperture_m[0])
        for hand in (shifted(opened, 0.005 * UP), contact.before):
            with suppress(UnreachableError):
                draft.go_to(hand)
        await self._send(draft)

    async def withdraw(self, surroundings: Surroundings, table_m: float) -> None:
        """Go out of the camera's way, if there is room."""
        draft, stance = self._draft_passing(surroundings)
        with suppress(UnreachableError):
            self._go_to_ready(draft, stance, table_m)
        await self._send(draft)

    async def until_slowing(self) -> None:
        """Wait for the last moment at which another path can flow out of the running one."""
        early_ticks = self._timing.ramp_ticks + _LEAD_TICKS
        await self.link.wait_until(self._end_ns - early_ticks * g1.TICK_NS)

    async def until_still(self, for_ns: int = 0) -> None:
        """Wait until the arm has come to rest, and has been still for so long."""
        await self.link.wait_until(self._end_ns + SETTLING_NS + for_ns)

    def _planned_rad(self) -> Floats:
        """All of g1.JOINTS, where the path so far ends."""
        joint_rad = self._reference_rad.copy()
        joint_rad[self._joints] = self._sent.joint_rad[-1]
        return joint_rad

    def _left_to_go_rad(self) -> Floats:
        """The rest of the path that was sent; or one row, if that is over."""
        ticks = max(round((self._end_ns - self.link.state.stamp_ns) / g1.TICK_NS), 0)
        return self._sent.joint_rad[-ticks - 1 :]

    def _draft(self, surroundings: Surroundings) -> tuple[PathDraft, Stance]:
        limb, stance = self.limb_among(surroundings)
        self._decisions = []
        is_carrying = surroundings.held_in_wrist_m is not None and surroundings.extra_gap_m > 0
        self._timing = Timing(self._arms.settings, _CARRYING_SPEED if is_carrying else 1.0)
        return PathDraft(limb, self._timing, self._left_to_go_rad()[-1]), stance

    def _draft_passing(
        self, surroundings: Surroundings, goal_rad: Floats | None = None
    ) -> tuple[PathDraft, Stance]:
        """A draft that keeps the widest gap from the scene that its goal allows."""
        for gap_m in _PASSING_GAPS_M:
            draft, stance = self._draft(replace(surroundings, extra_gap_m=gap_m))
            if goal_rad is None or draft.limb.obstacles.is_clear(goal_rad):
                break
        return draft, stance

    def _go_to_ready(
        self, draft: PathDraft, stance: Stance, table_m: float, approach: Approach | None = None
    ) -> None:
        forward, left, _ = stance.torso_from_odom.rotation
        rotation = about_vertical(np.arctan2(forward[1], forward[0])) @ palm_down(self.side)
        aperture_m = np.nan if self.felt.is_gripping else _READY_APERTURE_M
        first_rad = approach.before_rad if approach else draft.end_rad
        near_rad = [
            _with_fingers_of(draft, limb_rad)
            for limb_rad in (first_rad, *postures_over_a_table(self.side))
        ]
        for ahead_m, out_m, up_m in _READY_M:
            tips_m = stance.shoulder_m + ahead_m * forward - stance.inward * out_m * left
            tips_m[2] = table_m + up_m
            ready = in_frame(
                hand_at(tips_m, rotation, aperture_m, self.side), stance.torso_from_odom
            )
            with suppress(UnreachableError):
                ready_rad = draft.limb.pose_for(ready, near_rad)
                break
        else:
            raise UnreachableError("there is no room for the hand beside the camera's view")
        draft.go_through(draft.limb.way_to_poses(draft.end_rad, [ready_rad]))

    def _add_primitives(
        self,
        draft: PathDraft,
        stance: Stance,
        verb: Verb,
        approach: Approach,
        *,
        has_acted: bool = False,
        until_look: bool = False,
    ) -> None:
        """Add what the predictor chooses, until it is done or, if so asked, wants a look.

        IK goes round a primitive that would end in an obstacle.
        """
        contact, hand = (
            approach.contact.in_frame(stance.torso_from_odom),
            draft.limb.hand(draft.end_rad),
        )
        goal = contact.after if has_acted else contact.before if until_look else contact.hand
        goal_rad = approach.before_rad if until_look else approach.contact_rad
        is_behind = False  # whether the path has fallen behind the primitives
        has_gone_round = False
        for _ in range(self._max_primitives):
            situation = PredictorInput(
                np.array(VERBS.index(verb)), np.array(has_acted), hand, contact
            )
            choice = self._predictor.decide(situation, self.side)
            if choice.decision.done or (until_look and choice.wants_look):
                break
            candidates, chosen = choice.decision.candidates, choice.decision.candidates[0]
            felt = FeltHand(hand, self.felt.squeeze_m)
            observation = Observation(felt, verb)
            if isinstance(self._predictor, GeometryPredictor):  # no other can be replayed from it
                observation = HandStepObservation(felt, verb, situation=situation)
            try:
                chosen = _add_first_clear(draft, hand, candidates, goal, goal_rad)
                hand, is_behind = draft.limb.hand(draft.end_rad), False
            except UnreachableError:
                hand, is_behind = hand.after(chosen.effect), True
                if not until_look:  # no pose may be left out this near to the object
                    if has_gone_round:
                        raise
                    _go_round(draft, approach, goal)
                    hand, is_behind, has_gone_round = draft.limb.hand(draft.end_rad), False, True
            self._decisions.append((observation, choice.decision, chosen))
        else:
            raise MotionError(f"{self._max_primitives} primitives did not bring the hand there")
        if is_behind:
            if verb == "place":  # an approach's own fingers do not squeeze
                goal_rad = _with_fingers_of(draft, goal_rad)
            draft.go_through(draft.limb.way_to_poses(draft.end_rad, [goal_rad]))

    async def _send(self, draft: PathDraft) -> None:
        left_rad = self._left_to_go_rad()
        try:
            await self._follow(draft, left_rad)
        except MotionError:
            # Planning took so long that the arm has passed the join. A command that was ended
            # raises again from the wait.
            await self.link.wait_until(self._end_ns)
            await self._follow(draft, left_rad[-1:])
        for decision in self._decisions:
            self.senses.announce(*decision, self.side)

    async def _follow(self, draft: PathDraft, left_rad: Floats) -> None:
        kept = min(_LEAD_TICKS, len(left_rad) - 1)
        path_rad = np.concatenate([left_rad[:kept], draft.path(left_rad[kept:]).joint_rad])
        if len(path_rad) > len(left_rad):
            path, start_ns = (
                ArmPath(self.side, path_rad),
                self._end_ns - (len(left_rad) - 1) * g1.TICK_NS,
            )
            self._end_ns, self._sent = await self.link.follow_arm_path(path, start_ns), path


def _with_fingers_of(draft: PathDraft, limb_rad: Floats) -> Floats:
    """An arm's pose with the fingers as the draft leaves them, so that what they hold stays."""
    return np.concatenate([limb_rad[ARM], draft.end_rad[FINGERS]])


def _go_round(draft: PathDraft, approach: Approach, goal: HandState) -> None:
    """Go to a pose at or near the contact by IK alone: directly, or by way of the approach."""
    limb, start_rad = draft.limb, draft.end_rad
    near_rad, before_rad = (
        _with_fingers_of(draft, limb_rad)
        for limb_rad in (approach.contact_rad, approach.before_rad)
    )
    end_rad = limb.pose_for(with_aperture(goal, np.nan), [near_rad])
    if not limb.is_direct(start_rad, end_rad):
        draft.go_through(limb.way_to_poses(start_rad, [before_rad]))
    draft.go_through(limb.way_to_poses(draft.end_rad, [end_rad]))


def _add_first_clear(
    draft: PathDraft,
    hand: HandState,
    candidates: list[Candidate],
    goal: HandState,
    goal_rad: Floats,
) -> Candidate:
    """Add the first candidate that the arm can carry out, its elbow swinging towards `goal_rad`."""
    refusal = UnreachableError("something stands in the way of the hand")
    for candidate in candidates:
        target = hand.after(candidate.effect)
        step_m, rest_m = (
            lengths(candidate.effect[TRANSLATION]),
            lengths(goal.position_m - target.position_m),
        )
        near_rad = draft.end_rad + step_m / (step_m + rest_m + 0.02) * (goal_rad - draft.end_rad)
        # Fingers stop at what they close on, and the room to let go was checked with the approach.
        change_m, is_closed = target.aperture_m[0] - hand.aperture_m[0], hand.aperture_m[0] < 0
        is_at_contact = step_m < _GRIP_STEP_M and (change_m < -_GRIP_M or is_closed)
        checked = with_aperture(target, hand.aperture_m[0]) if is_at_contact else target
        try:
            end_rad = draft.limb.pose_for(checked, [near_rad, goal_rad])
        except UnreachableError as error:
            refusal = error
            continue
        if draft.limb.is_direct(draft.end_rad, end_rad):
            end_rad[FINGERS] = draft.limb.pinch.fingers_rad(target.aperture_m[0])
            draft.go_through([draft.end_rad, end_rad])
            return candidate
    raise refusal
