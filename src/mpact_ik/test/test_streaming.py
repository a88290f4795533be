"""Streams of targets, on the simulated robot and on the arbiter of arms mode."""

import asyncio
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import mpact
from mpact import HandTarget, Targets
from mpact_core import g1
from mpact_core.errors import MotionError
from mpact_core.hand import PINCH_IN_WRIST_M, pinch_point_m
from mpact_core.rotations import matrix_from_quat
from mpact_core.scene import Scene, Surface
from mpact_core.targets import TargetChunk
from mpact_eval.wild_streams import evaluate_wild_streams
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings
from mpact_ik.streaming.furniture import edges_m
from mpact_ik.streaming.senders import Senders
from mpact_ik.streaming.surroundings import StreamSurroundings
from mpact_ik.streaming.timeline import Timeline
from mpact_ik.streaming.walking import velocity_past
from mpact_ik.streaming.wishes import Wishes
from mpact_policy.arbiter import Arbiter
from mpact_policy.direct_link import CommandScheduler, DirectLink
from mpact_policy.settings import TrackerSettings

PALM_DOWN = Rotation.from_euler("ZYX", [20, 25, -90], degrees=True).as_matrix()
AHEAD_M = np.array([0.25, 0.2, 0.15])


class Blind:
    """It sees nothing, and counts its looks."""

    scene, looks = Scene(), 0

    def start_look(self, not_before_ns):
        self.looks += 1

    async def finish_look(self):
        pass


@pytest.fixture(scope="module")
def simulation():
    with mpact.simulate(scene="flat") as robot:
        yield robot


@pytest.fixture
def robot(simulation):
    simulation.reset(0, "flat")
    return simulation


def stream(robot, seconds, targets):
    """`targets` may be a function of the time."""
    for time_s in np.arange(0, seconds, 0.04):
        result = robot.stream(targets(time_s) if callable(targets) else targets)
        robot.sleep(0.04)
    return result


def pinching_at(point_m, aperture_m):
    wrist_m = np.asarray(point_m) - PALM_DOWN @ PINCH_IN_WRIST_M
    return Targets(right=HandTarget(wrist_m, PALM_DOWN, aperture_m), frame="odom")


def test_a_hanging_hand_comes_over_the_table_lifts_a_block_and_slides_on_the_top(robot):
    robot.reset(3, "tabletop")
    stack = robot.backend.stack
    name = next(name for name in stack.world.object_bodies if "red" in name)
    block_m = stack.world.object_position_m(name).copy()
    up_m = np.array([0, 0, 0.1])
    stream(robot, 4, pinching_at(block_m + up_m, 0.11))
    assert not stack.referee.touched_table
    stream(robot, 1, lambda t: pinching_at(block_m + up_m * max(1 - t / 0.7, 0), 0.11))
    stream(robot, 0.6, pinching_at(block_m, -0.04))
    stream(robot, 0.8, pinching_at(block_m + up_m, -0.04))
    robot.sleep(1)
    assert stack.referee.held == {name}  # a grip outlasts silence

    stream(robot, 0.6, pinching_at(block_m + up_m, 0.11))
    stream(robot, 0.6, pinching_at([0.3, -0.3, 0.9], 0.05))
    result = stream(robot, 2, lambda t: pinching_at([0.3, -0.3 - 0.1 * min(t, 1), 0.65], 0.05))
    odom_from_torso = stack.kinematics.torso_from_odom(stack.state).inverse()
    tips_m = odom_from_torso.act(pinch_point_m(robot.hand("right"), "right"))
    assert tips_m[1] == pytest.approx(-0.4, abs=0.05) and 0.8 < tips_m[2] < 0.86
    assert result.hindrances == {"right_arm": "the table is in the way"}


def test_a_hand_that_is_sent_down_through_a_block_presses_it_without_a_fault(robot):
    robot.reset(3, "tabletop")
    world = robot.backend.stack.world
    block_m = world.object_position_m(next(name for name in world.object_bodies if "red" in name))
    stream(robot, 3.5, pinching_at(block_m + np.array([0, 0, 0.12]), 0.0))
    down, hindrances = pinching_at(block_m - np.array([0, 0, 0.1]), 0.0), set()
    for _ in range(60):
        hindrances.update(stream(robot, 0.04, down).hindrances.values())
    assert "the arm presses on something" in hindrances and not robot.state().faults


def test_an_arm_comes_back_from_targets_that_it_cannot_reach(robot):
    for position_m, seconds in (
        ([0.3, -0.2, 0.2], 1),
        ([0.26, -0.2, -0.3], 1),
        ([0.3, 0.3, 0.2], 1),
    ):
        stream(robot, seconds, Targets(right=HandTarget(position_m, np.eye(3))))
    result = stream(robot, 2, Targets(right=HandTarget([1.2, -0.2, 0.2], np.eye(3))))
    assert result.hindrances == {"right_arm": "the target is out of reach"}
    stream(robot, 1.5, Targets(right=HandTarget([0.25, -0.2, 0.15], np.eye(3))))
    assert robot.hand("right").position_m == pytest.approx([0.25, -0.2, 0.15], abs=0.01)
    assert robot.state().joint_rad["right_elbow_joint"] < 1  # and not bent backwards


def test_a_wrist_that_the_tracker_bends_outwards_does_not_hit_the_trunk(robot):
    twisted_rad = [0.6, 0.3, -1.65, 0.5, 1.95, 0.0, 1.1]  # the back of the hand is at the belly
    world, touched = robot.backend.stack.world, set()
    for _ in range(75):
        stream(robot, 0.04, Targets(left_joints_rad=twisted_rad))
        for bodies in world.model.geom_bodyid[world.data.contact.geom]:
            names = [world.model.body(body).name for body in bodies]
            if sum("left_hand" in name or "left_wrist" in name for name in names) == 1:
                touched.update(names)
    assert not touched


def test_a_walk_keeps_off_a_table_and_off_its_corner_that_was_out_of_view(standing_state):
    seen_m = np.array([(0.2, -0.3), (0.8, -0.55), (0.8, 0.55), (0.2, 0.3)])
    table_m = edges_m(Scene(surfaces=(Surface(0.8, seen_m),)))

    def allowed(velocity, x_m, y_m):
        state = replace(standing_state, pelvis_position_m=np.array([x_m, y_m, 0.76]))
        return velocity_past(table_m, np.array(velocity), state)

    assert allowed([0, 0.8, 0.5], -3, 0) == pytest.approx([0, 0.8, 0.5])
    forward_m_s, left_m_s, _ = allowed([0, 1.2, 0], 0, 0)
    assert forward_m_s < 0 < left_m_s <= 0.31
    with pytest.raises(MotionError, match="in the way"):
        allowed([0, 0.3, 0], 0.2, -0.85)


def test_a_walk_without_arm_targets_looks_again_as_it_goes(standing_state):
    sight, planner = Blind(), ArmPlanner(IkSettings())
    surroundings = StreamSurroundings(planner.kinematics, planner.settings, sight)
    for x_m in (0.0, 0.1, 0.25, 0.3, 0.5):
        state = replace(standing_state, pelvis_position_m=np.array([x_m, 0, 0.76]))
        surroundings.safe_velocity(np.array([0.5, 0, 0]), state)
    assert sight.looks == 3


def test_a_velocity_that_has_run_out_does_not_return_before_a_later_chunk():
    wishes = Wishes()
    wishes.add(TargetChunk.of([Targets(velocity=[0.5, 0, 0])]), 10.0)
    wishes.add(TargetChunk.of([Targets(velocity=[0, 0, 0])] * 2, 0.5, 11_400_000_000), 10.45)
    for now_s in np.arange(10.5, 12, 0.1):
        assert not np.any(wishes.value_now("velocity", now_s))


def test_targets_that_run_out_during_the_first_look_are_no_success(tracker_model, standing_state):
    class Slow(Blind):
        async def finish_look(self):
            for _ in range(100):
                await asyncio.sleep(0)  # a tick

    commands = CommandScheduler(arbiter := Arbiter(tracker_model, TrackerSettings(), None))
    senders = Senders(
        ArmPlanner(IkSettings()), Slow(), lambda _, new: commands.start("", new.follow, new.result)
    )
    state = replace(standing_state, following=True)
    arbiter.step(state)
    commands.advance(state)
    result = senders.receive("me", TargetChunk.of([Targets(left=HandTarget(AHEAD_M))]), 0.0).result
    for tick in range(1, 110):
        commands.advance(replace(state, stamp_ns=tick * g1.TICK_NS))
    assert result.is_over and not result.success and "first look" in result.reason


def test_a_round_table_gets_no_corners():
    angles_rad = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    outline_m = 0.4 * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    points_m = edges_m(Scene(surfaces=(Surface(0.8, outline_m),)))
    assert np.linalg.norm(points_m[:, :2], axis=1) == pytest.approx(0.4, abs=0.005)


def test_a_far_target_is_approached_and_silence_stops_arm_and_base(robot):
    start_m = robot.hand("left", commanded=True).position_m
    result = robot.stream(Targets(left=HandTarget([0.3, 0.2, 0.45]), velocity=[0.5, 0, 0]))
    path_m = []
    for _ in range(50):
        robot.sleep(0.02)
        path_m.append(robot.hand("left", commanded=True).position_m)
    assert np.linalg.norm(np.diff(path_m, axis=0), axis=1).max() < 0.9 * 0.02
    assert 0.1 < np.linalg.norm(path_m[-1] - start_m) < 0.4
    assert path_m[-1] == pytest.approx(path_m[35], abs=0.002) and result.success
    robot.sleep(2)
    assert robot.state().playing == "" and robot.state().position_m[0] < 0.3


def test_a_hand_follows_while_the_robot_walks_and_a_crouch_outlasts_its_stream(robot):
    def circling(time_s):
        offset_m = 0.05 * np.array([0, np.cos(2 * time_s), np.sin(2 * time_s)])
        return Targets(left=HandTarget(AHEAD_M + offset_m, np.eye(3)), velocity=[0.4, 0, 0])

    stream(robot, 3, circling)
    assert robot.state().position_m[0] > 0.7
    assert robot.hand("left").position_m == pytest.approx(circling(2.94).left.position_m, abs=0.025)
    robot.sleep(2.5)
    stream(robot, 1.2, lambda time_s: Targets(height_m=max(0.75 - 0.2 * time_s, 0.66)))
    robot.sleep(1.5)
    assert robot.state().position_m[2] == pytest.approx(0.66, abs=0.02) and not robot.state().owners


def test_a_chunk_is_followed_on_time_and_the_next_fades_in(robot):
    def line(start_m, shift_m):
        return [
            Targets(left=HandTarget(at_m)) for at_m in np.linspace(start_m, start_m + shift_m, 11)
        ]

    stream(robot, 1.2, Targets(left=HandTarget(AHEAD_M, np.eye(3))))
    start_s, up_m = robot.state().time_s, np.array([0, 0, 0.1])
    robot.stream(line(AHEAD_M, up_m), period_s=0.1)
    robot.sleep(0.5)
    assert robot.hand("left", commanded=True).position_m == pytest.approx(
        AHEAD_M + up_m / 2, abs=2e-3
    )
    robot.stream(line(AHEAD_M, -up_m / 2), period_s=0.1, start_s=start_s)
    robot.sleep(0.9)
    assert robot.hand("left", commanded=True).position_m == pytest.approx(
        AHEAD_M - up_m / 2, abs=5e-3
    )


def test_arms_mode_streams_arms_and_velocity_but_no_height(tracker_model, standing_state):
    arbiter = Arbiter(tracker_model, TrackerSettings(control="arms"), None)
    commands, planner = CommandScheduler(arbiter), ArmPlanner(IkSettings(arm_speed=0.5))
    senders = Senders(
        planner, Blind(), lambda _, new: commands.start("stream", new.follow, new.result)
    )
    chunk = TargetChunk.of([Targets(left=HandTarget(AHEAD_M), velocity=[0.2, 0, 0], height_m=0.6)])
    state = replace(standing_state, following=True, last_target_rad=standing_state.joint_rad)
    arms_rad, jitter = [], np.random.default_rng(0)
    for tick in range(1, 120):
        state = replace(state, stamp_ns=tick * g1.TICK_NS + int(jitter.integers(3_000_000)))
        command = arbiter.step(state)
        commands.advance(state)
        result = senders.receive("me", chunk, state.stamp_ns / 1e9).result
        state = replace(state, joint_rad=command.target_rad)
        arms_rad.append(command.target_rad[g1.ARMS])
    hand = planner.kinematics.hand_in_torso(command.target_rad, "left")
    assert hand.position_m == pytest.approx(AHEAD_M, abs=0.01)
    assert command.base_velocity == pytest.approx([0.2, 0, 0])
    assert "arms mode" in result.hindrances["base"]
    for order, limit in enumerate([2.5 / 2, 22 / 4, 600 / 8], 1):
        assert np.abs(np.diff(arms_rad, order, axis=0)).max() <= limit * g1.TICK_S**order


def test_plans_that_take_long_to_arrive_still_move_the_arm(robot, monkeypatch):
    deliver = DirectLink.stream

    async def deliver_late(link, step):
        await link.wait_until(link.state.stamp_ns + 10 * g1.TICK_NS)
        return await deliver(link, step)

    monkeypatch.setattr(DirectLink, "stream", deliver_late)
    result = stream(robot, 5, Targets(left=HandTarget([0.12, 0.27, -0.03])))
    assert robot.hand("left").position_m == pytest.approx([0.12, 0.27, -0.03], abs=0.03)
    assert "too busy" in result.hindrances["left_arm"]


def test_wild_targets_pass_no_limit_and_hit_nothing():
    report = evaluate_wild_streams(0.15, seed=0)
    assert report["success"] and report["highest"]["joint_speed_rad_s"] > 2, report


@pytest.mark.parametrize(
    ("targets", "options", "message"),
    [
        (Targets(left=HandTarget([0, np.nan, 0])), {}, "not finite"),
        (Targets(left=HandTarget(rotation=np.ones((3, 3)))), {}, "not a rotation"),
        (Targets(left=HandTarget(aperture_m=50)), {}, "other units"),
        (Targets(left=HandTarget([300, 200, 150])), {}, "other units"),
        (Targets(left=[0.3, 0.2, 0.1]), {}, "must be an mpact.HandTarget"),
        (Targets(left=HandTarget(AHEAD_M), left_joints_rad=[0] * 7), {}, "not both"),
        (Targets(right_joints_rad=[0] * 6), {}, "shape"),
        (Targets(frame="map"), {}, "unknown frame"),
        ([Targets(height_m=0.7)] * 2, {}, "needs period_s"),
        ([Targets(height_m=0.7), Targets()], {"period_s": 0.1}, "same things"),
        ([Targets(height_m=0.7)] * 200, {"period_s": 0.1}, "10 s at most"),
        ([Targets(height_m=0.7)] * 2, {"period_s": 0.1, "start_s": 1e9}, "ahead"),
        ([], {}, "from 1 to"),
        (None, {}, "takes an mpact.Targets"),
    ],
)
def test_targets_that_make_no_sense_raise(simulation, targets, options, message):
    with pytest.raises(mpact.MpactError, match=message):
        simulation.stream(targets, **options)


def test_a_steady_target_is_foreseen_and_a_jump_is_not():
    timeline, later_s = Timeline(), np.array([0.35])
    for time_s in (0.1, 0.2, 0.3):
        timeline.set_now(np.array([2 * time_s]), time_s)
    assert timeline.at(later_s, 0.3)[0] == pytest.approx([0.7])
    assert timeline.at(later_s + 0.3, 0.6)[0] == pytest.approx([0.6])  # none has come since
    timeline = Timeline()
    for time_s, value in ((0.1, 0.0), (0.2, 0.0), (0.3, 5.0)):
        timeline.set_now(np.array([value]), time_s)
    assert timeline.at(later_s, 0.3)[0] == pytest.approx([5])


def test_rotations_are_blended_the_short_way_whatever_their_sign():
    timeline = Timeline(is_quaternion=True)
    quats_wxyz = Rotation.from_euler("z", [[170], [-170]], degrees=True).as_quat(scalar_first=True)
    timeline.set_chunk(np.array([0.0, 1.0]), quats_wxyz, 0.0)
    halfway = matrix_from_quat(timeline.at(np.array([0.5]), 0.0))[0]
    assert halfway == pytest.approx(np.diag([-1, -1, 1]))
