"""The catalogue of spectral directions: a Markdown table with a picture of each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from mpact_core import g1
from mpact_core.files import atomic_path
from mpact_core.motion import placed
from mpact_eval.skills.steering import Direction
from mpact_sim_bridge.camera import Camera, onlooker_view
from mpact_sim_bridge.scenes import scene_spec

_HEADER = """# Spectral directions

Each direction is added to a walk at both ends of its safe range, which the picture shows.

| direction | amounts | part | most moved joint | correlation | share | qualifies | picture |
|---|---|---|---|---|---|---|---|
"""


def write_catalogue(directions: Sequence[Direction], folder: Path) -> Path:
    """Write the table and its pictures into a folder. Returns the table's path."""
    view = onlooker_view()
    view.lookat, view.elevation = (0, 0, 0.72), -8
    camera = Camera(scene_spec("flat", "none").compile(), view, (160, 240))
    origin, rows = np.array([0, 0, 0, 1, 0, 0, 0.0]), []
    for direction in directions:
        poses = [placed(run.qpos[-1:], run.qpos[-1], origin)[0] for run in direction.runs.values()]
        with atomic_path(folder / f"{direction.name}.jpg") as draft:
            Image.fromarray(np.hstack([camera.render(qpos) for qpos in poses])).save(draft)
        joint = int(np.abs(direction.change_rad).argmax())
        cells = (
            direction.name,
            " to ".join(f"{amount:g}" for amount in direction.runs),
            direction.part,
            f"{g1.BODY_JOINTS[joint]} {direction.change_rad[joint]:+.2f} rad",
            f"{direction.correlation:.2f}",
            f"{direction.share:.0%}",
            "yes" if direction.qualifies else "no",
            f"![]({direction.name}.jpg)",
        )
        rows.append(f"| {' | '.join(cells)} |\n")
    with atomic_path(folder / "catalogue.md") as draft:
        draft.write_text(_HEADER + "".join(rows))
    return folder / "catalogue.md"
