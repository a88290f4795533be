"""The page's 3-D view: the MuJoCo scene, and the predictor's last decision."""

from typing import Any

import mujoco
import numpy as np
import viser
from mpact_msgs.msg import PrimitiveDecision

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_node.messages import from_xyz
from mpact_tools.markers import decision_markers

_VISIBLE_GROUPS = (1, 2)  # the robot's visual shapes, and the room's
_EYE_M, _LOOK_AT_M = np.array([1.1, -1.35, 1.3]), np.array([0.25, 0.15, 0.75])


class SceneView:
    def __init__(self, server: viser.ViserServer, model: mujoco.MjModel) -> None:
        self._server, self._model, self._data = server, model, mujoco.MjData(model)
        server.initial_camera.position, server.initial_camera.look_at = _EYE_M, _LOOK_AT_M
        server.scene.configure_default_lights(cast_shadow=False)  # for machines without a GPU
        # Everything hangs from one frame, which slides so that a walking robot stays in view.
        self._world = server.scene.add_frame("/world", show_axes=False)
        server.scene.add_grid("/world/floor", width=60, height=60, cell_size=0.5, section_size=2)
        self._bodies: dict[int, viser.FrameHandle] = {}
        for index in np.flatnonzero(np.isin(model.geom_group, _VISIBLE_GROUPS)):
            self._add_shape(model.geom(index))
        self._arrows: list[Any] = []

    def show(self, qpos: Floats) -> None:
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
        look = {
            "color": tuple(int(255 * value) for value in geom.rgba[:3]),
            "position": geom.pos,
            "wxyz": geom.quat,
        }
        if geom.type == mujoco.mjtGeom.mjGEOM_BOX:
            scene.add_box(name, dimensions=2 * geom.size, **look)
        elif geom.type == mujoco.mjtGeom.mjGEOM_MESH:
            mesh = model.mesh(geom.dataid[0])
            vertices = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
            scene.add_mesh_simple(
                name, vertices, model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]], **look
            )
