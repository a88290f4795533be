"""The CPU cost of a message each way: our wire code beside the SDK's own classes, on loopback."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_core.state import MotorCommand
from mpact_g1_bridge import dds
from mpact_g1_bridge.settings import LOOPBACK
from mpact_g1_bridge.wire import LOW_STATE, MOTORS, CommandEncoder

_DOMAIN, _MODE_MACHINE = 101, 5
_COMMANDS, _STATES = "bench/lowcmd", "bench/lowstate"  # no robot or emulator listens to these


def compare_with_sdk(messages: int, seed: int) -> dict[str, Any]:
    """Each side fills, checksums and writes a command, then takes, checks and unpacks a state."""
    bus = dds.Bus(LOOPBACK, _DOMAIN)
    from cyclonedds.domain import DomainParticipant
    from cyclonedds.pub import DataWriter
    from cyclonedds.topic import Topic
    from unitree_sdk2py.core.channel import ChannelPublisher, ChannelSubscriber
    from unitree_sdk2py.idl.default import unitree_hg_msg_dds__LowCmd_
    from unitree_sdk2py.utils.crc import CRC

    rng = np.random.default_rng(seed)
    commands = [MotorCommand(*rng.normal(size=(4, len(g1.JOINTS)))) for _ in range(messages)]
    states = [_random_state(rng) for _ in range(messages)]
    other = DomainParticipant(_DOMAIN)
    robot = dds.Writer(DataWriter(other, Topic(other, _STATES, bus.hg.LowState_)))

    encoder, writer = CommandEncoder(_MODE_MACHINE), bus.writer(_COMMANDS, bus.hg.LowCmd_)
    reader = bus.reader(_STATES, bus.hg.LowState_)

    def ours(command: MotorCommand) -> Any:
        writer.write_bytes(encoder.encode(command))
        state = LOW_STATE.decode(reader.take_bytes() or b"")
        return state is not None and [
            state["motors"][name][:MOTORS] for name in ("q", "dq", "tau_est")
        ]

    crc, sample = CRC(), unitree_hg_msg_dds__LowCmd_()
    publisher, subscriber = (
        ChannelPublisher(_COMMANDS, bus.hg.LowCmd_),
        ChannelSubscriber(_STATES, bus.hg.LowState_),
    )
    publisher.Init()
    subscriber.Init()

    def fill(command: MotorCommand) -> Any:
        sample.mode_machine = _MODE_MACHINE
        for motor, values in zip(
            sample.motor_cmd[:MOTORS],
            np.column_stack(list(vars(command).values())).tolist(),
            strict=False,
        ):
            motor.mode, (motor.q, motor.kp, motor.kd, motor.tau) = 1, values
        sample.crc = crc.Crc(sample)
        return sample

    def stock(command: MotorCommand) -> Any:
        publisher.Write(fill(command))
        state = subscriber.Read(1.0)
        motors = [(motor.q, motor.dq, motor.tau_est) for motor in state.motor_state[:MOTORS]]
        return crc.Crc(state) == state.crc and np.transpose(motors)

    def measure(exchange: Callable[[MotorCommand], Any]) -> tuple[float, list[Any]]:
        cpu_ns, results = 0, []
        for command, state in zip(commands, states, strict=True):
            robot.write_bytes(state)
            started_ns = time.process_time_ns()
            results.append(exchange(command))
            cpu_ns += time.process_time_ns() - started_ns
        return cpu_ns / (2 * messages) / 1e6, results

    (ours_ms, our_states), (baseline_ms, stock_states) = measure(ours), measure(stock)
    same_commands = all(
        encoder.encode(command) == fill(command).serialize() for command in commands
    )
    identical = (
        same_commands and np.ndim(our_states) == 3 and np.array_equal(our_states, stock_states)
    )
    return {
        "success": bool(identical),
        "identical_bytes": bool(identical),
        "ours_ms": ours_ms,
        "baseline_ms": baseline_ms,
        "speedup": baseline_ms / ours_ms,
    }


def _random_state(rng: np.random.Generator) -> bytes:
    state = LOW_STATE.new()
    for name in ("q", "dq", "tau_est"):
        state["motors"][name][:MOTORS] = rng.normal(size=MOTORS)
    return LOW_STATE.encode(state)
