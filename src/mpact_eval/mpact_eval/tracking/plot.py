"""One figure of an evaluation: errors over time, and each clip's errors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.files import atomic_path
from mpact_training.validation.rollout import Rollout
from mpact_training.validation.scoring import errors_mm, worst_first

_FORMATS = (".png", ".svg", ".pdf")
_MOST_BARS = 70
_GOOD, _FAILED = "tab:blue", "tab:red"


def require_plot_path(path: Path) -> None:
    """Refuse a file type that cannot be drawn, before any clip is run."""
    if path.suffix.lower() not in _FORMATS or path.is_dir():
        raise InputError(f"a plot is written to a {', '.join(_FORMATS)} file, which {path} is not")


def write_plot(path: Path, rollouts: Sequence[Rollout], title: str) -> None:
    """Draw the errors of the rollouts."""
    from matplotlib.figure import Figure  # takes longer to import than a short evaluation to run

    require_plot_path(path)
    shown = worst_first(rollouts)[:_MOST_BARS]
    bars_in = 0.8 + 0.15 * len(shown)
    figure = Figure(figsize=(11, 3.2 + bars_in), layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = figure.subplots(2, 2, height_ratios=[3, bars_in])
    for which, (label, (curves, bars)) in enumerate(zip(("local", "global"), axes.T, strict=True)):
        series = np.full((len(rollouts), max(len(r.qpos) for r in rollouts)), np.nan)
        for row, rollout in zip(series, rollouts, strict=True):
            row[: len(rollout.qpos)] = errors_mm(rollout)[which]
        time_s = np.arange(series.shape[1]) * g1.TICK_S
        low, median, high = np.nanpercentile(series, [25, 50, 75], axis=0)
        curves.plot(time_s, median, color=_GOOD, label="median of the clips still running")
        curves.fill_between(time_s, low, high, color=_GOOD, alpha=0.2, label="quartiles")
        curves.set(xlabel="time (s)", ylabel=f"{label} error (mm)", ylim=(0, None))
        curves.legend(fontsize=8)
        bars.barh(
            range(len(shown)),
            [errors_mm(rollout)[which].mean() for rollout in shown],
            color=[_FAILED if rollout.failure else _GOOD for rollout in shown],
        )
        bars.set(xlabel=f"mean {label} error (mm); red failed", ylim=(len(shown), -1), yticks=[])
    names = [rollout.clip.name for rollout in shown]
    axes[1, 0].set_yticks(range(len(shown)), names, fontsize=7, parse_math=False)
    axes[1, 0].set_ylabel(f"the worst {len(shown)} of {len(rollouts)} clips")
    with atomic_path(path) as draft:
        figure.savefig(draft, dpi=110)
