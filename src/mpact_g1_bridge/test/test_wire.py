"""Our bytes against the SDK's own classes."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpact_core import g1
from mpact_core.bodies import BODIES
from mpact_core.description import joint_limits
from mpact_core.errors import MpactError, SetupError
from mpact_core.state import MotorCommand
from mpact_g1_bridge import dds
from mpact_g1_bridge.hand_ports import pinch_opening, pinch_rad
from mpact_g1_bridge.low_state import LowStateDecoder, as_reported, require_variant
from mpact_g1_bridge.settings import G1Settings
from mpact_g1_bridge.watchdog import last_commands
from mpact_g1_bridge.wire import LOW_COMMAND, LOW_STATE, WEIGHT_SLOT, CommandEncoder
from mpact_safety.remote import Button

pytestmark = pytest.mark.skipif(not find_spec("unitree_sdk2py"), reason="needs Unitree's SDK")
if find_spec("unitree_sdk2py"):
    from unitree_sdk2py.idl import default as blank
    from unitree_sdk2py.utils.crc import CRC

seeds = st.integers(0, 2**32 - 1)


def random_command(seed):
    return MotorCommand(*np.random.default_rng(seed).normal(size=(4, len(g1.JOINTS))))


def sdk_state(seed):
    rng, state = np.random.default_rng(seed), blank.unitree_hg_msg_dds__LowState_()
    state.mode_machine, state.tick = 5, seed
    state.imu_state.quaternion, state.imu_state.gyroscope = [0.6, 0.0, 0.0, 0.8], [0.25, 0.5, 0.75]
    state.imu_state.temperature = 77
    state.wireless_remote = [0x55, 0x51, 0x40, 0x10, *[0] * 36]
    for motor in state.motor_state:
        motor.mode, (motor.q, motor.dq, motor.tau_est) = 1, rng.normal(size=3)
        motor.temperature, motor.motorstate = rng.integers(0, 99, 2).tolist(), int(rng.integers(9))
    state.crc = CRC().Crc(state)
    return state


@given(seeds, st.sampled_from(list(BODIES.values())))
def test_a_command_has_the_sdks_bytes(seed, body):
    command, sample = random_command(seed), blank.unitree_hg_msg_dds__LowCmd_()
    sample.mode_machine, sample.motor_cmd[WEIGHT_SLOT].q = body.mode_machines[0], 0.5
    for slot, (name, motor) in enumerate(zip(g1.BODY_JOINTS, sample.motor_cmd, strict=False)):
        motor.mode = int(name not in body.locked_joints)
        motor.q, motor.kp, motor.kd, motor.tau = (values[slot] for values in vars(command).values())
    sample.crc = CRC().Crc(sample)
    assert (
        CommandEncoder(body.mode_machines[0], body.locked_joints).encode(command, 0.5)
        == sample.serialize()
    )


@given(seeds)
def test_a_state_of_the_sdks_is_read_field_for_field(seed):
    state, decoder = sdk_state(seed), LowStateDecoder("29dof")
    decoder.feed(state.serialize(), 0)
    assert LOW_STATE.encode(decoder.record) == state.serialize()
    reading, motors = decoder.reading(np.zeros(14)), state.motor_state[:29]
    health = decoder.health()
    assert reading.joint_rad[g1.BODY] == pytest.approx([motor.q for motor in motors], abs=1e-6)
    assert reading.joint_nm[g1.BODY] == pytest.approx([motor.tau_est for motor in motors], abs=1e-6)
    assert reading.gyro_rad_s.tolist() == [0.25, 0.5, 0.75]
    assert reading.pelvis_quat_wxyz == pytest.approx(
        [1, 0, 0, 0], abs=1e-6
    )  # odom faces the first way
    assert health.winding_c.tolist() == [motor.temperature[1] for motor in motors]
    assert health.buttons == Button.F1 | Button.UP


@given(st.integers(0, 2091), st.integers(0, 7))
def test_a_flipped_bit_is_either_refused_or_harmless(position, bit):
    clean = sdk_state(1).serialize()
    damaged = bytearray(clean)
    damaged[position] ^= 1 << bit
    record = LOW_STATE.decode(bytes(damaged))
    assert record is None or LOW_STATE.encode(record) == clean


def test_dirty_padding_is_ignored_and_other_lengths_are_refused():
    data = bytearray(CommandEncoder(5).encode(random_command(0)))
    data[7] = data[33] = 0xAA  # after the first and the second motor's mode
    assert LOW_COMMAND.decode(bytes(data)) is not None
    assert LOW_COMMAND.decode(bytes(data[:-4])) is LOW_COMMAND.decode(b"") is None


def test_the_last_will_damps_the_body_but_only_fades_the_arms():
    sent = CommandEncoder(5).encode(command := random_command(0), 0.6)
    damped = LOW_COMMAND.decode(next(last_commands(sent, "whole-body")))["motors"][:29]
    assert not damped["kp"].any() and not damped["tau"].any() and (damped["kd"] == 3).all()
    fade = [LOW_COMMAND.decode(data)["motors"] for data in last_commands(sent, "arms")]
    weights = [0.6, *(motors["q"][WEIGHT_SLOT] for motors in fade)]
    assert weights[-1] == 0 and np.abs(np.diff(weights)).max() < 0.011
    assert fade[-1]["kp"][:29] == pytest.approx(command.kp_nm_rad[:29], abs=1e-6)


@pytest.mark.parametrize(
    ("mode_machine", "values", "message"),
    [
        (6, {}, "set body to 29dof_locked_waist"),
        (2, {}, "no model of"),
        (4, {"control": "whole-body", "body": "23dof"}, "use arms mode"),
        (12, {"control": "whole-body", "body": "29dof_locked_waist"}, "this body is 12"),
    ],
)
def test_the_wrong_body_is_refused_with_the_remedy(tracker_model, mode_machine, values, message):
    with pytest.raises(MpactError, match=message):
        require_variant(mode_machine, G1Settings(**values), tracker_model)


def test_another_cyclone_is_refused(monkeypatch):
    monkeypatch.setattr(dds, "version", lambda _: "11.0.1")
    with pytest.raises(SetupError, match=r"11\.0\.1 is installed.*install cyclonedds==0\.10\.2"):
        dds.require_sdk()


@given(st.sampled_from(g1.SIDES), st.floats(0, 1))
def test_an_inspire_opening_survives_the_pinch(side, opening):
    assert pinch_opening(side, pinch_rad(side, opening)) == pytest.approx(opening, abs=1e-9)


def test_the_driver_and_the_emulator_have_no_rclpy():
    modules = "mpact_g1_bridge.driver, mpact_g1_bridge.doctor, mpact_sim_bridge.emulator.process"
    program = f"import sys, {modules}; print({{'rclpy', 'torch'}} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("body", "mode_machine", "hip"),
    [("29dof", 5, (88, 32)), ("29dof", 11, (139, 20)), ("29dof_new_wrist", 15, (139, 20))],
)
def test_the_hip_is_guarded_by_the_limits_of_the_gear_that_the_robot_reports(
    body, mode_machine, hip
):
    limits = joint_limits(as_reported(G1Settings(body=body), mode_machine).body)
    index = g1.JOINTS.index("left_hip_pitch_joint")
    assert (limits.torque_nm[index], limits.speed_rad_s[index]) == hip
