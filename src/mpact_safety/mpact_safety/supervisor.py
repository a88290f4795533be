"""The supervisor decides, every tick, what the motors are given. It is their only writer."""

from dataclasses import dataclass, replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.description import joint_limits
from mpact_core.state import JointCommand, MotorCommand, RobotState, SensorReading
from mpact_policy.heading import SteadyHeading
from mpact_policy.model import TrackerModel
from mpact_policy.odometry import LegOdometry
from mpact_safety.arm_hold import ArmHold
from mpact_safety.arm_loads import ArmLoads
from mpact_safety.arms import ARMS_KP_NM_RAD, ArmsSequence
from mpact_safety.commands import CommandGate, with_gains, with_limp_joints, within_limits
from mpact_safety.faults import FAULTS, Response
from mpact_safety.findings import Finding, to_readings
from mpact_safety.guards import HealthGuards, MotionGuards, is_valid, what_is_invalid
from mpact_safety.health import ARM_LENDING_FSM_IDS, HEALTHY, WALKING_FSM_IDS, Health
from mpact_safety.modes import Mode, Sequence, Situation
from mpact_safety.remote import DRIVE, Gesture, GestureReader
from mpact_safety.slope import SlopeGuard
from mpact_safety.stand import BrakingStand
from mpact_safety.whole_body import WholeBodySequence

_STOCK = RobotSettings()
_SILENT_MODES = (Mode.IDLE, Mode.RELEASING, Mode.OFF)
_SHORTEST_RESTART_S = 3.0  # far less than a robot needs, and more than the arms' fade
_FASTEST_BASE = np.array([0.6, 0.3, 0.8])  # m/s, m/s and rad/s


@dataclass(frozen=True)
class Status:
    """What the supervisor tells the operator."""

    mode: str
    faults: list[str]  # latched
    conditions: list[str]  # the faults and warnings that hold now; any fault among them bars arming
    prompt: str
    readings: dict[str, float]  # also the faults' measurements; see mpact_safety.findings


class Supervisor:
    """Each tick: `observe` a reading, `submit` the tracker's answer if one comes, `decide`.

    The first reading must be valid. Only a simulated robot starts `engaged`. Without
    `odometry`, the supervisor's stand keeps its heading but not its place.
    """

    def __init__(
        self,
        model: TrackerModel,
        robot: RobotSettings = _STOCK,
        control: g1.Control = "whole-body",
        *,
        engaged: bool = False,
        odometry: bool = True,
    ) -> None:
        self.latched: dict[str, Finding] = {}  # each fault as it was first found
        self._control = control
        self._model, self._health = model, HEALTHY
        self._sequence = self._new_sequence(Mode.STANDING if engaged else Mode.IDLE)
        self.base_velocity: Floats = np.zeros(3)  # for Unitree's controller, as last decided
        self._stand = BrakingStand(model, odometry=odometry) if control == "whole-body" else None
        self._arm_hold = ArmHold(model.kp_nm_rad[g1.ARMS] if self._stand else ARMS_KP_NM_RAD)
        self._gate, self._gestures = CommandGate(control, model.kp_nm_rad), GestureReader()
        self._motion_guards, self._health_guards = MotionGuards(robot.body), HealthGuards()
        self._slope_guard = SlopeGuard()
        self._heading, self._odometry = SteadyHeading(), LegOdometry()
        self._arm_loads, self._limits = ArmLoads(robot), joint_limits(robot.body)
        self._is_limp = np.zeros(len(g1.JOINTS), bool)
        self._tracking = False
        self._is_braking = False  # a stop that has begun is finished, even if its fault is cleared
        self._invalid_ticks = 0
        self._last_target_rad: Floats | None = None
        self._prompt = ""
        self._reading: SensorReading

    @property
    def faults(self) -> list[str]:
        """The names of the latched faults, oldest first."""
        return list(self.latched)

    @property
    def mode(self) -> Mode:
        """What the robot's motors are following."""
        return Mode.TRACKING if self._tracking else self._sequence.mode

    @property
    def is_writing(self) -> bool:
        """Whether the decided command is to be sent. Until armed, the robot hears nothing."""
        return self.mode not in _SILENT_MODES and not self.may_have_restarted

    @property
    def may_have_restarted(self) -> bool:
        """Whether the robot that would hear a command might not be the one that was armed."""
        return self._health.has_restarted or self._health.silent_s > _SHORTEST_RESTART_S

    @property
    def weight(self) -> float:
        """In arms mode, our share of the arms beside Unitree's controller's."""
        return self._sequence.weight

    def observe(self, reading: SensorReading, health: Health = HEALTHY) -> RobotState:
        """Run the guards on a reading. Returns the state for the tracker node to answer."""
        if health.has_restarted:
            self._disarm()
        invalid = [] if is_valid(reading) else [what_is_invalid(reading)]
        self._invalid_ticks = self._invalid_ticks + 1 if invalid else 0
        if self._invalid_ticks:  # go on with the last good reading, as if this one had been lost
            reading = replace(self._reading, stamp_ns=reading.stamp_ns)
            health = replace(health, silent_s=max(health.silent_s, self._invalid_ticks * g1.TICK_S))
        self._reading, self._health = reading, health
        reading = self._heading.corrected(reading, self._odometry.stance)
        self._state = state = RobotState(
            **vars(reading),
            pelvis_position_m=self._odometry.update(reading),
            last_target_rad=reading.joint_rad
            if self._last_target_rad is None
            else self._last_target_rad,
            following=self._tracking,
            remote_sticks=np.nan_to_num(health.sticks).clip(-1, 1)
            if health.buttons == DRIVE and self._stand  # else Unitree's controller obeys them
            else np.zeros(3),
        )
        self._arm_loads.update(state)
        self._conditions: dict[str, Finding] = {}
        for finding in (*invalid, *self._check(state, health)):
            self._conditions.setdefault(finding.name, finding)
            if finding.name in FAULTS and self.mode is not Mode.IDLE:
                self.report(finding)
        return state

    def submit(self, command: JointCommand) -> None:
        """Offer the tracker node's answer to a state."""
        engaged = self._sequence.mode is Mode.STANDING and not (self.latched or self._is_braking)
        if fault := self._gate.submit(command, self._state, engaged=engaged):
            self.report(fault)

    def report(self, fault: str | Finding) -> None:
        """Latch a fault; also for those that only the bridge can see."""
        finding = Finding(fault) if isinstance(fault, str) else fault
        # A new dictionary, since a signal's handler may call this while the old one is being read.
        self.latched = self.latched | {finding.name: self.latched.get(finding.name, finding)}
        if finding.name == "arm_failure":
            self._is_limp[g1.JOINTS.index(finding.joint)] = True

    def clear_faults(self) -> list[str]:
        """Returns those that remain. Clearing never restarts a robot that was damped or let go."""
        self.latched = {name: f for name, f in self.latched.items() if name in self._conditions}
        if "arm_failure" not in self.latched:
            self._is_limp[:] = False
        return self.faults

    def decide(self) -> MotorCommand:
        """The motors' command for the state that was last observed."""
        state, sequence = self._state, self._sequence
        tracked = self._gate.take(state)
        if self._tracking and tracked is None and not self.latched:
            self.report(self._gate.expiry(state))
        gesture = self._gestures.read(self._health.buttons)
        if gesture is Gesture.CLEAR:
            self.clear_faults()

        was_standing = sequence.mode is Mode.STANDING
        responses = set(map(self._response_to, self.latched))
        is_sound = not (self.latched or any(name in FAULTS for name in self._conditions))
        may_arm = is_sound and self._gate.passed_dry_run
        may_let_go = bool(responses) and self._arm_hold.is_safe_to_let_go(state)
        now = Situation(state, self._health, gesture, responses, may_arm, may_let_go)
        if fault := sequence.advance(now):
            self.report(fault)
        self._prompt = sequence.prompt(now)
        if sequence.mode in (Mode.IDLE, Mode.DAMPING) and Response.LEAVE not in responses:
            self._prompt = self._why_not_ready() or self._prompt

        standing = sequence.mode is Mode.STANDING
        # A command that came before this tick's engagement has not been checked for a jump.
        may_track = standing and was_standing and not self.latched and not self._is_braking
        self._tracking = may_track and tracked is not None
        self.base_velocity = np.zeros(3)
        can_walk = self._control == "arms" and self._health.factory_fsm_id in WALKING_FSM_IDS
        if tracked and self._tracking and can_walk:
            self.base_velocity = tracked.base_velocity.clip(-_FASTEST_BASE, _FASTEST_BASE)
        target_rad: Floats | None
        if standing and not self._tracking:
            target_rad = self._own_target_rad(state, give_way=Response.YIELD in responses)
        else:
            self._stand_by(state)
            target_rad = tracked.target_rad if tracked and self._tracking else None
        is_in_motion = bool(self._stand and self._stand.is_in_motion)
        self._is_braking = is_in_motion and (self._is_braking or bool(self.latched))
        command = sequence.command(state, target_rad, self._arm_loads.gravity_nm)
        if tracked and self._tracking and tracked.gains.size:
            command = with_gains(command, tracked.gains)
        # The tracker was trained on its own last target, not on what the torque limit left of it.
        self._last_target_rad = (
            command.target_rad if command.kp_nm_rad.any() and self.is_writing else None
        )
        if "arm_failure" in self.latched:
            command = with_limp_joints(command, self._is_limp)
        return within_limits(command, state, self._limits)

    def status(self) -> Status:
        """The mode, the faults and the readings, as of the last tick."""
        health = self._health
        slow = [] if self._gate.passed_dry_run or self.mode is not Mode.IDLE else ["tracker_slow"]
        readings = {
            "casing_c": float(health.casing_c.max()),
            "winding_c": float(health.winding_c.max()),
            "battery_share": health.battery_share,
            "state_age_s": health.silent_s,
            "commands_on_time_share": self._gate.on_time_share,
            "weight": self.weight,
            **to_readings((self._conditions | self.latched).values()),
        }
        return Status(
            str(self.mode), self.faults, [*self._conditions, *slow], self._prompt, readings
        )

    def _response_to(self, fault: str) -> Response:
        """Arms that the robot may still hold over a table must not be faded out unseen."""
        if self._control == "arms" and fault == "state_lost":
            return Response.REST
        return FAULTS[fault].response

    def _why_not_ready(self) -> str:
        if "fall" in self._conditions:
            return "The robot is down. Hang it on its gantry, check it, then clear the faults."
        if self.latched:
            return "To arm, first clear the faults: F1+Left for a second, or mpact clear."
        return ""

    def _new_sequence(self, mode: Mode) -> Sequence:
        if self._control == "arms":
            return ArmsSequence(self._model)
        return WholeBodySequence(mode, self._model)

    def _disarm(self) -> None:
        if self.latched or self.mode is not Mode.IDLE:
            self.report("robot_restarted")
        self._sequence, self._tracking = self._new_sequence(Mode.IDLE), False
        self._heading, self._odometry = SteadyHeading(), LegOdometry()  # odom begins anew

    def _stand_by(self, state: RobotState) -> None:
        self._arm_hold.stand_by()
        if self._stand:
            self._stand.stand_by(state)
        elif self.mode is Mode.IDLE:
            self._arm_hold.note_rest(state)

    def _own_target_rad(self, state: RobotState, *, give_way: bool) -> Floats:
        """Stand, with the arms where they are and the fingers' targets as they were."""
        target_rad, bear_nm = state.last_target_rad.copy(), self._arm_loads.payload_nm
        if self._stand:
            # What a failed joint reads may be wild, and must not upset the balance.
            believed = replace(
                state,
                joint_rad=np.where(self._is_limp, state.last_target_rad, state.joint_rad),
                joint_rad_s=np.where(self._is_limp, 0.0, state.joint_rad_s),
            )
            target_rad[g1.BODY] = self._stand.target_rad(believed, self._odometry.stance.planted_s)
            bear_nm = bear_nm + self._arm_loads.gravity_nm[g1.ARMS]  # arms mode feeds it forward
        target_rad[g1.ARMS] = self._arm_hold.target_rad(state, bear_nm, give_way=give_way)
        return target_rad

    def _check(self, state: RobotState, health: Health) -> list[Finding]:
        if self._control == "whole-body" and not self.is_writing:
            # Until it has let go, the factory controller is the rightful writer of rt/lowcmd.
            is_rival = (
                health.others_writing and not health.factory_active and self.mode is Mode.IDLE
            )
            health = replace(health, others_writing=is_rival)
        engaged = self._sequence.mode is Mode.STANDING
        findings = [
            *self._motion_guards.check(state, self._arm_loads.push_nm, engaged=engaged),
            *self._health_guards.check(health),
        ]
        if self._control == "whole-body":
            findings += self._slope_guard.check(self._odometry.stance, engaged=engaged)
        fsm_id, has_arms = health.factory_fsm_id, self._control == "arms" and self.is_writing
        if has_arms and fsm_id is not None and fsm_id not in ARM_LENDING_FSM_IDS:
            findings.append(Finding("factory_changed", "state", fsm_id))
        return findings
