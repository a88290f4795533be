"""The page's 3-D view: the MuJoCo scene, and the predictor's last decision."""

from typing import Any

import mujoco
import numpy as np
import trimesh
import viser
from mpact_msgs.msg import PrimitiveDecision
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_node.messages import from_xyz
from mpact_sim_bridge.robot import HIDDEN_GROUP
from mpact_tools.markers import decision_markers

_EYE_M, _LOOK_AT_M = np.array([1.1, -1.35, 1.3]), np.array([0.25, 0.15, 0.75])


class SceneView:
    """Shows one model at a time."""

    def __init__(self, server: viser.ViserServer) -> None:
        self._server = server
        server.initial_camera.position, server.initial_camera.look_at = _EYE_M, _LOOK_AT_M
        server.scene.configure_default_lights(cast_shadow=False)  # for machines without a GPU
        # Everything hangs from one frame, which slides so that a walking robot stays in view.
        self._world = server.scene.add_frame("/world", show_axes=False)
        self._floor = server.scene.add_grid(
            "/world/floor", width=60, height=60, cell_size=0.5, section_size=2
        )
        self._bodies: dict[int, viser.FrameHandle] = {}
        self._arrows: list[Any] = []

    def load(self, model: mujoco.MjModel) -> None:
        """Replace the scene. The robot's bodies come first in every model, and stay as they are."""
        self._model, self._data = model, mujoco.MjData(model)
        is_robot = model.body_rootid == model.body(g1.PELVIS_FRAME).id
        while self._arrows:
            self._arrows.pop().remove()
        for body in list(self._bodies):
            if body >= model.nbody or not is_robot[body]:
                self._bodies.pop(body).remove()
        kept = set(self._bodies)
        self._floor.position, self._floor.wxyz = model.geom("floor").pos, model.geom("floor").quat
        for geom in map(model.geom, range(model.ngeom)):
            if geom.group != HIDDEN_GROUP and geom.rgba[3] and geom.bodyid[0] not in kept:
                self._add_shape(geom)

    def show(self, qpos: Floats) -> None:
        """Pose every body."""
        self._data.qpos = qpos
        mujoco.mj_kinematics(self._model, self._data)
        with self._server.atomic():
            self._world.position = 0.9 * self._world.position - 0.1 * np.append(qpos[:2], 0)
            for body, frame in self._bodies.items():
                frame.position, frame.wxyz = (
                    self._data.xpos[body].copy(),
                    self._data.xquat[body].copy(),
                )

    def show_decision(self, decision: PrimitiveDecision) -> None:
        """The arrows that RViz gets. After the last decision, those of the one before stay."""
        if not self._bodies:
            return
        markers = [marker for marker in decision_markers(decision).markers if marker.points]
        while markers and self._arrows:
            self._arrows.pop().remove()
        torso = self._bodies[self._model.body(g1.TORSO_FRAME).id].name
        for marker in markers:
            colour, width_m = marker.color, marker.scale.x
            faded = 1 - colour.a**0.5 * (1 - np.array([colour.r, colour.g, colour.b]))
            self._arrows.append(
                self._server.scene.add_arrows(
                    f"{torso}/arrow_{marker.id}",
                    np.array([list(map(from_xyz, marker.points))]),
                    faded,
                    shaft_radius=width_m / 2,
                    head_radius=width_m,
                    head_length=2 * width_m,
                )
            )

    def _add_shape(self, geom: Any) -> None:
        model, scene, body = self._model, self._server.scene, int(geom.bodyid[0])
        if body not in self._bodies:
            self._bodies[body] = scene.add_frame(f"/world/body_{body}", show_axes=False)
        name = f"{self._bodies[body].name}/shape_{geom.id}"
        mesh = _mesh_of(model, geom)
        if mesh is None:
            return
        material = model.material(geom.matid[0]) if geom.matid[0] >= 0 else None
        texture = material.texid[mujoco.mjtTextureRole.mjTEXROLE_RGB] if material else -1
        pose = {"position": geom.pos, "wxyz": geom.quat}
        if texture >= 0 and isinstance(mesh.visual, TextureVisuals):
            picture = Image.fromarray(model.texture(texture).data[..., :3])
            mesh.visual.material = PBRMaterial(baseColorTexture=picture, metallicFactor=0.0)
            scene.add_mesh_trimesh(name, mesh, **pose)
        else:
            colour = (255 * (material or geom).rgba[:3]).astype(np.uint8)
            is_box = geom.type == mujoco.mjtGeom.mjGEOM_BOX
            scene.add_mesh_simple(
                name, mesh.vertices, mesh.faces, color=colour, flat_shading=bool(is_box), **pose
            )


def _mesh_of(model: mujoco.MjModel, geom: Any) -> trimesh.Trimesh | None:
    """A shape's triangles, with their places in its picture; None for a plane or a height field."""
    radius_m, half_length_m, _ = geom.size
    match mujoco.mjtGeom(geom.type[0]):
        case mujoco.mjtGeom.mjGEOM_BOX:
            return trimesh.creation.box(2 * geom.size)
        case mujoco.mjtGeom.mjGEOM_CYLINDER:
            return trimesh.creation.cylinder(radius_m, 2 * half_length_m)
        case mujoco.mjtGeom.mjGEOM_CAPSULE:
            return trimesh.creation.capsule(2 * half_length_m, radius_m)
        case mujoco.mjtGeom.mjGEOM_SPHERE | mujoco.mjtGeom.mjGEOM_ELLIPSOID:
            ball = trimesh.creation.icosphere(2)
            return trimesh.Trimesh(ball.vertices * model.geom_aabb[geom.id, 3:], ball.faces)
        case mujoco.mjtGeom.mjGEOM_MESH:
            mesh = model.mesh(geom.dataid[0])
            vertices_m = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
            rows = slice(mesh.faceadr[0], mesh.faceadr[0] + mesh.facenum[0])
            faces = model.mesh_face[rows]
            if mesh.texcoordadr[0] < 0:
                return trimesh.Trimesh(vertices_m, faces, process=False)
            uv = model.mesh_texcoord[mesh.texcoordadr[0] + model.mesh_facetexcoord[rows].ravel()]
            return trimesh.Trimesh(
                vertices_m[faces.ravel()],
                np.arange(faces.size).reshape(-1, 3),
                visual=TextureVisuals(uv * [1, -1] + [0, 1]),
                process=False,
            )
    return None
