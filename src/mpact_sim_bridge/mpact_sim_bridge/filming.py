"""The video of a simulated run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from mpact_core.arrays import Floats, RgbImage
from mpact_data.video import write_video
from mpact_sim_bridge.camera import Camera, keep_in_view, onlooker_view
from mpact_sim_bridge.scenes import scene_spec
from mpact_sim_bridge.settings import SceneSettings

_SIZE_PX, _INSET_PX = (800, 600), (286, 160)


def film(path: Path, scene: SceneSettings, frames: Sequence[Floats], frames_per_s: float) -> None:
    """An onlooker's view of each `qpos`, with what the head camera saw in a corner."""
    write_video(path, _pictures(scene, frames), frames_per_s)


def _pictures(scene: SceneSettings, frames: Sequence[Floats]) -> Iterator[RgbImage]:
    model, view = scene_spec(scene.scene, *scene.build).compile(), onlooker_view()
    onlooker, head = Camera(model, view, _SIZE_PX), Camera(model, size_px=_INSET_PX)
    for qpos in tqdm(frames, desc="video", unit="frame", disable=None):
        keep_in_view(view, qpos)
        picture, inset = onlooker.render(qpos), head.render(qpos)
        picture[: len(inset), -inset.shape[1] :] = inset
        yield picture
