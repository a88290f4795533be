"""The emulated G1, as bytes in and bytes out. No DDS here."""

import re
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import BODIES
from mpact_core.errors import InputError, require_choice
from mpact_core.state import MotorCommand
from mpact_g1_bridge.wire import LOW_COMMAND, LOW_STATE, MOTORS, WEIGHT_SLOT
from mpact_policy.model import TrackerModel
from mpact_safety.remote import DRIVE, Button
from mpact_sim_bridge.emulator import firmware
from mpact_sim_bridge.emulator.gantry import Gantry
from mpact_sim_bridge.emulator.hands import EmulatedHands
from mpact_sim_bridge.emulator.injection import INJECTIONS, disturb, falsify
from mpact_sim_bridge.emulator.stand_in import DAMPED, StandIn, blended, limp_command
from mpact_sim_bridge.noise import SensorNoise
from mpact_sim_bridge.referee import Referee
from mpact_sim_bridge.scenes import standing_qpos
from mpact_sim_bridge.settings import EmulatorSettings
from mpact_sim_bridge.world import World

VERBS = ("press", "sticks", "gantry", "fault", "repair", "reset", "status")

_REMOTE_HEADER = (0x55, 0x51)
_PRESS_NS = 1_300_000_000  # long enough to count as holding
_BOOT_NS = 300_000_000  # a real robot takes a minute
_FULL_STICK = np.array([0.6, 0.3, 0.8])  # m/s, m/s and rad/s
_AMBIENT_C = 40
_UNANSWERED = 3104  # the SDK's status for a call that timed out


class EmulatedG1:
    """Like the robot, as far as is known, it has no watchdog: it runs its last command for ever."""

    def __init__(self, settings: EmulatorSettings) -> None:
        self.world = World(settings.scene, *settings.build, settings.seed)
        self.mode_machine = BODIES[settings.body].mode_machines[0]
        self._model, self._settings = TrackerModel(), settings
        self.reset()

    def reset(self) -> None:
        """As if it had been switched on, and stood up with the remote."""
        world = self.world
        world.reset(world.seed)
        world.place_robot(standing_qpos("flat")[: len(world.robot_qpos)])  # with the arms down
        self.referee = Referee(world)
        self._noise = (
            SensorNoise(world.seed, world.sense()) if self._settings.sensor_noise else None
        )
        self.gantry = Gantry(world, "hang" if self._settings.gantry else "off")
        has_waist = not BODIES[self._settings.body].locked_joints
        self.firmware = firmware.Firmware(
            firmware.WALKING_WITH_WAIST if has_waist else firmware.WALKING,
            self.has,
            lambda: world.stamp_ns / 1e9,
        )
        self.hands = EmulatedHands(world, self._model.servo(np.zeros(len(g1.JOINTS))), self.has)
        self.user_command = limp_command()  # the last that was accepted
        self.arm_weight = 0.0
        self.accepted = self.rejected = 0
        self._stand_in = StandIn(self._model, world)
        self._factory_command = limp_command()
        self._faults_since_ns: dict[str, int] = {}
        self._pressed, self._release_ns = Button.NONE, 0
        self._sticks: Floats = np.zeros(3)
        self._last_state = b""
        self._booted_ns = 0

    def has(self, fault: str) -> bool:
        """Whether that fault has been injected."""
        return fault in self._faults_since_ns

    @property
    def is_linked(self) -> bool:
        """Whether messages get through, either way."""
        return not self.has("cut_link") and self.world.stamp_ns >= self._booted_ns

    @property
    def battery_percent(self) -> int:
        """The battery's charge."""
        return 15 if self.has("low_battery") else 80

    def has_other_writer(self, control: g1.Control) -> bool:
        """Whether a rival, or Unitree's controller, writes to that kind of control's topic."""
        return self.has("rival_writer") or (control == "whole-body" and self.firmware.is_active)

    def receive(self, control: g1.Control, data: bytes) -> None:
        """Take in a message from the command topic of that kind of control."""
        if not self.is_linked:
            return
        record = LOW_COMMAND.decode(data)
        is_welcome = self.firmware.lends_arms if control == "arms" else not self.firmware.is_active
        if record is None or record["mode_machine"] != self.mode_machine or not is_welcome:
            self.rejected += 1
            return
        self.accepted += 1
        motors, no_fingers = record["motors"][:MOTORS], np.zeros(len(g1.FINGER_JOINTS))
        self.user_command = MotorCommand(
            *(
                np.concatenate([np.where(motors["mode"] == 1, motors[name], 0), no_fingers])
                for name in ("q", "kp", "kd", "tau")
            )
        )
        self.arm_weight = float(np.clip(record["motors"]["q"][WEIGHT_SLOT], 0, 1))

    def answer(self, service: str, api_id: int, parameters: str) -> tuple[int, str]:
        """A service's status code, and its answer."""
        if not self.is_linked:
            return _UNANSWERED, ""
        return self.firmware.answer(service, api_id, parameters)

    def step(self) -> None:
        """One physics step."""
        if self.world.stamp_ns % g1.TICK_NS == 0:
            self.referee.watch()
            if self.firmware.is_active:
                velocity = self._sticks * _FULL_STICK
                self._factory_command = self._stand_in.command(
                    self.firmware.fsm_id,
                    velocity if velocity.any() else self.firmware.velocity,
                    hanging=self.gantry.position == "hang",
                )
        self.gantry.pull()
        disturb(self.world, self._fault_ages_s())
        self.world.step(self._with_fingers(self._body_command()))

    def low_state(self) -> bytes | None:
        """The LowState that it sends now, if any."""
        if not self.is_linked:
            return None
        if not self.has("frozen_state"):
            self._last_state = self._encode_state()
        if self.has("bad_crc"):
            return self._last_state[:-1] + bytes([self._last_state[-1] ^ 1])
        return self._last_state

    def obey(self, line: str) -> None:
        """One line of the operator's, which starts with one of VERBS."""
        verb, _, what = " ".join(line.lower().split()).partition(" ")
        require_choice("command", verb, VERBS)
        if verb == "press":
            self._press([name.strip().upper() for name in what.split("+")])
        elif verb == "sticks":
            if not re.fullmatch(r"(-?(0(\.\d+)?|1(\.0+)?)( |$)){3}", what):
                raise InputError("sticks takes forward, left and turn, each from -1 to 1")
            self._sticks = np.array(what.split(), float)
        elif verb == "gantry":
            self.gantry.move(what)
        elif verb == "fault":
            require_choice("fault", what, INJECTIONS)
            self._faults_since_ns[what] = self.world.stamp_ns
        elif verb == "repair":
            self._faults_since_ns.clear()
        elif verb == "reset":
            self.restart(self.world.seed, "")

    def restart(self, seed: int | None, scene: str) -> None:
        """Boot again in a fresh scene, by default that of the next seed."""
        self.world.renew(seed, scene)
        self.reset()
        self._booted_ns = _BOOT_NS

    def status(self) -> dict[str, Any]:
        """Ground truth, for the operator and for scoring."""
        command = self._body_command()
        return {
            "seed": self.world.seed,
            "time_s": self.world.stamp_ns / 1e9,
            "factory_active": self.firmware.is_active,
            "fsm_id": self.firmware.fsm_id,
            "arm_service_on": self.firmware.arm_service_on,
            "arm_weight": self.arm_weight if self.firmware.lends_arms else 0.0,
            "damping": bool(not command.kp_nm_rad.any() and command.kd_nm_s_rad[g1.LEGS].all()),
            "powered_hands": self.hands.powered,
            "gantry": self.gantry.position,
            "pressing": self.world.stamp_ns < self._release_ns,
            "fell": self.referee.fell,
            "touched": sorted(self.referee.touched),
            "placed": sorted(self.referee.placed),
            "pelvis_m": self.world.robot_qpos[:3].tolist(),
            "commands_accepted": self.accepted,
            "commands_rejected": self.rejected,
            "faults": list(self._faults_since_ns),
        }

    @property
    def _buttons(self) -> Button:
        return self._pressed if self.world.stamp_ns < self._release_ns else Button.NONE

    def _press(self, names: list[str]) -> None:
        for name in names:
            require_choice("button", name, [*Button.__members__, "F3"])
        self._pressed = Button(sum({Button[name.replace("F3", "F2")] for name in names}))
        self._release_ns = self.world.stamp_ns + _PRESS_NS
        if not self.has("remote_off"):
            self.firmware.press(self._pressed)

    def _body_command(self) -> MotorCommand:
        if not self.firmware.is_active:  # Unitree says that this chord works even then
            return DAMPED if self._buttons == firmware.DAMPING_CHORD else self.user_command
        share = np.zeros(len(g1.JOINTS))
        if self.firmware.lends_arms:
            share[g1.WAIST.start : g1.ARMS.stop] = self.arm_weight
        return blended(self._factory_command, self.user_command, share)

    def _with_fingers(self, body: MotorCommand) -> MotorCommand:
        left, right = (self.hands.servo(side) for side in g1.SIDES)
        return MotorCommand(
            np.concatenate([body.target_rad[g1.BODY], left.target_rad, right.target_rad]),
            np.concatenate([body.kp_nm_rad[g1.BODY], left.kp_nm_rad, right.kp_nm_rad]),
            np.concatenate([body.kd_nm_s_rad[g1.BODY], left.kd_nm_s_rad, right.kd_nm_s_rad]),
            body.feedforward_nm,
        )

    def _fault_ages_s(self) -> dict[str, float]:
        return {
            name: (self.world.stamp_ns - since_ns) / 1e9
            for name, since_ns in self._faults_since_ns.items()
        }

    def _encode_state(self) -> bytes:
        reading, state = self.world.sense(), LOW_STATE.new()
        reading = self._noise(reading) if self._noise else reading
        state["mode_machine"], state["tick"] = self.mode_machine, reading.stamp_ns // 1_000_000
        imu, motors = state["imu"], state["motors"][:MOTORS]
        imu["quaternion"], imu["gyroscope"] = reading.pelvis_quat_wxyz, reading.gyro_rad_s
        imu["accelerometer"] = reading.acceleration_m_s2
        motors["mode"], motors["temperature"] = 1, _AMBIENT_C
        motors["q"], motors["dq"] = reading.joint_rad[g1.BODY], reading.joint_rad_s[g1.BODY]
        motors["tau_est"] = reading.joint_nm[g1.BODY]
        buttons = self._buttons | DRIVE if self._sticks.any() else self._buttons
        forward, left, turn = self._sticks
        state["wireless_remote"][4:24] = np.array([-left, -turn, 0, 0, forward], "<f4").view("u1")
        state["wireless_remote"][:4] = *_REMOTE_HEADER, *buttons.to_bytes(2, "little")
        falsify(state, self._fault_ages_s())
        return LOW_STATE.encode(state)
