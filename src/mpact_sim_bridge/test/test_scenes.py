import shutil

import mujoco
import numpy as np
import pytest
import trimesh
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mpact_core.bodies import STOCK_CAMERA_MOUNT
from mpact_core.errors import InputError
from mpact_safety.supervisor import Supervisor
from mpact_sim_bridge.head_camera import NEAR_LIMIT_M, HeadCamera, as_a_d435_measures
from mpact_sim_bridge.objects.catalogue import open_catalogue
from mpact_sim_bridge.objects.generated import KINDS
from mpact_sim_bridge.random_scenes import random_scene
from mpact_sim_bridge.referee import Referee
from mpact_sim_bridge.scene_description import SceneDescription, SceneObject, Table
from mpact_sim_bridge.scene_file import checked_scene
from mpact_sim_bridge.scenes import open_scene
from mpact_sim_bridge.world import World

KITCHEN = """
tables:
  - {position_m: [0.55, 0], size_m: [0.7, 1.2], height_m: 0.72, colour: "#c8a070"}
objects:
  - {name: Red Mug, position_m: [0.35, -0.15]}
  - {name: part, mesh: part.stl, scale: 0.001, position_m: [0.35, 0.15]}
floor: {slope_deg: [3, -2]}
"""
WORKSHOP = """
<mujoco><option timestep="0.001"/><worldbody>
  <geom name="floor" type="plane" size="0 0 1"/>
  <geom type="box" pos="0.55 0 0.35" size="0.3 0.5 0.35"/>
  <body name="ball" pos="0.4 0 0.73"><freejoint/><geom size="0.03" rgba="1 0 0 1"/></body>
  <body name="pelvis" pos="0 0 1"><joint name="waist_yaw_joint"/><geom size="0.1"/></body>
</worldbody><actuator><motor joint="waist_yaw_joint"/></actuator></mujoco>
"""


def stand(world, tracker_model, ticks):
    supervisor, referee = Supervisor(tracker_model, engaged=True), Referee(world)
    for _ in range(ticks):
        supervisor.observe(world.sense())
        world.tick(supervisor.decide())
        referee.watch()
    return referee.outcome()


def points_seen(frame, pose, mask):
    rows, columns = np.nonzero(mask & (frame.depth_m > 0))
    lens, z = frame.intrinsics, frame.depth_m[rows, columns]
    optical = np.column_stack(
        [(columns - lens.cx) * z / lens.fx, (rows - lens.cy) * z / lens.fy, z]
    )
    return optical @ pose[:3, :3].T + pose[:3, 3]


@pytest.fixture(scope="module")
def world():
    return World("flat", "dex3")


@pytest.mark.parametrize("height_m", [0.45, 0.65, 0.75, 0.95])
def test_a_random_scene_starts_at_rest_and_clear_of_the_robot(world, tracker_model, height_m):
    task = random_scene(round(100 * height_m), heights_m=(height_m, height_m))
    world.load(task.scene)
    start_m = [world.object_position_m(name) for name in world.object_bodies]
    outcome = stand(world, tracker_model, 50)
    assert not (outcome.fell or outcome.touched_table or outcome.touched or outcome.dropped)
    end_m = [world.object_position_m(name) for name in world.object_bodies]
    assert np.abs(np.subtract(end_m, start_m)).max() < 0.01
    assert HeadCamera(world).object_masks()[task.target].sum() > 200


def test_random_scenes_span_the_stated_ranges_and_training_never_draws_them():
    scenes = [random_scene(seed).scene for seed in range(30)]
    heights_m = [scene.tables[0].height_m for scene in scenes]
    assert 0.65 <= min(heights_m) < 0.68 and 0.83 < max(heights_m) <= 0.86
    assert {len(scene.objects) for scene in scenes} == {3, 4, 5, 6}
    errors = np.array([scene.camera_mount for scene in scenes]) - STOCK_CAMERA_MOUNT
    assert 0.008 < np.linalg.norm(errors[:, :3], axis=1).max() <= 0.01
    assert np.radians(2) < np.abs(errors[:, 4]).max() <= np.radians(3)
    assert scenes[3] == random_scene(3).scene
    assert not {random_scene(seed, for_training=True).scene for seed in range(30)} & set(scenes)


def drop_into(world, container):
    """How high over the table a small block comes to rest, when let go over a container."""
    world.load(SceneDescription((Table(),), (container,)))
    x_m, y_m, _ = world.data.xipos[world.object_bodies[container.name]]
    block = SceneObject("block", (x_m, y_m, 0.91), "block", size_m=(0.03,) * 3)
    world.load(SceneDescription((Table(),), (container, block)))
    robot = world.robot_qpos
    for _ in range(30):
        mujoco.mj_step(world.model, world.data, 5)
        world.place_robot(robot, np.zeros(len(robot) - 1))
    return world.object_points_m("block")[:, 2].min() - 0.8


@pytest.mark.parametrize("shape", ["bowl", "mug", "frying pan"])
def test_generated_containers_are_hollow(world, shape):
    assert 0.002 < drop_into(world, SceneObject(shape, (0.5, 0.0), shape)) < 0.008


def test_a_scanned_bowl_is_hollow_and_scans_are_not_for_training(world, real_data):
    folder = real_data("data/objects")
    bowl = SceneObject("bowl", (0.5, 0.0), mesh=str(folder / "ycb_bowl/model.obj"), hollow=True)
    assert drop_into(world, bowl) < 0.012
    with pytest.raises(InputError, match="evaluation only"):
        random_scene(0, open_catalogue(folder), for_training=True)


def test_every_kind_of_object_builds_at_the_size_asked_for(world):
    things = [
        SceneObject(kind, (1.0 + number, 0.0), kind, size_m=(0.1, 0.08, 0.06))
        for number, kind in enumerate(KINDS)
    ]
    world.load(SceneDescription(objects=tuple(things)))
    for kind in KINDS:
        assert np.ptp(world.object_points_m(kind), axis=0) == pytest.approx([0.1, 0.08, 0.06], 0.02)


def test_depth_lands_on_the_object_only_through_the_true_mount(world):
    mount = np.add(STOCK_CAMERA_MOUNT, [0.01, 0, 0, 0, 0.05, 0])
    block = SceneObject("block", (0.5, -0.1), "block", colour="red")
    world.load(SceneDescription((Table(),), (block,), camera_mount=tuple(mount.tolist())))
    camera = HeadCamera(world, noisy=False)
    frame, mask = camera.capture(), camera.object_masks()["block"]
    points_m = points_seen(frame, camera.true_pose(), mask)
    assert points_m.min(axis=0) == pytest.approx([0.475, -0.125, 0.8], abs=0.002)
    assert points_m.max(axis=0) == pytest.approx([0.525, -0.075, 0.85], abs=0.002)
    assert points_seen(frame, camera.nominal_pose(), mask)[:, 2].max() > 0.865
    red, green, _ = frame.colour[mask].mean(axis=0)
    assert red > 4 * green


def test_depth_has_a_stereo_camera_s_noise_shadow_and_near_limit(world):
    rng, grey = np.random.default_rng(0), np.full((360, 640, 3), 128, np.uint8)

    def error_m(distance_m):
        depth_m = as_a_d435_measures(np.full((360, 640), distance_m, np.float32), grey, rng)
        assert 0 < (depth_m == 0).mean() < 0.01
        return depth_m[depth_m > 0].std()

    assert 0.003 < error_m(1.0) < 0.006 and error_m(2.0) / error_m(1.0) == pytest.approx(4, 0.1)
    step_m = np.ones((360, 640), np.float32)
    step_m[:, 300:400] = 0.5
    holes = (as_a_d435_measures(step_m, grey, rng) == 0).mean(axis=0)
    assert holes[280:297].min() > 0.9 and holes[405:430].max() < 0.1

    near = SceneObject("block", (0.19, 0.02, 1.08), "block", fixed=True)
    world.load(SceneDescription(objects=(near,)))
    camera = HeadCamera(world)
    depth_m = camera.capture().depth_m
    assert (depth_m[camera.object_masks()["block"]] == 0).mean() > 0.5
    assert depth_m[depth_m > 0].min() >= NEAR_LIMIT_M


def test_a_scene_file_gives_tables_shapes_meshes_and_a_slope(world, tmp_path, tracker_model):
    trimesh.creation.box((60, 40, 30)).export(tmp_path / "part.stl")
    (tmp_path / "kitchen.yaml").write_text(KITCHEN)
    world.load(open_scene(str(tmp_path / "kitchen.yaml")))
    assert not stand(world, tracker_model, 100).fell
    assert world.object_position_m("part") == pytest.approx([0.35, 0.15, 0.735], abs=0.001)
    assert world.height_under_m(np.array([-2.0, 0.0, 1.0])) == pytest.approx(-0.105, abs=0.001)
    mug = world.description.object("Red Mug")
    assert (mug.shape, mug.colour) == ("mug", "red")


def test_a_user_s_mjcf_brings_its_furniture_and_objects_but_not_its_robot(
    world, tmp_path, tracker_model
):
    (tmp_path / "workshop.xml").write_text(WORKSHOP)
    world.load(open_scene(str(tmp_path / "workshop.xml")))
    assert not stand(world, tracker_model, 25).touched_table
    assert list(world.object_bodies) == ["ball"] and world.model.opt.timestep == 0.005
    assert world.height_under_m(np.array([0.4, 0.0, 1.0])) == pytest.approx(0.7)
    assert HeadCamera(world).object_masks()["ball"].sum() > 1000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tables: [{hieght_m: 0.7}]", "unknown field `hieght_m`"),
        ("tables: [{height_m: 72}]", r"<= 2.0 - at `\$.tables\[0\].height_m`"),
        ("tables: [{height_m: .nan}]", "height_m"),
        ("tables: [{colour: mauvish}]", "unknown colour"),
        ("tables: [{position_m: [0.2, 0]}]", "the robot and a table|a table and the robot"),
        ("objects: [{name: gizmo, position_m: [1, 0]}]", "needs a mesh, or one of the shapes"),
        ("objects: [{name: a, mesh: gone.obj, position_m: [1, 0]}]", "no mesh file"),
        ("objects: [{name: a, mesh: part.stl, position_m: [1, 0]}]", "scale: 0.001"),
        ("objects: [{name: a, mesh: broken.stl, position_m: [1, 0]}]", "broken.stl"),
        ("objects: [&a {name: cup, position_m: [1, 0]}, *a]", "two objects are called cup"),
        (
            "objects: [{name: die, position_m: [1, 0]}, {name: block, position_m: [1, 0.01]}]",
            "die and block start|block and die start",
        ),
        ("mjcf: broken.xml", "broken.xml"),
        ("mjcf: copies.xml", "at most 5000 geoms"),
        ("objects:\n- name: mug\n  position_m: [1, 0]\n  colour: #ff0000", "needs quotes"),
        ("floor:\n\tcolour: red", "line 2, column 1: YAML allows no tab"),
    ],
)
def test_a_bad_scene_is_refused_by_its_cause_and_changes_nothing(world, tmp_path, text, message):
    trimesh.creation.box((60, 40, 30)).export(tmp_path / "part.stl")
    (tmp_path / "broken.stl").write_text("solid nothing")
    shutil.copy(tmp_path / "broken.stl", tmp_path / "broken.xml")
    copies = '<replicate count="400">' * 2 + '<geom size="1"/>' + "</replicate>" * 2
    (tmp_path / "copies.xml").write_text(f"<mujoco><worldbody>{copies}</worldbody></mujoco>")
    (tmp_path / "scene.yaml").write_text(text)
    before = world.model, world.description
    with pytest.raises(InputError, match=message):
        world.load(open_scene(str(tmp_path / "scene.yaml")))
    assert (world.model, world.description) == before


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=4,
)
FIELDS = st.sampled_from(
    [("objects", name) for name in SceneObject.__struct_fields__]
    + [("tables", name) for name in Table.__struct_fields__]
    + [(None, name) for name in SceneDescription.__struct_fields__]
)


@settings(
    max_examples=300, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
@given(FIELDS, VALUES)
def test_any_value_in_any_field_gives_a_scene_or_an_input_error(tmp_path, field, value):
    document = yaml.safe_load(KITCHEN)
    del document["objects"][1]
    section, name = field
    (document[section][0] if section else document)[name] = value
    try:
        scene = checked_scene(document, tmp_path)
    except InputError:
        return
    numbers = [table.height_m for table in scene.tables]
    assert np.isfinite([*numbers, *(x for thing in scene.objects for x in thing.position_m)]).all()


@pytest.mark.parametrize(
    "text",
    [
        "folder,name,role,mass_kg\npart,small box,target,0.25\n",
        "\ufeffMine\r\n\r\nName;Folder;Role;Mass_kg\r\n;;;\r\nsmall box ;part;Target;0,25\r\n",
    ],
)
def test_an_index_of_scans_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "index.csv").write_text(text)
    thing = open_catalogue(tmp_path).draw("target", np.random.default_rng(0))
    assert (thing.name, thing.mass_kg) == ("small box", 0.25)
    assert thing.mesh == str(tmp_path / "part/model.obj")
