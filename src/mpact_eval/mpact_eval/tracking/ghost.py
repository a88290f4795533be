"""Pictures of a rollout, with the reference drawn through the robot as a ghost."""

from collections.abc import Iterator, Sequence

import mujoco
import numpy as np
from PIL import Image, ImageDraw
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import RgbImage
from mpact_core.motion import RATE_HZ
from mpact_sim_bridge.camera import Camera
from mpact_sim_bridge.robot import robot_spec
from mpact_sim_bridge.scenes import scene_spec
from mpact_training.validation.rollout import Rollout

_TICKS_PER_PICTURE = 2
FPS = RATE_HZ / _TICKS_PER_PICTURE
_SIZE_PX = (640, 480)
_GHOST_RGBA = (0.1, 0.9, 0.4, 0.3)


def ghost_frames(rollouts: Sequence[Rollout]) -> Iterator[RgbImage]:
    """The rollouts one after another, from a camera that follows the robot."""
    spec, ghost = scene_spec("flat", "none"), robot_spec("none")
    for geom in ghost.geoms:
        geom.rgba = _GHOST_RGBA
    spec.attach(ghost, prefix="ghost/", frame=spec.worldbody.add_frame())
    model: mujoco.MjModel = spec.compile()
    view = mujoco.MjvCamera()
    view.lookat[2], view.distance, view.azimuth, view.elevation = 0.7, 2.4, 128, -12
    camera = Camera(model, view, _SIZE_PX)
    for rollout in rollouts:
        last = len(rollout.qpos) - 1
        frames = range(last % _TICKS_PER_PICTURE, last + 1, _TICKS_PER_PICTURE)
        for frame in tqdm(frames, "drawing", unit="frame", disable=None, leave=False):
            view.lookat[:2] = rollout.qpos[frame, :2]
            both = np.concatenate([rollout.qpos[frame], rollout.clip.qpos[frame]])
            picture = Image.fromarray(camera.render(both))
            caption = f"{rollout.clip.name}  {frame * g1.TICK_S:.1f} s"
            if rollout.failure and last - frame < RATE_HZ:
                caption += f"\nfails on {rollout.failure}"
            ImageDraw.Draw(picture).text((10, 8), caption, fill="black", font_size=16)
            yield np.asarray(picture)
