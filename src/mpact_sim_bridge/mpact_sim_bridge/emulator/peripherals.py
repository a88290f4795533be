"""The emulated robot's slower DDS endpoints: hands, battery, torso IMU, state and services."""

from contextlib import redirect_stdout
from functools import partial
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_g1_bridge import dds, hand_ports
from mpact_g1_bridge.port import SERVICES, Api, FingerServos, HandReport
from mpact_sim_bridge.emulator.robot import EmulatedG1

_TIMEOUT_BIT = 0x80  # of a Dex3 motor's mode, in both directions
_INDEX_FIRST = [0, 1, 2, 5, 6, 3, 4]
_INSPIRE_INDEX_FINGER = 3


class Peripherals:
    """Only the hands that are fitted are on the bus."""

    def __init__(self, bus: dds.Bus, robot: EmulatedG1) -> None:
        from unitree_sdk2py.idl import default

        from mpact_g1_bridge import dds_types

        self._bus, self._robot, self._blank, self._types = bus, robot, default, dds_types
        self._battery = bus.writer(dds.BATTERY, bus.hg.BmsState_)
        self._torso_imu = bus.writer(dds.TORSO_IMU, bus.hg.IMUState_)
        self._fsm_state = bus.writer(dds.FSM_STATE, dds_types.SportModeState)
        self._hand_commands: dict[str, dds.Reader] = {}
        self._hand_states: dict[str, dds.Writer] = {}
        self._open_hand_topics()
        self._servers = [self._serve(service) for service in SERVICES]

    def exchange_hands(self) -> None:
        """Take the hands' commands, and publish their states."""
        if self._robot.world.hands == "inspire":
            self._exchange_dfx()
        for side in g1.SIDES:
            if self._robot.world.hands == "dex3":
                self._exchange_dex3(side)
            elif self._robot.world.hands == "inspire_ftp":
                self._exchange_ftp(side)

    def lose_hand_commands(self) -> None:
        """For a link that is cut, or they would arrive when it is back."""
        for reader in self._hand_commands.values():
            reader.take()

    def publish_slow_topics(self) -> None:
        """The battery, the torso's IMU, and the state of Unitree's controller."""
        cells, pack, heat, flags, spare = ([0] * size for size in (40, 3, 12, 5, 3))
        charge = self._robot.battery_percent
        self._battery.write(
            self._bus.hg.BmsState_(0, 0, 0, cells, pack, 0, charge, 100, heat, 0, 0, flags, spare)
        )
        imu = self._blank.unitree_hg_msg_dds__IMUState_()
        imu.quaternion = self._robot.world.data.body(g1.TORSO_FRAME).xquat.tolist()
        self._torso_imu.write(imu)
        if self._robot.firmware.reports_fsm:
            self._fsm_state.write(self._types.SportModeState(self._robot.firmware.fsm_id, 0, 0, 0))

    def _open_hand_topics(self) -> None:
        bus, kind, commands, states = (
            self._bus,
            self._robot.world.hands,
            self._hand_commands,
            self._hand_states,
        )
        if kind == "inspire":
            commands["both"] = bus.reader(hand_ports.DFX_COMMAND, bus.go.MotorCmds_)
            states["both"] = bus.writer(hand_ports.DFX_STATE, bus.go.MotorStates_)
        for side in g1.SIDES:
            if kind == "dex3":
                topic = partial(hand_ports.DEX3_TOPIC.format, side=side)
                commands[side] = bus.reader(topic(direction="cmd"), bus.hg.HandCmd_)
                states[side] = bus.writer(topic(direction="state"), bus.hg.HandState_)
            elif kind == "inspire_ftp":
                topic = partial(hand_ports.FTP_TOPIC.format, side=side)
                commands[side] = bus.reader(topic(direction="ctrl"), self._types.InspireFtpCommand)
                states[side] = bus.writer(topic(direction="state"), self._types.InspireFtpState)

    def _exchange_dex3(self, side: g1.Side) -> None:
        hands = self._robot.hands
        is_swapped = side == "right" and self._robot.has("right_index_first")
        order = _INDEX_FIRST if is_swapped else list(range(7))
        if (command := self._hand_commands[side].take()) and len(command.motor_cmd) == 7:
            rows = np.array([(motor.q, motor.kp, motor.kd) for motor in command.motor_cmd])
            timeout = all(motor.mode & _TIMEOUT_BIT for motor in command.motor_cmd)
            hands.command(side, FingerServos(*rows[order].T), timeout=timeout)
        if report := hands.report(side):
            state = self._blank.unitree_hg_msg_dds__HandState_()
            state.error = [report.error_code, 0]
            for motor, position_rad in zip(
                state.motor_state, report.finger_rad[order], strict=True
            ):
                motor.q, motor.temperature = position_rad, [round(report.hottest_c)] * 2
                motor.mode = _TIMEOUT_BIT if hands.has_timed_out(side) else 0
            self._hand_states[side].write(state)

    def _exchange_dfx(self) -> None:
        if (command := self._hand_commands["both"].take()) and len(command.cmds) == 12:
            self._pinch("right", command.cmds[_INSPIRE_INDEX_FINGER].q)
            self._pinch("left", command.cmds[6 + _INSPIRE_INDEX_FINGER].q)
        left, right = map(self._robot.hands.report, g1.SIDES)
        if left and right:
            motors = [self._blank.unitree_go_msg_dds__MotorState_() for _ in range(12)]
            openings = [*_openings("right", right), *_openings("left", left)]
            for motor, opening in zip(motors, openings, strict=True):
                motor.q = opening
            self._hand_states["both"].write(self._bus.go.MotorStates_(motors))

    def _exchange_ftp(self, side: g1.Side) -> None:
        if (command := self._hand_commands[side].take()) and command.mode & 1:  # by angle
            self._pinch(side, command.angle_set[_INSPIRE_INDEX_FINGER] / 1000)
        if report := self._robot.hands.report(side):
            angles = [round(1000 * share) for share in np.nan_to_num(_openings(side, report))]
            zeros, errors, heat = [0] * 6, [report.error_code] * 6, [round(report.hottest_c)] * 6
            self._hand_states[side].write(
                self._types.InspireFtpState(zeros, angles, zeros, zeros, errors, zeros, heat)
            )

    def _pinch(self, side: g1.Side, opening: float) -> None:
        hands = self._robot.hands
        servo = hands.servo(side)._replace(target_rad=hand_ports.pinch_rad(side, opening))
        hands.command(side, servo, timeout=False)

    def _serve(self, service: str) -> Any:
        """With the SDK's own server, which so checks the driver's requests."""
        from unitree_sdk2py.rpc.server import Server

        server = Server(service)
        for api in Api:
            if api.service == service:
                handler = partial(self._robot.answer, service, api.number)
                server._RegistHandler(api.number, handler, False)
        with redirect_stdout(None):  # the SDK announces itself
            server.Start()
        return server


def _openings(side: g1.Side, report: HandReport) -> list[float]:
    return [hand_ports.pinch_opening(side, report.finger_rad)] * 6
