"""The arbiter: every command to the body passes here, and each state gets one answer."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats, finite_array
from mpact_core.bend import UPRIGHT, Bend
from mpact_core.errors import InputError, MotionError, require_choice
from mpact_core.paths import ArmPath
from mpact_core.state import JointCommand, RobotState
from mpact_policy.clearance import STREAMED_MARGIN_M, Clearance
from mpact_policy.controller import Controller
from mpact_policy.factory_walk import FactoryWalk
from mpact_policy.model import TrackerModel
from mpact_policy.ownership import ARM_PART, FINISHED, PARTS, Claim, Ownership, Part
from mpact_policy.settings import SHIPPED_LIBRARY, TrackerSettings
from mpact_policy.skills.driving import COMMAND_LIFETIME_NS, Driving, velocity_of_sticks
from mpact_policy.skills.library import SkillLibrary
from mpact_policy.skills.player import SkillPlayer
from mpact_policy.skills.repertoire import LoadedChoreography

NOT_FOLLOWING = "the supervisor is not passing on commands; see why with: mpact status"
STOPPED = "it was told to stop"
SUPERVISOR_TOOK_OVER = "the supervisor took over; see why with: mpact status"
_STILL_COMMANDED = "it was told to stop; send a zero velocity, or none for half a second, to go on"
_LOWERING_RAD_S = 1.5
_SLOWEST_PACE = 0.1


@dataclass(frozen=True)
class ArbiterStatus:
    """Who has what, and what really applies."""

    owners: dict[Part, str]  # the name of the command that has each part; a free part is left out
    playing: str  # the skill that is playing, or "driving"; empty while it stands still
    steering: dict[str, float]
    refusal: str  # why velocity commands are being ignored, while they are


@dataclass(frozen=True, eq=False)
class StreamStep:
    """What a stream of targets wants of the body at one tick."""

    start_ns: int  # of the paths, each of which replaces what its arm had from then on
    paths: Sequence[ArmPath]
    velocity: Floats | None = None
    height_m: float | None = None  # of the pelvis


@dataclass(frozen=True)
class StreamAnswer:
    """What became of a `StreamStep`."""

    is_in_time: bool  # if not, the arms keep to their earlier paths
    base_hindrance: str = ""  # why the velocity or the height is not followed


class Arbiter:
    """Gives the base and each arm to one command at a time.

    A command that is accepted takes the parts that it moves, and ends the claims that had them. One
    that is refused raises a MotionError, and disturbs nobody. Motion whose claim has ended comes to
    rest. An arm that nobody has placed goes with the base's skill.
    """

    def __init__(
        self, model: TrackerModel, settings: TrackerSettings, library: SkillLibrary | None
    ) -> None:
        self.controller = Controller(model, settings.control, odometry=settings.odometry)
        self.ownership = Ownership()
        self._control = settings.control
        self._player = SkillPlayer(model, library, settings, self.controller) if library else None
        self._walk = FactoryWalk() if settings.control == "arms" else None
        self.clearance = self._player.clearance if self._player else Clearance(settings.table_m)
        self._state: RobotState | None = None
        self._movers: dict[Part, Claim] = {}  # who began the motion that each part is in
        self._just_taken: set[Part] = set()  # since the last tick, and after any new skill
        self._refusal, self._refused_ns = "", 0
        self._deaf_until_ns = 0
        self._bender: tuple[Claim, float] | None = None  # who last bent the body, and at what pace
        self._croucher: Claim | None = None  # the stream that last set the height

    @property
    def player(self) -> SkillPlayer:
        """What plays whole-body motion, or a MotionError that says why there is none."""
        if self._control == "arms":
            raise MotionError("whole-body motion needs whole-body mode, and this is arms mode")
        if not self._player:
            raise MotionError("there is no skill library; name one with the parameter library")
        return self._player

    @property
    def playing(self) -> str:
        """What made the last skill; empty if the reference alone did."""
        if self._walk and self._walk.is_moving:
            return Driving.name
        return self._player.blender.playing if self._player else ""

    def state_in_control(self) -> RobotState:
        """The latest state, or a MotionError if commands would not reach the robot."""
        if not (self._state and self._state.following):
            raise MotionError(NOT_FOLLOWING)
        return self._state

    def status(self) -> ArbiterStatus:
        """Who has what now."""
        owners = {part: claim.name for part, claim in self.ownership.owners.items()}
        steering = self._player.steering.wanted if self._player else {}
        if steering:
            owners.setdefault("base", "steering")
        return ArbiterStatus(owners, self.playing, steering, self._refusal)

    def step(self, state: RobotState) -> JointCommand:
        """Answer one state."""
        self._state, player = state, self._player
        if state.following:
            self._advance(state)
        else:
            self.ownership.end_all(SUPERVISOR_TOOK_OVER)
            self._movers.clear()
            if player:
                player.drop()
        if state.stamp_ns - self._refused_ns > COMMAND_LIFETIME_NS:
            self._refusal = ""
        self._just_taken = set()
        window = self.controller.look_ahead(state, in_control=state.following)
        command = (player.blender if player else self.controller).answer(state, window)
        if self._walk:
            return replace(command, base_velocity=self._advance_walk(self._walk, state))
        return command

    def hold(self, claim: Claim, parts: Collection[Part]) -> int:
        """Let a claim have these parts and no others. Returns when its arms will be at rest."""
        now_ns = self._state_for(claim).stamp_ns
        for part in parts:
            require_choice("part", part, PARTS)
        self.ownership.take(claim, *parts)
        self.ownership.give_up(claim, *(part for part in PARTS if part not in parts))
        reference, at_rest_ns = self.controller.reference, now_ns
        for side, part in ARM_PART.items():
            if part in parts:
                if self._movers.get(part) is not claim:
                    self._begin_motion(claim, part)
                    reference.brake(side, now_ns)
                at_rest_ns = max(at_rest_ns, reference.at_rest_ns(side))
        return at_rest_ns

    def follow_arm_path(self, claim: Claim, path: ArmPath, start_ns: int = 0) -> int:
        """Run a path that begins where the reference has the arm. Returns when it ends."""
        now_ns = self._state_for(claim).stamp_ns
        end_ns = self.controller.reference.follow(path, start_ns, now_ns)
        self._begin_motion(claim, ARM_PART[path.side])
        return end_ns

    def bend(self, claim: Claim, bend: Bend, pace: float = 1.0) -> int:
        """Crouch and lean on the spot, for as long as the claim has the base. Returns its end."""
        now_ns = self._state_for(claim).stamp_ns
        if not _SLOWEST_PACE <= pace <= 1:
            raise InputError(f"the pace must be from {_SLOWEST_PACE} to 1, not {pace}")
        if self._control == "arms":
            raise MotionError("bending needs whole-body mode, and this is arms mode")
        if self.playing:
            raise MotionError("the robot can bend only while it stands still")
        self.ownership.take(claim, "base")
        self._bender, self._croucher = (claim, pace), None
        return self.controller.reference.bend(bend, now_ns, pace)

    def stream(self, claim: Claim, step: StreamStep) -> StreamAnswer:
        """Take one tick of a stream. A base that may not move does not hold up the arms."""
        state = self._state_for(claim)
        # The tick after this state's has been answered with already.
        is_in_time = step.start_ns > state.stamp_ns + g1.TICK_NS // 2
        for path in step.paths if is_in_time else ():
            self.controller.reference.follow_from(path, step.start_ns, state.stamp_ns)
            self._begin_motion(claim, ARM_PART[path.side])
        try:
            if step.velocity is not None:
                self._drive(claim, step.velocity, STREAMED_MARGIN_M)
            if step.height_m is not None:
                self._crouch(claim, step.height_m, state)
        except MotionError as error:
            return StreamAnswer(is_in_time, str(error))
        return StreamAnswer(is_in_time)

    def brake_arms(self) -> None:
        """Bring both arms to rest, and end the claims on them."""
        for side, part in ARM_PART.items():
            self.ownership.evict(part, "brake_arms")
            self._movers.pop(part, None)
            self.controller.reference.brake(side, self.state_in_control().stamp_ns)

    def perform(self, claim: Claim, choreography: LoadedChoreography) -> None:
        """Play a choreography from the next tick. The claim ends with it, as FINISHED."""
        self.player.begin(choreography, self._state_for(claim))
        self._begin_motion(claim, "base")

    def follow_plan(
        self, claim: Claim, name: str, skills: Floats, stamp_ns: int, *, is_first: bool
    ) -> None:
        """Play a planner's skills for the ticks after `stamp_ns`. Later ones continue it."""
        state = self._state_for(claim)
        if is_first:
            self.player.begin_plan(name, skills, stamp_ns, state)
            self._begin_motion(claim, "base")
        elif self._movers.get("base") is claim:
            self.player.continue_plan(skills, stamp_ns)
        else:
            raise MotionError("the plan came too late, or another command has the base")

    def drive(self, claim: Claim, velocity: Floats) -> None:
        """Walk for half a second: forward and left in m/s, and turning in rad/s."""
        self._drive(claim, velocity, STREAMED_MARGIN_M if claim.ends_with_motion else 0.0)

    def teleoperate(self, source: str, velocity: Floats) -> None:
        """Drive for something that streams velocities and makes no claim, such as `cmd_vel`."""
        velocity = finite_array("the velocity", velocity, (3,))
        if not (velocity.any() or self._is_in_control):  # it stands already
            return
        state = self.state_in_control()
        try:
            self._require_heard(velocity, state.stamp_ns)
            if self._player and self._player.awaits_velocity:
                self._player.drive(velocity, state)
            else:
                self.drive(self.claim_while_moving(source, "base"), velocity)
        except MotionError as error:
            self._refusal, self._refused_ns = str(error), state.stamp_ns
            raise

    def steer(self, amounts: Mapping[str, float], *, release: bool = False) -> dict[str, float]:
        """Ramp controls to these amounts, and return all that then apply."""
        self.player.steering.check(amounts)
        if not (any(amounts.values()) or self._is_in_control):  # the supervisor has released all
            return {}
        self.player.steer(amounts, self.state_in_control(), release=release)
        if any(amounts.values()) and not self.player.is_busy:  # its owner wanted it still
            self.ownership.evict("base", "steering")
        return self.player.steering.wanted

    def halt(self) -> None:
        """End every command and all steering, and come to a stand. Nothing latches."""
        self.ownership.end_all(STOPPED)
        self._deaf_until_ns = self.state_in_control().stamp_ns + COMMAND_LIFETIME_NS
        self.brake_arms()
        if self._player:
            self._player.steering.release()

    def claim_while_moving(self, name: str, part: Part) -> Claim:
        """The claim for a sender that makes none of its own: its last, if that still holds."""
        owner = self.ownership.owners.get(part)
        if owner and owner.ends_with_motion and owner.name == name:
            return owner
        return Claim(name, ends_with_motion=True)

    @property
    def _is_in_control(self) -> bool:
        return bool(self._state and self._state.following)

    def _state_for(self, claim: Claim) -> RobotState:
        if claim.outcome:
            raise MotionError(claim.outcome)
        return self.state_in_control()

    def _require_heard(self, velocity: Floats, now_ns: int) -> None:
        """A stream of velocities that was running when the robot was stopped must not undo that."""
        if not velocity.any():
            self._deaf_until_ns = 0
        elif now_ns < self._deaf_until_ns:
            self._deaf_until_ns = now_ns + COMMAND_LIFETIME_NS
            raise MotionError(_STILL_COMMANDED)

    def _drive(self, claim: Claim, velocity: Floats, margin_m: float) -> None:
        state, velocity = self._state_for(claim), finite_array("the velocity", velocity, (3,))
        if velocity.any() or self._movers.get("base") is claim:
            try:
                velocity = self.clearance.safe_velocity(velocity, state, margin_m)
            except MotionError:
                if self._movers.get("base") is claim:  # or its last velocity would run on
                    self._command_walk(np.zeros(3), state)
                raise
            self._command_walk(velocity, state)
            self._begin_motion(claim, "base")

    def _crouch(self, claim: Claim, height_m: float, state: RobotState) -> None:
        if self._control == "arms":
            raise MotionError("a height needs whole-body mode, and this is arms mode")
        if self.playing:
            raise MotionError("the height applies once the robot stands still")
        self.ownership.take(claim, "base")
        self._bender, self._croucher = None, claim
        self.controller.reference.crouch_to(height_m, state.stamp_ns)

    def _begin_motion(self, claim: Claim, part: Part) -> None:
        self.ownership.take(claim, part)
        self._movers[part] = claim
        self._just_taken = set() if part == "base" else self._just_taken | {part}

    def _advance(self, state: RobotState) -> None:
        if state.remote_sticks.any():
            with suppress(MotionError):  # the status shows it
                self.teleoperate("the remote", velocity_of_sticks(state.remote_sticks))
        if self._bender and self.ownership.owners.get("base") is not self._bender[0]:
            self.controller.reference.bend(UPRIGHT, state.stamp_ns, self._bender[1])
            self._bender = None
        # A stream's crouch outlasts it, since rising would carry the hands away from their work.
        croucher = self._croucher
        if croucher and self.ownership.owners.get("base", croucher).name != croucher.name:
            self.controller.reference.bend(UPRIGHT, state.stamp_ns)
            self._croucher = None
        for side, part in ARM_PART.items():
            if mover := self._movers.get(part):
                self._advance_arm(side, mover, state.stamp_ns)
        if self._player:
            self._advance_base(self._player, state)

    def _advance_arm(self, side: g1.Side, mover: Claim, now_ns: int) -> None:
        reference, part = self.controller.reference, ARM_PART[side]
        if mover.ends_with_motion and reference.at_rest_ns(side) <= now_ns:
            self.ownership.end(mover, FINISHED)
        if self.ownership.owners.get(part) is not mover:
            del self._movers[part]
            reference.brake(side, now_ns)

    def _advance_base(self, player: SkillPlayer, state: RobotState) -> None:
        mover = self._movers.get("base")
        if mover and self.ownership.owners.get("base") is not mover:
            del self._movers["base"]
            mover = None
            player.stop(state)
        try:
            has_finished = player.advance(state)
        except MotionError as error:
            if mover:
                self.ownership.end(mover, str(error))
            self._refusal, self._refused_ns = str(error), state.stamp_ns
            return
        if mover and (has_finished or (mover.ends_with_motion and not player.is_busy)):
            self.ownership.end(mover, FINISHED)
        if player.take_wish_for_arms() and mover:
            self._give_arms_to_skill(mover, state)

    def _command_walk(self, velocity: Floats, state: RobotState) -> None:
        if self._walk:
            self._walk.command(velocity, state.stamp_ns)
        else:
            self.player.drive(velocity, state)

    def _advance_walk(self, walk: FactoryWalk, state: RobotState) -> Floats:
        mover = self._movers.get("base")
        if not mover or self.ownership.owners.get("base") is not mover:
            self._movers.pop("base", None)
            walk.stop()
        walk.advance(state.stamp_ns)
        if mover and mover.ends_with_motion and not walk.is_moving:
            self.ownership.end(mover, FINISHED)
        return walk.velocity

    def _give_arms_to_skill(self, skill: Claim, state: RobotState) -> None:
        """A skill begins a tick after it was asked for, and must not displace a newer command."""
        for side, part in ARM_PART.items():
            if part not in self._just_taken:
                self._movers.pop(part, None)
                if self.ownership.owners.get(part) is not skill:
                    self.ownership.evict(part, skill.name)
                self.controller.reference.lower_arm(side, state.stamp_ns, _LOWERING_RAD_S)


def load_library(model: TrackerModel, settings: TrackerSettings) -> SkillLibrary | None:
    """The skill library that the settings name, if this robot can play it."""
    folder = Path(settings.library)
    wants_library = settings.library and settings.control == "whole-body"
    if wants_library and model.can_use(folder, "library", folder == SHIPPED_LIBRARY):
        return SkillLibrary.load(model, folder)
    return None
