"""A first look and a later one, beside OWL-ViT in torch. All get one thread."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import OwlViTForObjectDetection, OwlViTProcessor

from mpact_core.camera import CameraFrame
from mpact_eval.looking import LabelledFrame
from mpact_perception.clip import Clip
from mpact_perception.detector import HUB_MODEL
from mpact_perception.perception import Perception


def compare_looks(clip: Clip, frames: Iterable[LabelledFrame]) -> dict[str, Any]:
    """CPU time from a frame and one name to its box, with all models loaded."""
    torch.set_num_threads(1)
    peer = OwlViTForObjectDetection.from_pretrained(HUB_MODEL).eval().requires_grad_(False)
    prepare: Any = OwlViTProcessor.from_pretrained(HUB_MODEL)
    perception = Perception(clip)
    perception.load()

    def theirs(frame: CameraFrame, name: str) -> Any:
        found = peer(
            **prepare(text=[f"a photo of a {name}"], images=frame.colour, return_tensors="pt")
        )
        return found.pred_boxes[0, found.logits.argmax()]

    times_ms = []
    for item in frames:
        perception.forget()
        name = item.labels[0].name
        first = partial(perception.look, item.frame, item.joint_rad, [name])
        later = partial(perception.look, item.frame, item.joint_rad)
        times_ms.append([_cpu_ms(way) for way in (first, later, partial(theirs, item.frame, name))])
    first_ms, later_ms, baseline_ms = np.median(times_ms, axis=0).tolist()
    return {
        "first_look_ms": first_ms,
        "later_look_ms": later_ms,
        "baseline_ms": baseline_ms,
        "speed_up": baseline_ms / first_ms,
    }


def _cpu_ms(work: Callable[[], object]) -> float:
    started_s = time.thread_time()
    work()
    return 1e3 * (time.thread_time() - started_s)
