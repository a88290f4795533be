"""A picture of data sets side by side, in which a wrong axis, unit or rate stands out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.files import atomic_path
from mpact_data.hands.recording import HandRecording
from mpact_data.hands.survey import APERTURE, SPEED, DataSetSurvey

_COLOURS = {"left": "tab:orange", "right": "tab:blue"}
_POINTS = 4000
_SPEED_BINS_M_S = np.geomspace(1e-3, 10, 60)
_APERTURE_BINS_M = np.linspace(-0.02, 0.16, 60)


def require_plot_path(path: Path) -> None:
    """Refuse a destination that is no kind of picture."""
    if path.suffix.lower()[1:] not in FigureCanvasBase.get_supported_filetypes() or path.is_dir():
        raise InputError(f"a plot is written to a .png, .pdf or .svg file, which {path} is not")


def write_plot(path: Path, surveys: Sequence[DataSetSurvey]) -> None:
    """Draw a row for each data set: where its hands go, how fast, how open, and one example."""
    figure = Figure(figsize=(18, 3.4 * len(surveys)), layout="constrained")
    panels = figure.subplots(len(surveys), 5, squeeze=False, width_ratios=(1, 1, 1, 1, 2))
    for survey, (above, beside, speed, aperture, example) in zip(surveys, panels, strict=True):
        for side in g1.SIDES:
            rows = survey.samples[side].rows()
            x_m, y_m, z_m = rows[:: 1 + len(rows) // _POINTS, :3].T
            dots = {"s": 2, "alpha": 0.3, "linewidths": 0, "color": _COLOURS[side]}
            above.scatter(y_m if side == "right" else -y_m, x_m, **dots)  # not mirrored
            beside.scatter(x_m, z_m, **dots)
            steps = {"histtype": "step", "color": _COLOURS[side], "label": side}
            speed.hist(rows[:, SPEED].clip(min=_SPEED_BINS_M_S[0]), _SPEED_BINS_M_S, **steps)
            aperture.hist(rows[np.isfinite(rows[:, APERTURE]), APERTURE], _APERTURE_BINS_M, **steps)
        for panel in (above, beside):
            panel.plot(0, 0, "k+")  # the head
            panel.set_aspect("equal", adjustable="datalim")
        above.set(title=f"{survey.source.name}, from above", xlabel="left, m", ylabel="forward, m")
        above.invert_xaxis()
        beside.set(title="from the right", xlabel="forward, m", ylabel="up, m")
        speed.set(title="wrist speed", xlabel="m/s", xscale="log", yticks=[])
        speed.legend(frameon=False)
        aperture.set(title="aperture", xlabel="m", yticks=[], ylim=(0, None))
        _draw_example(example, survey.example)
    with atomic_path(path) as draft:
        figure.savefig(draft, dpi=100)


def _draw_example(panel: Any, recording: HandRecording) -> None:
    hand = recording.hands[recording.busiest_side]
    values_m = np.hstack([hand.position_m, hand.aperture_m])
    labels = ["forward", "inward", "up", "aperture"]
    panel.plot(recording.times_s - recording.times_s[0], values_m, label=labels)
    panel.set(
        title=f"{recording.name[-40:]}, {recording.busiest_side} hand", xlabel="s", ylabel="m"
    )
    panel.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
