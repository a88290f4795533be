"""From a scene's description to a MuJoCo model with the robot in it."""

from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.arrays import Floats, RgbImage
from mpact_core.bodies import STOCK_BODY, STOCK_CAMERA_MOUNT
from mpact_core.errors import InputError
from mpact_core.rotations import quat_from_matrix
from mpact_sim_bridge.objects.catalogue import mass_of, shape_of
from mpact_sim_bridge.objects.pictures import mottled
from mpact_sim_bridge.objects.shape import Mesh, carton, rgb_of
from mpact_sim_bridge.robot import (
    DRAWN_GROUP,
    FURNITURE_GROUP,
    HEAD_CAMERA,
    HIDDEN_GROUP,
    robot_spec,
)
from mpact_sim_bridge.scene_description import (
    TABLE_THICKNESS_M,
    Floor,
    Light,
    Mark,
    Rgb,
    SceneDescription,
    SceneObject,
    Table,
    turn_about_z,
)
from mpact_sim_bridge.user_mjcf import attach_mjcf

OBJECT_PREFIX, TABLE_PREFIX = "object/", "table/"  # of their bodies' names
_LEG_M, _PAINT_M = 0.04, 0.0003
_PLATFORM_M = 0.18  # as high as a stair
_MAX_HULL_CORNERS = 128


def describe_to_mujoco(
    scene: SceneDescription,
    hands: g1.Hands,
    body: str = STOCK_BODY,
    camera_mount: tuple[float, ...] = STOCK_CAMERA_MOUNT,
    *,
    detailed: bool = False,
) -> mujoco.MjSpec:
    """The robot in a scene. `detailed` draws it with all its triangles, for people to look at."""
    spec = robot_spec(hands, body, camera_mount, detailed=detailed)
    if scene.camera_mount is not None:
        _remount_camera(spec, scene.camera_mount)
    _add_floor(spec, scene.floor)
    _add_light(spec, scene.light)
    for number, table in enumerate(scene.tables):
        _add_table(spec, f"{TABLE_PREFIX}{number}", table, scene.floor)
    for thing in scene.objects:
        _add_object(spec, thing, object_qpos(scene, thing))
    for mark in scene.marks:
        _add_mark(spec, mark, scene.surface_height_m(mark.position_m))
    if scene.mjcf:
        attach_mjcf(spec, Path(scene.mjcf), OBJECT_PREFIX)
    if scene.objects or scene.mjcf:
        # MuJoCo's friction is soft. Unlike dry friction, it would let a held thing creep out.
        spec.option.impratio = 100
    # The near plane is a share of the extent, which would otherwise grow with the scene.
    spec.stat.extent = 2.0
    return spec


def compile_scene(
    scene: SceneDescription,
    hands: g1.Hands,
    body: str = STOCK_BODY,
    camera_mount: tuple[float, ...] = STOCK_CAMERA_MOUNT,
    *,
    detailed: bool = False,
) -> mujoco.MjModel:
    """As `describe_to_mujoco`, compiled."""
    spec = describe_to_mujoco(scene, hands, body, camera_mount, detailed=detailed)
    try:
        return spec.compile()
    except ValueError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"MuJoCo cannot build {scene.mjcf or 'the scene'}: {cause}") from error


def object_qpos(scene: SceneDescription, thing: SceneObject) -> Floats:
    """Where the middle of the box round an object starts, and its wxyz."""
    x_m, y_m, *base_m = thing.position_m
    z_m = base_m[0] if base_m else scene.surface_height_m(thing.position_m)
    centre_m = [x_m, y_m, z_m + shape_of(thing).size_m[2] / 2]
    return np.concatenate([centre_m, quat_from_matrix(turn_about_z(thing.yaw_deg))])


def floor_geoms(model: mujoco.MjModel) -> list[int]:
    """The ids of the ground, and of the platform if there is one."""
    return [geom for geom in range(model.body_geomnum[0]) if model.geom(geom).name[:5] == "floor"]


def _remount_camera(spec: mujoco.MjSpec, mount: tuple[float, ...]) -> None:
    """Move the camera, and leave its frames where the stack believes them to be."""
    believed = spec.camera(HEAD_CAMERA)
    # A MuJoCo camera looks along -z with y up; the mount looks along x with z up.
    mount_from_camera = Rotation.from_matrix([[0, 0, -1], [-1, 0, 0], [0, 1, 0]])
    turn = Rotation.from_euler("xyz", mount[3:]) * mount_from_camera
    fovy = believed.fovy
    spec.delete(believed)
    spec.body(g1.TORSO_FRAME).add_camera(
        name=HEAD_CAMERA, pos=mount[:3], quat=turn.as_quat(scalar_first=True), fovy=fovy
    )


def _add_floor(spec: mujoco.MjSpec, floor: Floor) -> None:
    dark = (0.42, 0.45, 0.5) if floor.colour is None else rgb_of(floor.colour)
    spec.add_texture(
        name="sky",
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_GRADIENT,
        rgb1=[0.75, 0.82, 0.9],
        rgb2=[0.95, 0.95, 0.95],
        width=32,
        height=192,
    )
    spec.add_texture(
        name="tiles",
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=dark,
        rgb2=np.minimum(np.add(dark, 0.08), 1.0),
        width=64,
        height=64,
    )
    material = spec.add_material(name="floor", texuniform=True, texrepeat=[2, 2])
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "tiles"
    up = np.append(-np.tan(np.radians(floor.slope_deg)), 1)
    up /= np.linalg.norm(up)
    ground = spec.worldbody.add_geom(
        name="floor",
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0, 0, 1],
        zaxis=up,
        material="floor",
        group=FURNITURE_GROUP,
    )
    if floor.size_m is not None:
        platform = spec.worldbody.add_geom(
            name="floor/platform",
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=np.array([*floor.size_m, _PLATFORM_M]) / 2,
            pos=-up * _PLATFORM_M / 2,
            zaxis=up,
            material="floor",
            group=FURNITURE_GROUP,
        )
        ground.pos = 2 * platform.pos


def _add_light(spec: mujoco.MjSpec, light: Light) -> None:
    strength = light.brightness * np.array(rgb_of(light.colour))
    sun = spec.worldbody.add_light(
        dir=light.direction, pos=[0, 0, 3], diffuse=0.45 * strength, specular=[0] * 3
    )
    sun.type = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    spec.visual.headlight.ambient = 0.3 * strength
    spec.visual.headlight.diffuse = 0.35 * strength
    spec.visual.headlight.specular = [0] * 3


def _add_table(spec: mujoco.MjSpec, name: str, table: Table, floor: Floor) -> None:
    turn, colour = turn_about_z(table.yaw_deg), rgb_of(table.colour)
    body = spec.worldbody.add_body(
        name=name, pos=[*table.position_m, 0], quat=quat_from_matrix(turn)
    )
    half_m, underside_m = np.divide(table.size_m, 2), table.height_m - TABLE_THICKNESS_M
    top = _add_cuboid(body, np.array([[*-half_m, underside_m], [*half_m, table.height_m]]), colour)
    if table.grain:
        top.rgba[3] = 0
        red, green, blue = np.multiply(colour, 1 - table.grain)
        board = carton(
            (*table.size_m, TABLE_THICKNESS_M), mottled(colour, (red, green, blue), (90, 5))
        )
        _add_drawn_mesh(spec, body, f"{name}/top", board.placed((0, 0, underside_m)))
    # The front legs stand back, out of the way of the robot's feet.
    for x_m in np.clip([0.12 - half_m[0], half_m[0] - 0.04], -half_m[0], half_m[0]):
        for y_m in (0.04 - half_m[1], half_m[1] - 0.04):
            foot_m = floor.height_m(turn[:2, :2] @ [x_m, y_m] + table.position_m)
            if foot_m < underside_m:
                corners_m = np.array([[x_m, y_m, foot_m], [x_m, y_m, underside_m]])
                _add_cuboid(body, corners_m + np.outer([-0.5, 0.5], [_LEG_M, _LEG_M, 0]), colour)


def _add_mark(spec: mujoco.MjSpec, mark: Mark, height_m: float) -> None:
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_CYLINDER,
        size=[mark.diameter_m / 2, _PAINT_M, 0],
        pos=[*mark.position_m, height_m],
        rgba=[*rgb_of(mark.colour), 1],
        group=DRAWN_GROUP,
        contype=0,
        conaffinity=0,
    )


def _add_object(spec: mujoco.MjSpec, thing: SceneObject, qpos: Floats) -> None:
    name, shape, mass_kg = OBJECT_PREFIX + thing.name, shape_of(thing), mass_of(thing)
    body = spec.worldbody.add_body(name=name, pos=qpos[:3], quat=qpos[3:])
    if not thing.fixed:
        body.add_freejoint(name=name)
    squares_m2 = shape.size_m**2
    body.explicitinertial, body.mass = True, mass_kg
    body.ipos, body.iquat = shape.balance_point_m, [1, 0, 0, 0]
    body.inertia = mass_kg / 12 * (squares_m2.sum() - squares_m2)
    for cuboid in shape.cuboids:
        geom = _add_cuboid(body, cuboid.corners_m, cuboid.colour)
        geom.group, geom.condim = DRAWN_GROUP, 4
    for number, hull_m in enumerate(shape.hulls_m):
        spec.add_mesh(
            name=f"{name}/hull{number}",
            uservert=np.unique(hull_m.round(6), axis=0).ravel(),
            maxhullvert=_MAX_HULL_CORNERS,
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
        )
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=f"{name}/hull{number}",
            condim=6,
            friction=[1.0, 0.005, 0.0005],  # real things do not roll for ever
            group=HIDDEN_GROUP,
        )
    for number, mesh in enumerate(shape.meshes):
        _add_drawn_mesh(spec, body, f"{name}/mesh{number}", mesh)


def _add_cuboid(body: mujoco.MjsBody, corners_m: Floats, colour: Rgb) -> mujoco.MjsGeom:
    low_m, high_m = corners_m
    return body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        pos=(low_m + high_m) / 2,
        size=(high_m - low_m) / 2,
        rgba=[*colour, 1],
        group=FURNITURE_GROUP,
    )


def _add_drawn_mesh(spec: mujoco.MjSpec, body: mujoco.MjsBody, name: str, mesh: Mesh) -> None:
    asset = spec.add_mesh(
        name=name,
        uservert=mesh.vertices_m.ravel(),
        userface=mesh.faces.ravel(),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )
    geom = body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, contype=0, conaffinity=0, group=DRAWN_GROUP
    )
    if isinstance(mesh.paint, tuple):
        geom.rgba = [*mesh.paint, 1]
    elif mesh.uv is not None:
        asset.usertexcoord = mesh.uv.ravel()
        geom.material = _add_picture(spec, name, mesh.paint)


def _add_picture(spec: mujoco.MjSpec, name: str, picture: RgbImage) -> str:
    height, width, _ = picture.shape
    texture = spec.add_texture(
        name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=width, height=height, nchannel=3
    )
    texture.data = picture.tobytes()
    spec.add_material(name=name).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    return name
