"""How often a look finds what is named, and refuses what is not there."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.camera import CameraFrame
from mpact_core.errors import InputError
from mpact_data.camera_frames import LabelledBox, read_frame, read_labels
from mpact_perception.cloud import box_overlaps
from mpact_perception.perception import MAX_NAMES, Perception
from mpact_sim_bridge.head_camera import HeadCamera
from mpact_sim_bridge.objects.catalogue import Catalogue
from mpact_sim_bridge.random_scenes import random_scene
from mpact_sim_bridge.world import World

MIN_OVERLAP = 0.5
_ABSENT_NAMES = 20  # for each frame
_MIN_VISIBLE_PX = 100


@dataclass(frozen=True)
class LabelledFrame:
    """A frame, and where the named things are in it."""

    title: str
    frame: CameraFrame
    labels: list[LabelledBox]
    joint_rad: Floats | None = None


def saved_frames(folders: Iterable[Path]) -> Iterator[LabelledFrame]:
    """The frames in these folders that have named boxes."""
    for folder in folders:
        paths = [path for path in sorted(folder.glob("*.json")) if read_labels(path)]
        if not paths:
            raise InputError(f"{folder} holds no frame with named boxes (docs/perception.md)")
        for path in paths:
            yield LabelledFrame(f"{folder.name}/{path.stem}", read_frame(path), read_labels(path))


def simulated_frames(seeds: Iterable[int], catalogue: Catalogue) -> Iterator[LabelledFrame]:
    """The first frame of each random scene of the task evaluation, with its noise."""
    for seed in seeds:
        world = World(random_scene(seed, catalogue).scene, "dex3")
        camera = HeadCamera(world, seed)
        labels = []
        for name, mask in camera.object_masks().items():
            rows, columns = np.nonzero(mask)
            if len(rows) >= _MIN_VISIBLE_PX:
                box = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
                labels.append(LabelledBox(name, box))
        frame = camera.capture(camera.nominal_pose())
        yield LabelledFrame(f"seed {seed}", frame, labels, world.sense().joint_rad)


def evaluate_looks(perception: Perception, frames: Sequence[LabelledFrame]) -> dict[str, Any]:
    """Ask each frame for its own names, and for those of others that share no word with them."""
    every_name = sorted({label.name for item in frames for label in item.labels})
    rng, counts, misses = np.random.default_rng(0), Counter[str](), []
    for item in frames:
        words = {word for label in item.labels for word in _words(label.name)}
        absent = [name for name in rng.permutation(every_name).tolist() if not _words(name) & words]
        labels = item.labels[: MAX_NAMES - _ABSENT_NAMES]
        names = [label.name for label in labels] + absent[:_ABSENT_NAMES]
        perception.forget()
        for index, answer in enumerate(perception.look(item.frame, item.joint_rad, names).answers):
            if index >= len(labels):
                outcome = "imagined" if answer.found else "refused"
            elif answer.found:
                overlap = box_overlaps(np.array(answer.found.box_px), np.array(labels[index].box))
                outcome = "found" if overlap >= MIN_OVERLAP else "wrong"
            else:
                outcome = "missed"
            counts[outcome] += 1
            if outcome not in ("found", "refused"):
                misses.append({"frame": item.title, "name": answer.name, "outcome": outcome})
    present = counts["found"] + counts["wrong"] + counts["missed"]
    absent_count = counts["refused"] + counts["imagined"]
    return {
        "frames": len(frames),
        "names": present,
        "found_rate": counts["found"] / present,
        "wrong_rate": counts["wrong"] / present,
        "absent_names": absent_count,
        "refused_rate": counts["refused"] / absent_count if absent_count else None,
        "errors": misses,
    }


def _words(name: str) -> set[str]:
    return set(name.lower().split()) - {"of"}
