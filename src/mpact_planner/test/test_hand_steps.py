"""Touching, picking and placing in simulation, from the camera alone, judged by the referee."""

import json
from dataclasses import replace

import numpy as np
import pytest

import mpact
from mpact_core import g1
from mpact_perception.calibration_file import Calibration, write_calibration
from mpact_planner.manipulation.manipulator import Manipulator
from mpact_sim_bridge.scene_description import SceneDescription, SceneObject, Table

BLOCK = SceneObject("block", (0.33, -0.2), "block", colour="red")
TRAY = SceneObject("tray", (0.33, 0.0), "tray", colour="blue")


@pytest.fixture(scope="module")
def robot():
    with mpact.simulate(scene="flat") as robot:
        yield robot


def lay(robot, *things, height_m=0.8):
    stack = robot.backend.stack
    stack.reset(0, SceneDescription((Table(height_m=height_m),), things))
    return stack


def relations(stack):
    stack.wait(500_000_000)
    return {(found.name, found.relation, found.target) for found in stack.referee.relations()}


def test_a_thing_goes_in_and_comes_out_and_a_full_hand_declines(robot):
    stack = lay(robot, BLOCK, TRAY)
    result = robot.do("put the red block in the tray")
    assert result.success and ("block", "in", "tray") in relations(stack), result.reason
    result = robot.do("take the red block out of the tray with your left hand")
    assert result.success and stack.referee.held == {"block"}, result.reason
    assert list(result.holding) == ["left"]
    refused = robot.do("touch the tray with your left hand")
    assert refused.abstained and "the left hand holds the red block" in refused.reason
    result = robot.do("put it beside the tray")
    assert result.success and ("block", "beside", "tray") in relations(stack), result.reason


def test_a_shorter_name_means_what_is_held_and_not_its_like_on_the_table(robot):
    stack = lay(robot, BLOCK, TRAY, SceneObject("other", (0.33, 0.2), "block", colour="green"))
    assert robot.do("pick up the red block").success
    result = robot.do("put the block in the tray")
    assert result.success and ("block", "in", "tray") in relations(stack), result.reason
    assert not result.holding


def test_the_grip_is_kept_on_a_way_round_by_the_waiting_pose(run_mpact):
    # With this seed the wrist has to turn far while it carries the block.
    run = run_mpact("eval", "tasks", "--task", "place", "--seed", 5008, "--episodes", 1, "--json")
    assert json.loads(run.stdout)["success_rate"] == 1


def test_a_low_table_is_reached_by_crouching_and_the_robot_stands_up_again(robot):
    stack = lay(robot, SceneObject("block", (0.42, 0.15), "block", colour="red"), height_m=0.55)
    result = robot.do("pick up the red block")
    assert result.success and stack.referee.held == {"block"}, result.reason
    assert stack.world.robot_qpos[2] > 0.74 and not stack.referee.fell


def test_a_thing_is_handed_across_to_where_only_the_other_hand_reaches(robot):
    far_block = SceneObject("block", (0.37, -0.29), "block", colour="red")
    stack = lay(
        robot, far_block, SceneObject("tray", (0.38, 0.27), "tray", colour="blue"), height_m=0.76
    )
    result = robot.do("put the red block in the tray")
    assert result.success and ("block", "in", "tray") in relations(stack), result.reason


def test_a_thing_that_is_snatched_from_the_closing_hand_is_tried_for_again(robot):
    stack = lay(robot, BLOCK)
    result = robot.do("pick up the red block", wait=False)
    while not stack.referee.touched and not result.is_over:
        stack.tick()
    stack.world.shift_object("block", np.array([0.0, 0.13, 0.0]))
    robot.wait(result)
    assert result.success and stack.referee.held == {"block"}, result.reason


@pytest.mark.parametrize("once", ["lifted", "held"])
def test_it_is_not_done_if_the_thing_is_lost_on_the_way(robot, once):
    stack = lay(robot, BLOCK, TRAY)
    result = robot.do("put the red block in the tray", wait=False)
    while not getattr(stack.referee, once) and not result.is_over:
        stack.tick()
    stack.world.shift_object("block", np.array([0.0, -1.5, 0.0]))
    robot.wait(result)
    assert not result.success and not result.abstained and not result.holding
    assert "red block" in result.reason


def test_a_missing_destination_is_declined_before_any_motion(robot):
    stack = lay(robot, BLOCK)
    result = robot.do("put the red block in the frying pan")
    assert result.abstained and "frying pan" in result.reason and not stack.referee.touched
    assert stack.state.joint_rad[g1.ARM["right"]] == pytest.approx(
        g1.HANGING_ARM_RAD["right"], abs=0.1
    )


def test_the_hardware_path_needs_a_calibration(robot, tmp_path, monkeypatch):
    stack, file = lay(robot, BLOCK), tmp_path / "robot.json"
    executive = stack.executive
    on_a_robot = replace(executive.settings, calibration=str(file))
    monkeypatch.setattr(executive, "manipulator", Manipulator(on_a_robot, executive.arms))
    refused = robot.do("touch the red block")
    assert refused.abstained and "mpact calibrate" in refused.reason
    write_calibration(file, Calibration(on_a_robot.camera_mount, 0, 0, 0, 6))
    result = robot.do("touch the red block")
    assert result.success and stack.referee.touched == {"block"}, result.reason


def test_a_thing_is_seen_in_a_container_of_its_own_colour(robot):
    cup = SceneObject("cup", (0.33, -0.2), "cup", colour="orange")
    stack = lay(robot, cup, SceneObject("tray", (0.34, 0.0), "tray", colour="orange"))
    result = robot.do("put the cup in the tray")
    assert result.success and ("cup", "in", "tray") in relations(stack), result.reason


def test_the_lowest_table_is_reached_and_a_stop_in_the_deepest_bend_does_not_fall(robot):
    block = SceneObject("block", (0.45, -0.15), "block", colour="red")
    stack = lay(robot, block, height_m=0.45)
    assert robot.do("pick up the red block").success and stack.referee.held == {"block"}
    stack, result = lay(robot, block, height_m=0.45), robot.do("touch the red block", wait=False)
    while not stack.referee.touched and not result.is_over:
        stack.tick()
    robot.stop()
    robot.sleep(4)
    assert robot.state().faults == ["stop"] and not stack.referee.fell


def test_a_round_thing_is_taken_out_of_a_bowl(robot):
    lemon = SceneObject("lemon", (0.33, -0.24), "lemon")
    stack = lay(robot, lemon, SceneObject("bowl", (0.34, -0.06), "bowl", colour="blue"))
    assert robot.do("put the lemon in the bowl").success
    result = robot.do("take the lemon out of the bowl")
    assert result.success and stack.referee.held == {"lemon"}, result.reason
