"""Offscreen pictures of a model: through the robot's head camera, or as an onlooker sees it."""

import math
import weakref
from importlib import import_module
from typing import Any

import mujoco
import numpy as np

from mpact_core.arrays import Floats, Ints, RgbImage
from mpact_sim_bridge import RENDERER
from mpact_sim_bridge.robot import HEAD_CAMERA, HIDDEN_GROUP, IMAGE_HEIGHT, IMAGE_WIDTH


class Camera:
    """Draws any `qpos` of the model, without touching the running simulation's data."""

    def __init__(
        self,
        model: mujoco.MjModel,
        view: str | mujoco.MjvCamera = HEAD_CAMERA,
        size_px: tuple[int, int] = (IMAGE_WIDTH, IMAGE_HEIGHT),
    ) -> None:
        self.model = model
        self._data = mujoco.MjData(model)
        self._view = view if isinstance(view, mujoco.MjvCamera) else mujoco.MjvCamera()
        if isinstance(view, str):
            self._view.type = mujoco.mjtCamera.mjCAMERA_FIXED
            self._view.fixedcamid = model.camera(view).id
        # Multisampling and shadows each cost several times the frame itself without a GPU.
        model.vis.quality.offsamples = model.vis.quality.shadowsize = 0
        model.vis.global_.offwidth, model.vis.global_.offheight = size_px
        self._viewport = mujoco.MjrRect(0, 0, *size_px)
        # Not mujoco.GLContext: a program that imported mujoco before mpact has GLFW's there.
        self._gl = import_module(f"mujoco.{RENDERER}").GLContext(*size_px)
        # Never left current: the garbage collector may free it from any thread.
        with self._gl.as_current():
            self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
            self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        weakref.finalize(self, _free, self._gl, self._context)  # before Python unloads GL
        self._options = mujoco.MjvOption()
        hide_collision_shapes(self._options)
        self._scene = mujoco.MjvScene(model, model.ngeom + model.nsite + 100)
        for flag in (mujoco.mjtRndFlag.mjRND_SHADOW, mujoco.mjtRndFlag.mjRND_REFLECTION):
            self._scene.flags[flag] = False

    def render(self, qpos: Floats) -> RgbImage:
        """The colour picture."""
        self._pose(qpos)
        return self._draw(None)

    def render_with_depth(self, qpos: Floats) -> tuple[RgbImage, Floats]:
        """The colour picture, and each pixel's exact distance along the optical axis."""
        self._pose(qpos)
        nearness = np.empty((self._viewport.height, self._viewport.width), np.float32)
        colour = self._draw(nearness)
        lens = self._scene.camera[0]
        near_m, far_m = lens.frustum_near, lens.frustum_far
        return colour, near_m * far_m / (near_m + nearness[::-1] * (far_m - near_m))

    def render_bodies(self, qpos: Floats) -> Ints:
        """The id of the body that each pixel shows; 0 for the floor and the sky."""
        self._pose(qpos)
        flags = [mujoco.mjtRndFlag.mjRND_SEGMENT.value, mujoco.mjtRndFlag.mjRND_IDCOLOR.value]
        self._scene.flags[flags] = True
        segments = self._draw(None).astype(int) @ [1, 2**8, 2**16]
        self._scene.flags[flags] = False
        bodies = np.zeros(self._scene.ngeom + 1, int)
        for geom in self._scene.geoms[: self._scene.ngeom]:
            if geom.objtype == mujoco.mjtObj.mjOBJ_GEOM:
                bodies[geom.segid + 1] = self.model.geom_bodyid[geom.objid]
        return np.asarray(bodies[segments])

    def _pose(self, qpos: Floats) -> None:
        model, data = self.model, self._data
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        groups = model.geom_group.copy()
        if self._view.type == mujoco.mjtCamera.mjCAMERA_FIXED:
            model.geom_group[self._geoms_out_of_view()] = HIDDEN_GROUP
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, data, self._options, None, self._view, everything, self._scene
        )
        model.geom_group = groups

    def _geoms_out_of_view(self) -> Ints:
        """OpenGL would work through all their triangles before it dropped them."""
        camera = self._data.camera(self._view.fixedcamid)
        seen_m = (self._data.geom_xpos - camera.xpos) @ camera.xmat.reshape(3, 3)
        half_height = math.tan(math.radians(self.model.cam_fovy[camera.id]) / 2)
        half_view = half_height * np.array([self._viewport.width / self._viewport.height, 1])
        outside_m = (np.abs(seen_m[:, :2]) + seen_m[:, 2:] * half_view) / np.hypot(1, half_view)
        radius_m = self.model.geom_rbound  # zero for a plane
        return np.flatnonzero((radius_m > 0) & (outside_m.max(axis=1) > radius_m))

    def _draw(self, nearness: Floats | None) -> RgbImage:
        colour = np.empty((self._viewport.height, self._viewport.width, 3), np.uint8)
        with self._gl.as_current():
            mujoco.mjr_render(self._viewport, self._scene, self._context)
            mujoco.mjr_readPixels(colour, nearness, self._viewport, self._context)
        return colour[::-1].copy()


def _free(gl: Any, context: mujoco.MjrContext) -> None:
    with gl.as_current():
        context.free()
    gl.free()


def hide_collision_shapes(options: mujoco.MjvOption) -> None:
    """Leave out of a view the shapes that only collide."""
    options.geomgroup[HIDDEN_GROUP] = False


def aim_as_onlooker(view: mujoco.MjvCamera) -> None:
    """Look at the robot and its table from ahead and to its right."""
    view.lookat, view.distance, view.azimuth, view.elevation = (0.12, -0.05, 0.72), 2.0, 128, -18


def keep_in_view(view: mujoco.MjvCamera, qpos: Floats) -> None:
    """Call for each frame: the view glides after a robot that has left its spot."""
    if np.linalg.norm(qpos[:2]) > 0.1:
        view.lookat[:2] += 0.1 * (qpos[:2] - view.lookat[:2])


def onlooker_view() -> mujoco.MjvCamera:
    """A new view, aimed as an onlooker."""
    view = mujoco.MjvCamera()
    aim_as_onlooker(view)
    return view
