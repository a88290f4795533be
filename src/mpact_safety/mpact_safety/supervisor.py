"""The supervisor decides, every tick, what the motors are given. It is their only writer."""

from dataclasses import dataclass, replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.kinematics import Kinematics
from mpact_core.state import JointCommand, MotorCommand, RobotState, SensorReading
from mpact_policy.controller import make_controller
from mpact_policy.model import TrackerModel
from mpact_policy.odometry import LegOdometry
from mpact_safety.arms import ArmsSequence
from mpact_safety.commands import CommandGate, with_gains, within_limits
from mpact_safety.fallback import Fallback
from mpact_safety.faults import FAULTS, Response
from mpact_safety.guards import HealthGuards, MotionGuards, is_valid
from mpact_safety.health import HEALTHY, Health
from mpact_safety.modes import Mode, Sequence, Situation
from mpact_safety.remote import DRIVE, Gesture, GestureReader
from mpact_safety.whole_body import WholeBodySequence

_STOCK = RobotSettings()
_SILENT_MODES = (Mode.IDLE, Mode.RELEASING, Mode.OFF)


@dataclass(frozen=True)
class Status:
    mode: str
    faults: list[str]  # latched
    conditions: list[str]  # the faults and warnings that hold now; any fault among them bars arming
    prompt: str
    readings: dict[str, float]


class Supervisor:
    """Each tick: `observe` a reading, `submit` the tracker's answer if one comes, `decide`.

    The first reading must be valid. Only a simulated robot starts `engaged`.
    """

    def __init__(
        self,
        model: TrackerModel,
        robot: RobotSettings = _STOCK,
        control: g1.Control = "whole-body",
        *,
        engaged: bool = False,
    ) -> None:
        self.faults: list[str] = []
        self._control = control
        self._sequence: Sequence = (
            ArmsSequence(model)
            if control == "arms"
            else WholeBodySequence(Mode.STANDING if engaged else Mode.IDLE, model)
        )
        self._fallback = Fallback(make_controller(control, model))
        self._gate, self._gestures = CommandGate(control), GestureReader()
        self._motion_guards, self._health_guards = MotionGuards(), HealthGuards()
        self._odometry, self._kinematics = LegOdometry(), Kinematics(*robot.build)
        self._tracking = False
        self._invalid_ticks = 0
        self._last_target_rad: Floats | None = None
        self._prompt = ""
        self._reading: SensorReading

    @property
    def mode(self) -> Mode:
        return Mode.TRACKING if self._tracking else self._sequence.mode

    @property
    def is_writing(self) -> bool:
        """Whether the decided command is to be sent. Until armed, the robot hears nothing."""
        return self.mode not in _SILENT_MODES

    @property
    def weight(self) -> float:
        return self._sequence.weight

    def observe(self, reading: SensorReading, health: Health = HEALTHY) -> RobotState:
        self._invalid_ticks = 0 if is_valid(reading) else self._invalid_ticks + 1
        if self._invalid_ticks:  # go on with the last good reading, as if this one had been lost
            reading = replace(self._reading, stamp_ns=reading.stamp_ns)
            health = replace(health, silent_s=max(health.silent_s, self._invalid_ticks * g1.TICK_S))
        self._reading, self._health = reading, health
        self._state = state = RobotState(
            **vars(reading),
            pelvis_position_m=self._odometry.update(reading),
            last_target_rad=reading.joint_rad
            if self._last_target_rad is None
            else self._last_target_rad,
            following=self._tracking,
            remote_sticks=np.nan_to_num(health.sticks).clip(-1, 1) * (health.buttons == DRIVE),
        )
        self._gravity_nm = self._kinematics.gravity_nm(state.joint_rad, state.pelvis_quat_wxyz)
        self._conditions = self._check(state, health)
        if self.mode is not Mode.IDLE:
            for name in self._conditions:
                if name in FAULTS:
                    self.report(name)
        return state

    def submit(self, command: JointCommand) -> None:
        engaged = self._sequence.mode is Mode.STANDING and not self.faults
        if fault := self._gate.submit(command, self._state, engaged=engaged):
            self.report(fault)

    def report(self, fault: str) -> None:
        """Latch a fault; also for those that only the bridge can see."""
        if fault not in self.faults:
            self.faults.append(fault)

    def clear_faults(self) -> list[str]:
        """Returns those that remain. Clearing never restarts a robot that was damped or let go."""
        self.faults = [f for f in self.faults if f in self._conditions]
        return self.faults

    def decide(self) -> MotorCommand:
        state, sequence = self._state, self._sequence
        tracked = self._gate.take(state)
        if self._tracking and tracked is None and not self.faults:
            self.report("command_expired")
        gesture = self._gestures.read(self._health.buttons)
        if gesture is Gesture.CLEAR:
            self.clear_faults()

        was_standing = sequence.mode is Mode.STANDING
        responses = {FAULTS[name].response for name in self.faults}
        may_arm = (
            not (self.faults or FAULTS.keys() & self._conditions) and self._gate.passed_dry_run
        )
        now = Situation(
            state, self._health, gesture, responses, may_arm, self._fallback.has_lowered(state)
        )
        if fault := sequence.advance(now):
            self.report(fault)
        self._prompt = sequence.prompt(now)

        standing = sequence.mode is Mode.STANDING
        # A command that came before this tick's engagement has not been checked for a jump.
        self._tracking = standing and was_standing and not self.faults and tracked is not None
        if standing and not self._tracking:
            target_rad: Floats | None = self._fallback.target_rad(
                state, give_way="arm_contact" in self._conditions, lower=Response.REST in responses
            )
        else:
            self._fallback.stand_by(state)
            target_rad = tracked.target_rad if tracked and self._tracking else None
        command = sequence.command(state, target_rad, self._gravity_nm)
        if tracked and self._tracking and tracked.gains.size:
            command = with_gains(command, tracked.gains)
        # The tracker was trained on its own last target, not on what the torque limit left of it.
        self._last_target_rad = (
            command.target_rad if command.kp_nm_rad.any() and self.is_writing else None
        )
        return within_limits(command, state)

    def status(self) -> Status:
        health = self._health
        slow = [] if self._gate.passed_dry_run or self.mode is not Mode.IDLE else ["tracker_slow"]
        readings = {
            "casing_c": float(health.casing_c.max()),
            "winding_c": float(health.winding_c.max()),
            "battery_share": health.battery_share,
            "state_age_s": health.silent_s,
            "commands_on_time_share": self._gate.on_time_share,
            "weight": self.weight,
        }
        return Status(
            str(self.mode), list(self.faults), self._conditions + slow, self._prompt, readings
        )

    def _check(self, state: RobotState, health: Health) -> list[str]:
        if self._control == "whole-body" and not self.is_writing:
            # Until it has let go, the factory controller is the rightful writer of rt/lowcmd.
            is_rival = (
                health.others_writing and not health.factory_active and self.mode is Mode.IDLE
            )
            health = replace(health, others_writing=is_rival)
        engaged = self._sequence.mode is Mode.STANDING
        return [
            *(["state_invalid"] if self._invalid_ticks else []),
            *self._motion_guards.check(state, self._gravity_nm, engaged=engaged),
            *self._health_guards.check(health),
        ]
