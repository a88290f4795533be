"""A stand-in for Unitree's controller: it balances and walks with mpact's shipped tracker."""

from dataclasses import replace
from functools import cache

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics
from mpact_core.state import MotorCommand, RobotState, SensorReading
from mpact_core.table import NO_TABLE
from mpact_policy.controller import Controller
from mpact_policy.model import TrackerModel
from mpact_policy.reference import WINDOW_JOINTS
from mpact_policy.settings import SHIPPED_LIBRARY, TrackerSettings
from mpact_policy.skills.library import SkillLibrary
from mpact_policy.skills.player import SkillPlayer
from mpact_sim_bridge.emulator import firmware
from mpact_sim_bridge.world import World

_ARM_KP_NM_RAD, _ARM_KD_NM_S_RAD = 20.0, 2.0


def limp_command() -> MotorCommand:
    """No torque at all."""
    return MotorCommand(*np.zeros((4, len(g1.JOINTS))))


DAMPED = replace(limp_command(), kd_nm_s_rad=np.full(len(g1.JOINTS), 3.0))


class _Balance:
    def __init__(self, model: TrackerModel) -> None:
        self.controller = Controller(model)
        settings = TrackerSettings(table_m=NO_TABLE)
        self.player = SkillPlayer(model, _library(model), settings, self.controller)


@cache
def _library(model: TrackerModel) -> SkillLibrary:
    return SkillLibrary.load(model, SHIPPED_LIBRARY)


class StandIn:
    """It has the true state, as Unitree's controller has an estimate of its own."""

    def __init__(self, model: TrackerModel, world: World) -> None:
        self._model, self._world = model, world
        self._kinematics = Kinematics(world.hands)
        self._rest_rad = self._last_rad = world.sense().joint_rad
        self._balance: _Balance | None = None

    def command(self, fsm_id: int, velocity: Floats, *, hanging: bool) -> MotorCommand:
        """Call at 50 Hz. The arms are servoed to their rest; the tracker just sees them."""
        if hanging or fsm_id not in firmware.BALANCING:
            self._balance = None
        if fsm_id == firmware.ZERO_TORQUE:
            return limp_command()
        if fsm_id == firmware.DAMPING:
            return DAMPED
        reading = self._world.sense()
        if hanging or fsm_id == firmware.LOCKED_STAND:
            return self._with_resting_arms(self._rest_rad, reading)
        self._last_rad = self._balanced_target_rad(reading, velocity)
        return self._with_resting_arms(self._last_rad, reading)

    def _balanced_target_rad(self, reading: SensorReading, velocity: Floats) -> Floats:
        state = RobotState(
            **vars(reading),
            pelvis_position_m=self._world.robot_qpos[:3],
            last_target_rad=self._last_rad if self._balance else reading.joint_rad,
            following=True,
        )
        is_new = self._balance is None
        self._balance = balance = self._balance or _Balance(self._model)
        if velocity.any() or balance.player.is_busy:
            balance.player.drive(velocity, state)
        window = balance.controller.look_ahead(state, in_control=not is_new)
        balance.player.advance(state)
        window[:, WINDOW_JOINTS][:, g1.ARMS] = reading.joint_rad[g1.ARMS]
        return balance.player.blender.answer(state, window).target_rad

    def _with_resting_arms(self, target_rad: Floats, reading: SensorReading) -> MotorCommand:
        servo, is_arm = self._model.servo(target_rad), np.zeros(len(g1.JOINTS), bool)
        is_arm[g1.ARMS] = True
        gravity_nm = self._kinematics.gravity_nm(reading.joint_rad, reading.pelvis_quat_wxyz)
        return MotorCommand(
            np.where(is_arm, self._rest_rad, servo.target_rad),
            np.where(is_arm, _ARM_KP_NM_RAD, servo.kp_nm_rad),
            np.where(is_arm, _ARM_KD_NM_S_RAD, servo.kd_nm_s_rad),
            np.where(is_arm, gravity_nm, servo.feedforward_nm),
        )


def blended(first: MotorCommand, second: MotorCommand, share: Floats) -> MotorCommand:
    """The command whose torque is `share` of the second's and the rest of the first's, by joint."""

    def mix(a: Floats, b: Floats) -> Floats:
        return (1 - share) * a + share * b

    kp = mix(first.kp_nm_rad, second.kp_nm_rad)
    pull_nm = mix(first.kp_nm_rad * first.target_rad, second.kp_nm_rad * second.target_rad)
    return MotorCommand(
        pull_nm / np.maximum(kp, 1e-9),
        kp,
        mix(first.kd_nm_s_rad, second.kd_nm_s_rad),
        mix(first.feedforward_nm, second.feedforward_nm),
    )
