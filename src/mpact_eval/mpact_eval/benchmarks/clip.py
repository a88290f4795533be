"""One head-camera image to features, beside open_clip in torch. Both get one thread."""

import time
from typing import Any

import numpy as np
import open_clip
import torch
from PIL import Image

from mpact_perception.clip import HUB_MODEL, IMAGE_SIZE, Clip
from mpact_sim_bridge.camera import Camera
from mpact_sim_bridge.world import World


def compare_clip(clip: Clip, images: int, seed: int) -> dict[str, Any]:
    """Ours is what a task needs, the patch tokens; `pooled_ms` is the whole tower, like theirs."""
    torch.set_num_threads(1)
    peer, prepare = open_clip.create_model_from_pretrained(f"hf-hub:{HUB_MODEL}")
    peer.eval().requires_grad_(False)

    def theirs(image: Any) -> Any:
        square = Image.fromarray(image).resize((IMAGE_SIZE, IMAGE_SIZE))  # or it would crop
        return peer.encode_image(prepare(square)[None], normalize=True)[0].numpy()

    ways = {
        "ours_ms": lambda image: clip.image_features(image, pooled=False),
        "pooled_ms": lambda image: clip.image_features(image, pooled=True),
        "baseline_ms": theirs,
    }
    world = World("tabletop", "dex3")
    camera, times_ms, cosines = Camera(world.model), np.zeros((images, len(ways))), []
    for number in range(images):
        world.reset(seed + number)
        image, features = camera.render(world.data.qpos), []
        for column, way in enumerate(ways.values()):
            started_s = time.thread_time()
            features.append(way(image))
            times_ms[number, column] = 1e3 * (time.thread_time() - started_s)
        cosines.append(float(features[1] @ features[2]))
    medians = dict(zip(ways, np.median(times_ms, axis=0).tolist(), strict=True))
    speed_up = medians["baseline_ms"] / medians["ours_ms"]
    return medians | {"speed_up": speed_up, "least_cosine": min(cosines)}
