"""The emulated robot's slower DDS endpoints: hands, battery, torso IMU and MotionSwitcher."""

import json
from contextlib import redirect_stdout

import numpy as np

from mpact_core import g1
from mpact_g1_bridge import dds, hands
from mpact_sim_bridge.emulator.robot import EmulatedG1

_FACTORY_NAME = "ai"


class Peripherals:
    def __init__(self, bus: dds.Bus, robot: EmulatedG1) -> None:
        from unitree_sdk2py.idl import default

        self._bus, self._robot, self._blank = bus, robot, default
        hg, go = bus.hg, bus.go
        self._battery, self._torso_imu = (
            bus.writer(dds.BATTERY, hg.BmsState_),
            bus.writer(dds.TORSO_IMU, hg.IMUState_),
        )
        self._dex3 = {
            side: (
                bus.reader(hands.DEX3_TOPIC.format(side=side, direction="cmd"), hg.HandCmd_),
                bus.writer(hands.DEX3_TOPIC.format(side=side, direction="state"), hg.HandState_),
            )
            for side in g1.SIDES
            if robot.world.hands == "dex3"
        }
        self._inspire = (
            bus.reader(hands.INSPIRE_COMMAND, go.MotorCmds_),
            bus.writer(hands.INSPIRE_STATE, go.MotorStates_),
        )
        self._serve_motion_switcher()

    def exchange_hands(self) -> None:
        user, joint_rad = self._robot.user, self._robot.world.sense().joint_rad
        for side, (commands, states) in self._dex3.items():
            if (command := commands.take()) and len(command.motor_cmd) == 7:
                user[:3, g1.HAND[side]] = np.transpose(
                    [(m.q, m.kp, m.kd) for m in command.motor_cmd]
                )
            state = self._blank.unitree_hg_msg_dds__HandState_()
            for motor, position_rad in zip(
                state.motor_state, joint_rad[g1.HAND[side]], strict=True
            ):
                motor.q = position_rad
            states.write(state)
        if self._robot.world.hands == "inspire":  # drawn and simulated as a Dex3
            commands, states = self._inspire
            if (command := commands.take()) and len(command.cmds) == 12:
                user[0, g1.FINGERS] = hands.pinch_rad(
                    np.array([command.cmds[9].q, command.cmds[3].q])
                ).ravel()
            motors = [self._blank.unitree_go_msg_dds__MotorState_() for _ in range(12)]
            for motor, opening in zip(
                motors, hands.pinch_opening(joint_rad[g1.FINGERS])[::-1].repeat(6), strict=True
            ):
                motor.q = opening
            states.write(self._bus.go.MotorStates_(motors))

    def publish_slow_topics(self) -> None:
        cells, pack, heat, flags, spare = ([0] * size for size in (40, 3, 12, 5, 3))
        charge = self._robot.battery_percent
        self._battery.write(
            self._bus.hg.BmsState_(0, 0, 0, cells, pack, 0, charge, 100, heat, 0, 0, flags, spare)
        )
        imu = self._blank.unitree_hg_msg_dds__IMUState_()
        imu.quaternion = self._robot.world.data.body(g1.TORSO_FRAME).xquat.tolist()
        self._torso_imu.write(imu)

    def _serve_motion_switcher(self) -> None:
        from unitree_sdk2py.comm.motion_switcher import motion_switcher_api as api
        from unitree_sdk2py.rpc.server import Server

        robot = self._robot

        def check(_: str) -> tuple[int, str]:
            return 0, json.dumps({"form": "0", "name": _FACTORY_NAME * robot.factory_active})

        def select(parameter: str) -> tuple[int, str]:
            robot.factory_active |= json.loads(parameter)["name"] == _FACTORY_NAME
            return 0, ""

        def release(_: str) -> tuple[int, str]:
            robot.release_factory()
            return 0, ""

        self._server = server = Server(api.MOTION_SWITCHER_SERVICE_NAME)
        server._RegistHandler(api.MOTION_SWITCHER_API_ID_CHECK_MODE, check, False)
        server._RegistHandler(api.MOTION_SWITCHER_API_ID_SELECT_MODE, select, False)
        server._RegistHandler(api.MOTION_SWITCHER_API_ID_RELEASE_MODE, release, False)
        with redirect_stdout(None):  # the SDK announces itself
            server.Start()
