"""The emulator's process: physics in real time, DDS, and a control socket. It has no rclpy."""

import gc
import json
import sys
import time
from contextlib import suppress

import msgspec

from mpact_core import g1
from mpact_core.channel import Channel, ChannelServer, Message
from mpact_core.errors import InputError, SetupError
from mpact_core.processes import claim, claim_real_time, interrupt_on_signals, run_reporting_errors
from mpact_g1_bridge import dds
from mpact_g1_bridge.settings import LOOPBACK
from mpact_g1_bridge.wire import LOW_COMMAND
from mpact_sim_bridge.emulator.peripherals import Peripherals
from mpact_sim_bridge.emulator.robot import EmulatedG1
from mpact_sim_bridge.robot import PHYSICS_STEP_S
from mpact_sim_bridge.settings import EmulatorSettings

_PRIORITY = 5
_HAND_STEPS, _SLOW_STEPS = 8, 40


class Emulator:
    """Puts an emulated robot on DDS, and obeys its operators."""

    def __init__(self, settings: EmulatorSettings) -> None:
        self._robot = EmulatedG1(settings)
        bus = dds.Bus(LOOPBACK, settings.loopback_domain)
        self._states = bus.writer(dds.LOW_STATE, bus.hg.LowState_)
        self._commands = {c: bus.reader(dds.COMMAND[c], bus.hg.LowCmd_) for c in g1.CONTROLS}
        self._chatter = {c: bus.writer(dds.COMMAND[c], bus.hg.LowCmd_) for c in g1.CONTROLS}
        self._idle_command = LOW_COMMAND.encode(LOW_COMMAND.new())
        self._peripherals = Peripherals(bus, self._robot)
        self._listener = ChannelServer(settings.emulator_name)
        self._operators: list[Channel] = []

    def run(self) -> None:
        """For ever. After a stall the robot's clock falls behind, and does not race to catch up."""
        claim_real_time(_PRIORITY)
        gc.freeze()
        due_s, step = time.monotonic(), 0
        while True:
            self._step(step := step + 1)
            due_s = max(due_s + PHYSICS_STEP_S, time.monotonic() - g1.TICK_S)
            time.sleep(max(0.0, due_s - time.monotonic()))

    def _step(self, step: int) -> None:
        robot = self._robot
        for control, reader in self._commands.items():
            if data := reader.take_bytes():
                robot.receive(control, data)
        if not robot.is_linked:
            self._peripherals.lose_hand_commands()
        robot.step()
        if state := robot.low_state():
            self._states.write_bytes(state)
            if step % _HAND_STEPS == 0:
                self._peripherals.exchange_hands()
            if step % _SLOW_STEPS == 1:
                self._peripherals.publish_slow_topics()
                self._chat()
        if operator := self._listener.accept():
            self._operators = [*(other for other in self._operators if other.is_open), operator]
        for operator in self._operators:
            for request in operator.receive():
                operator.send(self._answer(request))

    def _chat(self) -> None:
        """Others' traffic on the command topics: the factory controller's, or a rival's."""
        for control, writer in self._chatter.items():
            if self._robot.has_other_writer(control):
                writer.write_bytes(self._idle_command)

    def _answer(self, request: Message) -> Message:
        world = self._robot.world
        if not request:
            scene = {"seed": world.seed, "scene": world.scene}
            return {"qpos": world.data.qpos, "stamp_ns": time.time_ns(), **scene}
        if "outcome" in request:
            return dict(msgspec.to_builtins(self._robot.referee.outcome()))
        try:
            if "line" in request:
                self._robot.obey(request["line"])
            else:
                self._robot.restart(request["seed"], request["scene"])
        except InputError as error:
            return {"error": str(error)}
        return self._robot.status()


def _emulate() -> None:
    interrupt_on_signals()
    settings = EmulatorSettings.parse(json.loads(sys.argv[1]))
    lock = claim(settings.emulator_name)
    if lock is None:
        raise SetupError(f"an emulator is already running on DDS domain {settings.loopback_domain}")
    with lock, suppress(KeyboardInterrupt):
        Emulator(settings).run()


if __name__ == "__main__":
    run_reporting_errors(_emulate)
