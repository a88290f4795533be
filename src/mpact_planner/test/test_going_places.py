import math

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import mpact
from mpact_core.errors import InputError, MotionError
from mpact_core.floor_pose import FloorPose, yaw_of
from mpact_core.scene import Scene, Surface
from mpact_planner.navigation.docking import table_edge
from mpact_planner.navigation.places import Places
from mpact_sim_bridge.referee import Relation


@pytest.fixture(scope="module")
def robot():
    with mpact.simulate(scene="errand") as robot:
        yield robot


def true_pose(robot):
    qpos = robot.backend.stack.world.robot_qpos
    return qpos[0], qpos[1], math.degrees(yaw_of(qpos[3:7]))


def assert_stands_at(robot, x_m, y_m, yaw_deg, within_m=0.04):
    robot.sleep(1)
    x, y, yaw = true_pose(robot)
    assert math.hypot(x - x_m, y - y_m) < within_m and abs(math.remainder(yaw - yaw_deg, 360)) < 3


@pytest.mark.parametrize(
    ("sentence", "pose"),
    [
        ("move forward 20 cm", (0.2, 0, 0)),
        ("step half a metre to the right", (0, -0.5, 0)),
        ("turn left 270 degrees", (0, 0, -90)),
    ],
)
def test_a_move_ends_where_it_was_told_to(robot, sentence, pose):
    robot.reset(1, "flat")
    assert robot.do(sentence).success
    assert_stands_at(robot, *pose)


def test_it_returns_to_a_place_that_it_was_taught_and_refuses_an_unknown_one(robot):
    robot.reset(2, "flat")
    assert robot.go_to((1.0, 0.5, 90)).success
    robot.teach_place("The Door")
    assert robot.places()["door"] == pytest.approx((1.0, 0.5, 90), abs=0.03, rel=0.03)
    assert robot.do("go home and then go to the door").success
    assert_stands_at(robot, 1.0, 0.5, 90, within_m=0.09)
    start_s = robot.state().time_s
    assert "no place called 'garage'" in robot.do("turn left 90 degrees, go to the garage").reason
    assert robot.state().time_s == start_s


def test_stop_is_obeyed_while_the_file_of_places_is_broken(tmp_path):
    with mpact.simulate(scene="flat", places=tmp_path / "places.yaml") as robot:
        turning = robot.do("turn left 720 degrees", wait=False)
        robot.sleep(1)
        (tmp_path / "places.yaml").write_text("desk: {x_m: 1}")
        assert robot.do("stop").success
        assert not robot.wait(turning).success


def test_an_errand_carries_the_apple_to_the_other_table_from_a_place_that_is_off(robot):
    robot.reset(0, "errand")
    robot.teach_place("desk", (1.4, 0.2, 14))
    result = robot.do("go to the desk, pick up the apple, go to the shelf and put it in the bowl")
    outcome = robot.backend.stack.referee.outcome()
    assert result.success, result.reason
    assert Relation("apple", "in", "bowl") in outcome.relations and not outcome.touched_table


CRATE = {"name": "crate", "shape": "block", "size_m": [0.3] * 3, "position_m": [1.35, 0]}


@pytest.mark.parametrize(
    ("scene", "reason", "farthest_m"),
    [
        ({"objects": [CRATE]}, "an obstacle is in the way", 1.05),
        ({"floor": {"size_m": [2.4, 4]}}, "a drop is in the way", 0.9),
        ({"tables": [{"position_m": [1.5, 0], "height_m": 0.7}]}, "an obstacle is in the", 1.05),
    ],
)
def test_driving_stops_short_says_why_and_may_back_away(robot, scene, reason, farthest_m):
    robot.reset(3, scene)
    with pytest.raises(MotionError, match=reason):
        robot.drive(0.8, seconds=6)
    assert reason in robot.state().refusal
    robot.sleep(1.5)
    outcome, (stopped_m, _, _) = robot.backend.stack.referee.outcome(), true_pose(robot)
    assert 0.5 < stopped_m < farthest_m
    assert not (outcome.touched or outcome.touched_table or outcome.fell)
    assert reason in robot.do("move forward 1 m").reason
    assert robot.do("back up 30 cm").success


def test_the_robot_s_own_limbs_and_a_slope_are_no_hazards(robot):
    far_table = [{"position_m": [-9, 0]}]
    robot.reset(4, {"tables": far_table, "floor": {"slope_deg": [-4, 0]}})
    assert robot.do("move forward 1 m").success
    robot.reset(4, {"tables": far_table})
    assert robot.play("boxing", seconds=3).success and robot.play("squat", seconds=3).success


@pytest.mark.parametrize("yaw_deg", [-30, 0, 12])
def test_a_table_s_edge_is_found_at_any_angle(yaw_deg):
    table = FloorPose.from_degrees(2.0, 1.0, 90 + yaw_deg)
    corners_m = np.array([(0, -0.6), (0.7, -0.6), (0.7, 0.6), (0, 0.6)]) @ table.rotation.T
    scene = Scene(surfaces=[Surface(0.8, corners_m + table.position_m)])
    edge = table_edge(scene, FloorPose.from_degrees(2.1, 0.6, 90))
    assert edge.middle.in_degrees == pytest.approx((2.0, 1.0, 90 + yaw_deg))
    assert edge.half_length_m == pytest.approx(0.6)
    assert table_edge(scene, FloorPose.from_degrees(2.0, -1.0, 90)) is None


def test_taught_places_outlast_the_run_and_a_bad_one_loses_nothing(tmp_path):
    path = tmp_path / "places.yaml"
    Places(str(path)).teach("Kitchen_Table", FloorPose(1.5, -2.0, math.pi / 2))
    Places(str(path)).teach("no", FloorPose())
    with pytest.raises(InputError, match="x_m"):
        Places(str(path)).teach("moon", FloorPose(4e8))
    places = Places(str(path))
    assert places.find("the kitchen table").in_degrees == (1.5, -2.0, 90.0)
    places.forget("no")
    places.forget("kitchen table")
    assert list(Places(str(path)).all()) == ["home"]


def test_places_copied_from_a_web_page_are_read_and_too_many_are_refused(tmp_path):
    path = tmp_path / "places.yaml"
    path.write_text("desk:\n  x_m: 1\n  y_m: 2\n  yaw_deg: 90".replace(" ", "\xa0"), "utf-8")
    assert Places(str(path)).find("desk").in_degrees == (1, 2, 90)
    path.write_text("".join(f"p{n}: {{x_m: 0, y_m: 0, yaw_deg: 0}}\n" for n in range(501)))
    with pytest.raises(InputError, match="at most 500 places"):
        Places(str(path))


@settings(
    max_examples=100, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
@given(st.integers(0, 60), st.integers(0, 6), st.text(":{}[],-.ean10 \n\"'&*!", max_size=5))
def test_a_damaged_file_gives_finite_places_or_an_input_error(tmp_path, at, cut, inserted):
    text = "desk: {x_m: 1.2, y_m: 0.0, yaw_deg: 0}\nshelf:\n  x_m: 0\n  y_m: 2\n  yaw_deg: 90\n"
    (tmp_path / "places.yaml").write_text(text[:at] + inserted + text[at + cut :])
    try:
        places = Places(str(tmp_path / "places.yaml")).all()
    except InputError as error:
        assert "places.yaml" in str(error)
    else:
        assert np.isfinite([pose.in_degrees for pose in places.values()]).all()
