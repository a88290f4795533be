"""A stand-in for Unitree's controller: it balances with mpact's tracker, and lends out the arms."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics
from mpact_core.state import MotorCommand, RobotState
from mpact_policy.controller import WholeBodyController
from mpact_policy.model import TrackerModel
from mpact_sim_bridge.world import World

_ARM_KP_NM_RAD, _ARM_KD_NM_S_RAD = 20.0, 2.0


class FactoryMode:
    def __init__(self, model: TrackerModel, world: World) -> None:
        self._model, self._world = model, world
        self._kinematics = Kinematics(world.hands)
        self._rest_rad = world.sense().joint_rad
        self._balance: WholeBodyController | None = None

    def command(self, *, hanging: bool) -> MotorCommand:
        """Call at 50 Hz.

        The arms are servoed to their rest; the tracker only knows where they are.
        """
        reading = self._world.sense()
        if hanging:
            self._balance, target_rad = None, self._rest_rad
        else:
            last_rad = self._last_rad if self._balance else reading.joint_rad
            position_m = self._world.robot_qpos[:3]
            state = RobotState(
                **vars(reading),
                pelvis_position_m=position_m,
                last_target_rad=last_rad,
                following=True,
            )
            if self._balance is None:
                self._balance = WholeBodyController(self._model)
                self._balance.reference.stand_at(state)
            window = self._balance.reference.window(state.stamp_ns)
            window[:, 7:][:, g1.ARMS] = reading.joint_rad[g1.ARMS]
            target_rad = self._balance.answer(state, window).target_rad
        self._last_rad: Floats = target_rad

        servo = self._model.servo(target_rad)
        target_rad, kp, kd, feedforward_nm = (values.copy() for values in vars(servo).values())
        arms = g1.ARMS
        target_rad[arms], kp[arms], kd[arms] = (
            self._rest_rad[arms],
            _ARM_KP_NM_RAD,
            _ARM_KD_NM_S_RAD,
        )
        feedforward_nm[arms] = self._kinematics.gravity_nm(
            reading.joint_rad, reading.pelvis_quat_wxyz
        )[arms]
        return MotorCommand(target_rad, kp, kd, feedforward_nm)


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
