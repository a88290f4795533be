"""Each part of the body has one owner, and whoever loses it is told why."""

import numpy as np
import pytest

import mpact
from mpact_core import g1
from mpact_policy.skills.choreography import Choreography, Cue

HIGH_M, LOW_M = [0.25, 0.25, 0.3], [0.2, 0.25, 0.05]


@pytest.fixture(scope="module")
def simulation():
    with mpact.simulate(scene="flat", joint_acceleration_rad_s2=10) as robot:
        yield robot


@pytest.fixture
def robot(simulation):
    simulation.backend.stack.reset()
    yield simulation
    assert simulation.state().faults == [] and not simulation.backend.stack.referee.fell


def reaching(robot):
    result = robot.move_hand("left", HIGH_M, seconds=4, wait=False)
    robot.sleep(1.5)
    assert robot.state().owners["left_arm"] == "move_hand"
    return result


def test_a_new_goal_takes_a_moving_arm_without_a_jolt(robot):
    first, stack, arm_rad = reaching(robot), robot.backend.stack, []
    second = robot.move_hand("left", LOW_M, wait=False)
    while not second.is_over:
        arm_rad.append(stack.arbiter.controller.window[0, 7:][g1.ARM["left"]])
        robot.sleep(g1.TICK_S)
    assert first.reason == "move_hand took over the left arm" and second.success
    assert np.abs(np.diff(arm_rad, 2, axis=0)).max() / g1.TICK_S**2 < 11


def test_a_skill_takes_the_arms_and_says_so(robot):
    reach = reaching(robot)
    assert robot.play("bow", seconds=1).success
    assert reach.reason == "the skill bow took over the left arm"


def test_a_hand_moves_while_a_skill_keeps_the_base(robot):
    march = robot.play("march", seconds=5, wait=False)
    robot.sleep(1)
    reach = reaching(robot)
    assert robot.state().owners == {"base": "the skill march", "left_arm": "move_hand"}
    assert robot.wait(march).success and robot.wait(reach).success


def test_driving_takes_the_base_and_leaves_the_arm(robot):
    march = robot.play("march", seconds=20, wait=False)
    robot.sleep(1)
    reach = reaching(robot)
    robot.drive(0.4, seconds=1)
    assert march.reason == "drive took over the base" and robot.wait(reach).success
    robot.sleep(1)
    assert robot.state().owners == {}


def test_a_new_instruction_takes_over_and_a_cancelled_one_comes_to_rest(robot):
    first = robot.do("walk forward", seconds=30, wait=False)
    robot.sleep(1)
    second = robot.do("march", seconds=30, wait=False)
    robot.sleep(1)
    assert '"march" took over' in first.reason and robot.state().playing == "march"
    robot.cancel(second)
    robot.sleep(3)
    assert second.reason == "cancelled" and robot.state().playing == ""


def test_stop_wins_over_steering_hands_and_a_stream_of_velocities(robot):
    robot.steer(speed=1)
    robot.drive(0.5, seconds=1)
    reach = reaching(robot)
    robot.drive(0.5)
    stop = robot.do([{"do": "stop"}], wait=False)
    for _ in range(40):
        with pytest.raises(mpact.MpactError, match="told to stop"):
            robot.drive(0.5)
        robot.sleep(0.1)
    state = robot.state()
    assert stop.success and reach.reason == "it was told to stop"
    assert (state.playing, state.steering) == ("", {}) and "told to stop" in state.refusal
    robot.drive(0)
    robot.drive(0.5)


def test_a_thousand_cues_in_one_tick_are_one_switch(robot, monkeypatch):
    blender, switches = robot.backend.stack.arbiter.player.blender, []
    switch = blender.switch
    monkeypatch.setattr(blender, "switch", lambda *a: switches.append(a[0].name) or switch(*a))
    cues = [Cue(0, "bow")] * 999 + [Cue(0, "march")]
    assert robot.play(Choreography(cues, seconds=1)).success and switches == ["march", "stand"]


def test_a_hand_that_is_moved_in_the_same_tick_as_a_skill_begins_is_the_newer(robot):
    march = robot.play("march", seconds=3, wait=False)
    assert robot.move_hand("left", HIGH_M).success and robot.wait(march).success


def test_ctrl_c_during_a_wait_cancels_the_command(robot):
    def interrupt(_):
        raise KeyboardInterrupt

    march = robot.play("march", seconds=600, wait=False)
    with pytest.raises(KeyboardInterrupt):
        robot.wait(march, interrupt)
    assert robot.wait(march).reason == "cancelled"
