"""Offscreen pictures of a world: the robot's head camera, and an onlooker's view."""

import math
import weakref

import mujoco
import numpy as np

from mpact_core.arrays import Floats, RgbImage
from mpact_sim_bridge.robot import (
    HEAD_CAMERA,
    IMAGE_HEIGHT,
    IMAGE_WIDTH,
    VERTICAL_FIELD_OF_VIEW_RAD,
)

FOCAL_LENGTH_PX = IMAGE_HEIGHT / 2 / math.tan(VERTICAL_FIELD_OF_VIEW_RAD / 2)
_COLLISION_GROUP = 0  # where MuJoCo's URDF reader puts the collision shapes


class Camera:
    """Draws any `qpos` of the model, without touching the running simulation's data."""

    def __init__(
        self,
        model: mujoco.MjModel,
        view: str | mujoco.MjvCamera = HEAD_CAMERA,
        size_px: tuple[int, int] = (IMAGE_WIDTH, IMAGE_HEIGHT),
    ) -> None:
        self._model, self._view = model, view
        self._data = mujoco.MjData(model)
        # Multisampling and shadows each cost several times the frame itself without a GPU.
        model.vis.quality.offsamples = 0
        model.vis.global_.offwidth, model.vis.global_.offheight = size_px
        self._renderer = mujoco.Renderer(model, width=size_px[0], height=size_px[1])
        weakref.finalize(self, self._renderer.close)  # before Python unloads the GL bindings
        self._options = mujoco.MjvOption()
        hide_collision_shapes(self._options)
        for flag in (mujoco.mjtRndFlag.mjRND_SHADOW, mujoco.mjtRndFlag.mjRND_REFLECTION):
            self._renderer.scene.flags[flag] = False

    def render(self, qpos: Floats) -> RgbImage:
        self._data.qpos = qpos
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        self._renderer.update_scene(self._data, self._view, self._options)
        return np.asarray(self._renderer.render())


def hide_collision_shapes(options: mujoco.MjvOption) -> None:
    options.geomgroup[_COLLISION_GROUP] = False


def aim_as_onlooker(view: mujoco.MjvCamera) -> None:
    view.lookat, view.distance, view.azimuth, view.elevation = (0.12, -0.05, 0.72), 2.0, 128, -18


def keep_in_view(view: mujoco.MjvCamera, qpos: Floats) -> None:
    """Call for each frame: the view glides after a robot that has left its spot."""
    if np.linalg.norm(qpos[:2]) > 0.1:
        view.lookat[:2] += 0.1 * (qpos[:2] - view.lookat[:2])


def onlooker_view() -> mujoco.MjvCamera:
    view = mujoco.MjvCamera()
    aim_as_onlooker(view)
    return view
