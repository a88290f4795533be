"""The emulated G1's firmware and body, as bytes in and bytes out. No DDS here."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_core.bodies import BODIES
from mpact_core.errors import InputError, require_choice
from mpact_core.state import MotorCommand
from mpact_g1_bridge.wire import LOW_COMMAND, LOW_STATE, MOTORS, WEIGHT_SLOT
from mpact_policy.model import TrackerModel
from mpact_safety.remote import DRIVE, Button
from mpact_sim_bridge.emulator.factory import FactoryMode, blended
from mpact_sim_bridge.emulator.gantry import Gantry
from mpact_sim_bridge.emulator.injection import INJECTIONS, disturb, falsify
from mpact_sim_bridge.referee import Referee
from mpact_sim_bridge.scenes import standing_qpos
from mpact_sim_bridge.settings import EmulatorSettings
from mpact_sim_bridge.world import World

_REMOTE_HEADER = (0x55, 0x51)
_PRESS_S = 1.3  # long enough to count as holding
_AMBIENT_C = 40


class EmulatedG1:
    """Like the robot, as far as is known, it has no watchdog: it runs its last command for ever."""

    def __init__(self, settings: EmulatorSettings) -> None:
        self.world = World(settings.scene, *settings.build)
        self.mode_machine = BODIES[settings.body].mode_machines[0]
        self._model, self._settings = TrackerModel(Path(settings.tracker)), settings
        self.reset()

    def reset(self) -> None:
        world = self.world
        world.reset(self._settings.seed)
        world.place_robot(standing_qpos("flat")[: len(world.robot_qpos)])  # with the arms down
        self.referee = Referee(world)
        self.gantry = Gantry(world, "hang" if self._settings.gantry else "off")
        self.factory_active = True
        self.arm_weight = 0.0
        self.accepted = self.rejected = 0
        self._factory = FactoryMode(self._model, world)
        # Rows are those of a MotorCommand.
        self.user = np.zeros((4, len(g1.JOINTS)))
        self.user[:, g1.FINGERS] = np.array(list(vars(self._model.servo(self.user[0])).values()))[
            :, g1.FINGERS
        ]
        self._factory_command = self._factory.command(hanging=False)
        self._faults_since_ns: dict[str, int] = {}
        self._buttons, self._release_ns = Button.NONE, 0
        self._sticks = np.zeros(3)
        self._last_state = b""

    def has(self, fault: str) -> bool:
        return fault in self._faults_since_ns

    @property
    def battery_percent(self) -> int:
        return 15 if self.has("low_battery") else 80

    def receive(self, control: g1.Control, data: bytes) -> None:
        """A message on the command topic of that kind of control."""
        if self.has("cut_link"):
            return
        record = LOW_COMMAND.decode(data)
        # The factory controller listens to rt/arm_sdk; the motors listen to rt/lowcmd without it.
        is_welcome = self.factory_active == (control == "arms")
        if record is None or record["mode_machine"] != self.mode_machine or not is_welcome:
            self.rejected += 1
            return
        self.accepted += 1
        motors = record["motors"][:MOTORS]
        self.user[:, g1.BODY] = [
            motors[name] * (motors["mode"] == 1) for name in ("q", "kp", "kd", "tau")
        ]
        self.arm_weight = float(np.clip(record["motors"]["q"][WEIGHT_SLOT], 0, 1))

    def release_factory(self) -> None:
        if self.factory_active and not self.has("stuck_factory"):
            self.factory_active, self.arm_weight = False, 0.0
            self.user[:, g1.BODY] = 0  # limp

    def step(self) -> None:
        """One physics step."""
        if self.world.stamp_ns % g1.TICK_NS == 0:
            self.referee.watch()
            if self.factory_active:
                self._factory_command = self._factory.command(
                    hanging=self.gantry.position == "hang"
                )
        share = np.ones(len(g1.JOINTS))
        if self.factory_active:
            share[g1.LEGS], share[g1.WAIST.start : g1.ARMS.stop] = 0, self.arm_weight
        self.gantry.pull()
        disturb(self.world, self._fault_ages_s())
        self.world.step(blended(self._factory_command, MotorCommand(*self.user), share))

    def low_state(self) -> bytes | None:
        if self.has("cut_link"):
            return None
        if not self.has("frozen_state"):
            self._last_state = self._encode_state()
        damage = self.has("bad_crc")
        return self._last_state[:-1] + bytes([self._last_state[-1] ^ damage])

    def obey(self, line: str) -> None:
        """One line of the operator's: press, sticks, gantry, fault, repair or reset."""
        verb, _, what = line.strip().lower().partition(" ")
        require_choice(
            "command", verb, ("press", "sticks", "gantry", "fault", "repair", "reset", "status")
        )
        if verb == "press":
            names = [name.strip().upper() for name in what.split("+")]
            for name in names:
                require_choice("button", name, Button.__members__)
            self._buttons = Button(sum(Button[name] for name in set(names)))
            self._release_ns = self.world.stamp_ns + round(_PRESS_S * 1e9)
        elif verb == "sticks":
            if not re.fullmatch(r"(-?[01](\.\d+)?\b *){3}", what):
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
            self.reset()

    def status(self) -> dict[str, Any]:
        """Ground truth, for the operator and for scoring."""
        _, kp, kd, _ = self.user[:, g1.BODY]
        return {
            "time_s": self.world.stamp_ns / 1e9,
            "factory_active": self.factory_active,
            "arm_weight": self.arm_weight,
            "damping": bool(not self.factory_active and not kp.any() and kd.all()),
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

    def _fault_ages_s(self) -> dict[str, float]:
        return {
            name: (self.world.stamp_ns - since_ns) / 1e9
            for name, since_ns in self._faults_since_ns.items()
        }

    def _encode_state(self) -> bytes:
        reading, state = self.world.sense(), LOW_STATE.new()
        state["mode_machine"], state["tick"] = self.mode_machine, reading.stamp_ns // 1_000_000
        imu, motors = state["imu"], state["motors"][:MOTORS]
        imu["quaternion"], imu["gyroscope"] = reading.pelvis_quat_wxyz, reading.gyro_rad_s
        imu["accelerometer"] = reading.acceleration_m_s2
        motors["mode"], motors["temperature"] = 1, _AMBIENT_C
        motors["q"], motors["dq"] = reading.joint_rad[g1.BODY], reading.joint_rad_s[g1.BODY]
        motors["tau_est"] = reading.joint_nm[g1.BODY]
        buttons = self._buttons * (reading.stamp_ns < self._release_ns)
        buttons |= DRIVE * bool(self._sticks.any())
        forward, left, turn = self._sticks
        state["wireless_remote"][4:24] = np.array([-left, -turn, 0, 0, forward], "<f4").view("u1")
        state["wireless_remote"][:4] = *_REMOTE_HEADER, *buttons.to_bytes(2, "little")
        falsify(state, self._fault_ages_s())
        return LOW_STATE.encode(state)
