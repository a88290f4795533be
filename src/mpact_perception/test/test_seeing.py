"""Looks at simulated tables, checked against the simulator's ground truth."""

from dataclasses import replace

import numpy as np
import pytest

from mpact_core import g1
from mpact_core.bodies import STOCK_CAMERA_MOUNT
from mpact_core.camera import transformed
from mpact_core.errors import InputError
from mpact_core.scene import depth_inside_m
from mpact_perception.perception import Perception
from mpact_sim_bridge.head_camera import HeadCamera
from mpact_sim_bridge.scene_description import SceneDescription, SceneObject, Table
from mpact_sim_bridge.world import World

TABLE = Table(position_m=(0.55, 0.0), size_m=(0.66, 1.2), height_m=0.76)
THINGS = (
    SceneObject("lemon", (0.42, -0.1), "lemon"),
    SceneObject("bowl", (0.42, 0.12), "bowl", colour="blue"),
    SceneObject("left cup", (0.62, 0.2), "cup", colour="red"),
    SceneObject("right cup", (0.55, -0.28), "cup", colour="green"),
)
# 2.9 degrees and 9 mm off.
ASKEW = tuple(np.add(STOCK_CAMERA_MOUNT, (0.005, 0.006, -0.004, 0.0, -0.035, 0.036)).tolist())
LEMON_MISS_M = 0.015  # its far end is hidden, so its middle seems a centimetre nearer
OVER_THE_LEMON_RAD = (-0.5, 0.0, 0.15, 0.15, 0.0, 0.2, 0.0)


class Eyes:
    def __init__(self, perception, mount=None):
        self.world = World(SceneDescription((TABLE,), THINGS, camera_mount=mount), "dex3")
        self.camera, self.perception = HeadCamera(self.world), perception
        self._standing = self.world.robot_qpos

    def start(self):
        self.world.reset()
        self.perception.forget()
        return self

    def frame(self):
        return self.camera.capture(self.camera.nominal_pose())

    def look(self, *names):
        return self.perception.look(self.frame(), self.world.sense().joint_rad, names)

    def hold_right_arm(self, arm_rad):
        qpos = self._standing.copy()
        qpos[7:][g1.ARM["right"]], qpos[7:][g1.HAND["right"]] = arm_rad, g1.OPEN_PINCH_RAD
        self.world.place_robot(qpos)

    def miss_m(self, thing, name):
        return np.linalg.norm(thing.centre_m - self.world.object_position_m(name))


@pytest.fixture(scope="module")
def perception(clip):
    return Perception(clip)


@pytest.fixture(scope="module")
def true_eyes(perception):
    return Eyes(perception)


@pytest.fixture
def eyes(true_eyes):
    return true_eyes.start()


def test_the_table_and_its_things_are_found_where_they_are(eyes):
    look = eyes.look("table", "lemon", "bowl")
    table, lemon, bowl = (answer.found for answer in look.answers)
    assert table.height_m == pytest.approx(TABLE.height_m, abs=0.003)
    assert table.outline_m[:, 0].max() == pytest.approx(0.88, abs=0.02)
    assert depth_inside_m(table.keep_out_m, np.array([[0.22, -0.55], [0.22, 0.55]])).min() > 0
    assert len(look.scene.objects) == len(THINGS)
    assert eyes.miss_m(lemon, "lemon") < LEMON_MISS_M and lemon.hollow is None
    assert bowl.hollow.rim_m == pytest.approx(
        eyes.world.object_points_m("bowl")[:, 2].max(), abs=0.005
    )
    assert depth_inside_m(bowl.hollow.outline_m, eyes.world.object_position_m("bowl")) > 0.04


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("left cup", "left cup"),
        ("the cup on the right", "right cup"),
        ("nearest cup", "right cup"),
        ("Red Cup", "left cup"),
        ("green one", "right cup"),
        ("cup behind the bowl", "left cup"),
        ("fruit", "lemon"),
    ],
)
def test_colours_and_places_choose_among_things(true_eyes, name, meant):
    true_eyes.world.reset()
    (answer,) = true_eyes.look(name).answers
    assert true_eyes.miss_m(answer.object, meant) < 0.02


def test_a_name_that_fits_two_things_or_none_is_refused(eyes):
    two, *absent = eyes.look("cup", "hammer", "blue cup", "lemon in the bowl", "walrus").answers
    assert not two.found and "two" in two.reason
    assert [(answer.found, answer.reason[:8]) for answer in absent] == [(None, "I see no")] * 4


def test_an_arm_is_no_thing_and_what_it_hides_is_remembered(eyes):
    before = eyes.look("lemon")
    whole_px = eyes.camera.object_masks()["lemon"].sum()
    eyes.hold_right_arm(OVER_THE_LEMON_RAD)
    assert eyes.camera.object_masks()["lemon"].sum() < 0.8 * whole_px
    scene = eyes.look().scene
    assert [thing.id for thing in scene.objects] == [thing.id for thing in before.scene.objects]
    lemon = scene.object_with(before.answers[0].object.id)
    assert lemon.is_hidden and eyes.miss_m(lemon, "lemon") < LEMON_MISS_M
    assert not (scene.obstacles_m[:, 2] > TABLE.height_m + 0.02).any()


def test_a_thing_keeps_its_id_when_moved_and_is_gone_when_taken(eyes):
    lemon, bowl = (answer.object.id for answer in eyes.look("lemon", "bowl").answers)
    eyes.world.shift_object("lemon", np.array([0.04, -0.03, 0.0]))
    assert eyes.miss_m(eyes.look().scene.object_with(lemon), "lemon") < LEMON_MISS_M
    eyes.world.shift_object("lemon", np.array([-0.04, 0.25, 0.008]))
    assert eyes.look().scene.object_with(lemon).support_id == bowl
    assert eyes.look("lemon in the bowl").answers[0].object.id == lemon
    eyes.world.shift_object("lemon", np.array([-3.0, 0.0, 0.0]))
    assert eyes.look().scene.object_with(lemon) is None


def test_a_table_that_leaves_the_view_is_remembered_until_it_is_seen_to_be_gone(eyes):
    eyes.look()
    turned = eyes.world.robot_qpos
    turned[3:7] = (0, 0, 0, 1)
    eyes.world.place_robot(turned)
    scene = eyes.look().scene
    assert scene.surfaces[-1].height_m == pytest.approx(TABLE.height_m, abs=0.005)
    assert [thing.is_hidden for thing in scene.objects] == [True] * len(THINGS)
    eyes.world.load(SceneDescription())
    scene = eyes.look().scene
    assert [surface.is_floor for surface in scene.surfaces] == [True] and not scene.objects


def test_the_table_and_the_hand_correct_a_camera_that_is_askew(perception):
    eyes = Eyes(perception, ASKEW).start()
    lemon_m = eyes.world.object_position_m("lemon")
    in_camera_m = transformed(np.linalg.inv(eyes.camera.true_pose()), lemon_m)

    def miss_m(pose):
        return np.linalg.norm(transformed(pose, in_camera_m) - lemon_m)

    assert miss_m(eyes.camera.nominal_pose()) > 0.025 and not eyes.look().is_aligned
    eyes.hold_right_arm(OVER_THE_LEMON_RAD)
    look = eyes.look()
    assert look.is_aligned and miss_m(look.odom_from_camera) < 0.008
    with pytest.raises(InputError, match="needs 3"):
        perception.calibrate()


def test_a_thing_that_depth_misses_is_found_but_not_trusted(eyes):
    frame = eyes.frame()
    frame.depth_m[eyes.camera.object_masks()["left cup"]] = 0
    (answer,) = eyes.perception.look(frame, names=["red cup"]).answers
    assert not answer.object.is_measured and eyes.miss_m(answer.object, "left cup") < 0.08


def test_a_frame_that_cannot_be_used_says_why(eyes):
    frame = replace(eyes.frame(), odom_from_camera=None)
    for changes, reason in (
        ({"depth_m": None}, "no depth"),
        ({"depth_m": frame.depth_m[::2]}, "another size"),
        ({"depth_m": np.full_like(frame.depth_m, np.nan)}, "no table or floor"),
        ({"intrinsics": replace(frame.intrinsics, fx=0.0)}, "do not fit"),
    ):
        with pytest.raises(InputError, match=reason):
            eyes.perception.look(replace(frame, **changes), names=["cup"])


@pytest.mark.parametrize("seed", range(6))
def test_any_depth_gives_a_scene(eyes, seed):
    rng, frame = np.random.default_rng(seed), eyes.frame()
    spoiled_m = frame.depth_m + rng.normal(0, 0.004 * seed, frame.depth_m.shape)
    spoiled_m[rng.random(spoiled_m.shape) < 0.2 * seed] = 0
    for depth_m in (frame.depth_m, spoiled_m, frame.depth_m[::-1], frame.depth_m):
        scene = eyes.perception.look(replace(frame, depth_m=depth_m), np.zeros(43)).scene
        assert all(np.isfinite(thing.centre_m).all() for thing in scene.objects)
    assert scene.surfaces
