"""Sentences and steps, carried out in simulation and judged by the simulator's own joints."""

import json
from contextlib import nullcontext

import numpy as np
import pytest
from scipy.signal import find_peaks

import mpact
from mpact_bringup.cli import main
from mpact_core import g1
from mpact_core.motion import MotionClip
from mpact_policy.skills.clips import OwnSkills


@pytest.fixture(scope="module")
def own_skills(tmp_path_factory):
    return tmp_path_factory.mktemp("skills")


@pytest.fixture(scope="module")
def simulation(own_skills):
    with mpact.simulate(scene="flat", own_skills=str(own_skills)) as robot:
        yield robot


@pytest.fixture
def robot(simulation):
    simulation.backend.stack.reset()
    return simulation


def trace(robot, text, joint):
    """A joint's angle at each tenth of a second while a sentence is carried out."""
    result, angles_rad = robot.do(text, wait=False), []
    while not result.is_over:
        robot.sleep(0.1)
        angles_rad.append(robot.state().joint_rad[joint])
    assert result.success, result.reason
    return np.array(angles_rad)


def count_swings(angles_rad, size_rad):
    return len(find_peaks(angles_rad, prominence=size_rad)[0])


def test_a_count_is_kept(robot):
    assert count_swings(trace(robot, "do three squats", "left_knee_joint"), 0.4) == 3
    assert count_swings(trace(robot, "bow once", "waist_pitch_joint"), 0.1) == 1


def test_a_skill_added_while_it_runs_is_known_by_name_and_can_be_repeated(robot, own_skills):
    qpos = np.tile(robot.backend.stack.world.robot_qpos[:36], (61, 1))
    elbow = 7 + g1.JOINTS.index("left_elbow_joint")
    qpos[:, elbow] -= 0.8 * np.sin(np.linspace(0, np.pi, 61)) ** 2
    OwnSkills(own_skills).add("hello", MotionClip("hello", "", qpos), loops=False)
    assert count_swings(-trace(robot, "hello twice", "left_elbow_joint"), 0.4) == 2


def test_arms_move_together_and_by_the_distance_said(robot):
    result = robot.do("raise both arms", wait=False)
    robot.sleep(1.0)
    heights_m = [robot.hand(side).position_m[2] for side in g1.SIDES]
    assert heights_m[0] == pytest.approx(heights_m[1], abs=0.03) and heights_m[0] > -0.05
    assert robot.wait(result).success
    raised_m = robot.hand("left").position_m
    assert raised_m[2] > 0.4  # the shoulders are 0.25 m above the torso's frame

    assert robot.do("wait 1 second, move your left hand down 10 cm and close it").success
    assert robot.hand("left").position_m - raised_m == pytest.approx([0, 0, -0.1], abs=0.02)
    assert robot.hand("left").aperture_m[0] < 0.02 < robot.hand("right").aperture_m[0]
    assert robot.do("open your left hand and lower both arms").success
    assert robot.hand("left").aperture_m[0] > 0.1 and robot.hand("right").position_m[2] < 0


def test_it_stops_at_the_first_step_that_fails(robot):
    result = robot.do("close your left hand, move both hands forward 60 cm, then bow")
    assert (result.success, result.steps_done, result.skill) == (False, 1, "")
    assert "out of reach" in result.reason


@pytest.mark.parametrize(
    "task",
    [
        "reset",
        "bow and then fly",
        "put the cup down",
        [{"do": "skill", "name": "bow"}, {"do": "skill", "name": "fly"}],
    ],
)
def test_what_is_declined_moves_nothing_and_leaves_a_running_task_alone(robot, task):
    running, start_s = robot.do("wait 2 seconds", wait=False), robot.state().time_s
    assert not robot.do(task).success
    assert robot.state().time_s == start_s and not running.is_over


def test_stop_ends_steering_too(robot):
    robot.steer(speed=1.0)
    robot.sleep(2.0)
    assert robot.do("stop").success
    before_m = robot.state().position_m
    robot.sleep(1.0)
    assert robot.state().position_m == pytest.approx(before_m, abs=0.03)


def test_the_command_shows_each_step_and_where_it_ended(robot, monkeypatch, capsys):
    monkeypatch.setattr(mpact, "connect", lambda timeout_s: nullcontext(robot))
    steps = [{"do": "stop"}, {"do": "arm", "side": "left", "action": "move", "up_m": -0.5}]
    assert main(["do", json.dumps([*steps, {"do": "stop"}]), "--json"]) == 1
    printed = capsys.readouterr()
    assert printed.err.splitlines() == ["1/3 stop", "2/3 move the left hand 0.5 m down"]
    report = json.loads(printed.out)
    assert (report["steps_done"], report["holding"]) == (1, [])
    assert report["position_m"] == pytest.approx([0, 0], abs=0.1)
