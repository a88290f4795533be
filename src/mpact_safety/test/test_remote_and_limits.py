from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mpact_core import g1
from mpact_core.description import joint_limits
from mpact_core.state import JointCommand
from mpact_safety.commands import within_limits
from mpact_safety.modes import Mode
from mpact_safety.remote import Button, Gesture, GestureReader
from mpact_safety.supervisor import Supervisor

ARM, NONE = Gesture.ARM.value, Button.NONE


def gestures(*holds):
    reader = GestureReader()
    return [
        gesture
        for buttons, ticks in holds
        for _ in range(ticks)
        if (gesture := reader.read(buttons))
    ]


def test_a_gesture_takes_a_second_and_counts_once():
    assert gestures((NONE, 1), (ARM, 500)) == [Gesture.ARM]
    assert gestures((NONE, 1), (ARM, 49), (NONE, 1), (ARM, 49)) == []


def test_stuck_or_extra_buttons_arm_nothing():
    assert gestures((ARM, 500)) == []
    assert gestures((NONE, 1), (ARM | Button.A, 100)) == []
    assert gestures((NONE, 1), (Gesture.SUPPORT.value, 60), (ARM, 60)) == [Gesture.SUPPORT]


@given(st.integers(0, 2**32 - 1))
def test_no_motor_is_asked_for_more_than_its_limit(tracker_model, standing_state, seed):
    rng = np.random.default_rng(seed)
    state = replace(standing_state, joint_rad_s=rng.normal(0, 3, len(g1.JOINTS)))
    wild = tracker_model.servo(rng.normal(0, 3, len(g1.JOINTS)))
    command = within_limits(wild, state, joint_limits())
    torque_nm = (
        command.kp_nm_rad * (command.target_rad - state.joint_rad)
        - command.kd_nm_s_rad * state.joint_rad_s
    )
    assert (np.abs(torque_nm) <= joint_limits().torque_nm + 1e-9)[g1.BODY].all()


def test_old_and_future_commands_are_not_followed(tracker_model, standing_state):
    from mpact_core.state import SensorReading

    supervisor = Supervisor(tracker_model, engaged=True)
    reading = SensorReading(10**9, *list(vars(standing_state).values())[1:7])
    for offset_ticks, mode in ((-2, Mode.STANDING), (1, Mode.STANDING), (0, Mode.TRACKING)):
        supervisor.observe(reading)
        supervisor.submit(
            JointCommand(reading.stamp_ns + offset_ticks * g1.TICK_NS, reading.joint_rad)
        )
        supervisor.decide()
        assert (supervisor.mode, supervisor.faults) == (mode, [])
