"""The video of a simulated run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import mujoco
from tqdm import tqdm

from mpact_core.arrays import Floats, RgbImage
from mpact_core.bodies import RobotSettings
from mpact_data.video import write_video
from mpact_sim_bridge.camera import Camera, keep_in_view, onlooker_view
from mpact_sim_bridge.scene_description import SceneDescription
from mpact_sim_bridge.scene_model import compile_scene

_SIZE_PX, _INSET_PX = (800, 600), (286, 160)


def film(
    path: Path,
    scene: SceneDescription,
    robot: RobotSettings,
    frames: Sequence[Floats],
    frames_per_s: float,
) -> None:
    """An onlooker's view of each `qpos`, with what the head camera saw in a corner."""
    write_video(
        path, _pictures(compile_scene(scene, *robot.build, detailed=True), frames), frames_per_s
    )


def _pictures(model: mujoco.MjModel, frames: Sequence[Floats]) -> Iterator[RgbImage]:
    view = onlooker_view()
    onlooker, head = Camera(model, view, _SIZE_PX), Camera(model, size_px=_INSET_PX)
    for qpos in tqdm(frames, desc="video", unit="frame", disable=None):
        keep_in_view(view, qpos)
        picture, inset = onlooker.render(qpos), head.render(qpos)
        picture[: len(inset), -inset.shape[1] :] = inset
        yield picture
