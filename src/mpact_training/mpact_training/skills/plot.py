"""A map of the skill space, coloured by kind of motion."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.figure import Figure

from mpact_core.arrays import Floats
from mpact_core.files import atomic_path
from mpact_core.motion import QUAT, RATE_HZ, MotionClip
from mpact_policy.observation import WINDOW_FRAMES
from mpact_training.skills.codec import SkillSpace
from mpact_training.skills.frames import ClipFrames
from mpact_training.skills.observation import anchored_frames, heading

_STRETCH_FRAMES = 2 * RATE_HZ
_STRETCHES_PER_KIND = 150


@torch.no_grad()
def _stretch_skills(space: SkillSpace, clips: Sequence[MotionClip]) -> Floats:
    """(stretches, windows, 64): the open-loop skills along stretches spread over the clips."""
    frames = ClipFrames(clips, torch.device("cpu"))
    count = min(_STRETCHES_PER_KIND, 2 + len(frames) // _STRETCH_FRAMES)
    start = torch.linspace(0, len(frames) - 1, count).long()
    start = start.minimum(frames.last[start] - _STRETCH_FRAMES).maximum(frames.first[start])
    along = (start[:, None] + torch.arange(0, _STRETCH_FRAMES, 5)).minimum(frames.last[start, None])
    qpos = frames.around(along.flatten(), 0, WINDOW_FRAMES + 1)
    window = anchored_frames(qpos[:, 1:], qpos[:, 0, :2], heading(qpos[:, 0, QUAT]))
    skills: Floats = space.codec.encoder(window).unflatten(0, along.shape).numpy()
    return skills


def write_skill_map(path: Path, space: SkillSpace, clips: Sequence[MotionClip]) -> None:
    """The kinds only colour the points; no label shapes any axis."""
    by_kind = defaultdict(list)
    for clip in clips:
        by_kind[clip.kind].append(clip)
    skills = {kind: _stretch_skills(space, by_kind[kind]) for kind in sorted(by_kind)}
    # A gait is a loop in skill space, so a stretch is told by how widely each coordinate swings.
    swings = {kind: np.log(0.1 + stretch.std(axis=1)) for kind, stretch in skills.items()}
    together = np.concatenate(list(swings.values()))
    centre = together.mean(axis=0)
    components = np.linalg.svd(together - centre)[2][:2]

    figure = Figure(figsize=(15, 5), layout="constrained")
    stretches, windows, spectrum = figure.subplots(1, 3, width_ratios=(3, 3, 2))
    for index, kind in enumerate(skills):
        style = {
            "s": 12,
            "linewidths": 0,
            "color": colormaps["tab20"](2 * index % 20 + index // 10),
        }
        stretches.scatter(*components @ (swings[kind] - centre).T, label=kind, **style)
        windows.scatter(*np.array(space.directions[:2]) @ skills[kind][:, 0].T, **style)
    stretches.set(
        title="Stretches of 2 s, by how their skills vary",
        xlabel="principal component 1",
        ylabel="principal component 2",
    )
    windows.set(title="Single skills", xlabel="spectral direction 1", ylabel="spectral direction 2")
    spectrum.semilogy(np.arange(1, len(space.responses) + 1), space.responses, ".")
    spectrum.set(title="Response Gram", xlabel="spectral direction", ylabel="eigenvalue")
    figure.legend(loc="outside left center", frameon=False, markerscale=2)
    with atomic_path(path) as draft:
        figure.savefig(draft, dpi=110)
