"""Pictures of the segments, and of what each code stands for."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from mpact_core.files import atomic_path
from mpact_data.hands.recording import RATE_HZ
from mpact_data.hands.segments import SAMPLES, Segments, usable_segments
from mpact_eval.primitives.corpus import Frontend, SplitRecordings
from mpact_planner.primitive import APERTURE_CODES, TRANSLATION_CODES
from mpact_training.primitives.codec import Codec, tokenize
from mpact_training.primitives.splits import at_most

_TRACKS_SHOWN, _SHOWN_S, _PATHS_A_CODE = 3, 15, 40
_CODE_COLOURS = colormaps["tab20"]


def plot_segments(
    path: Path, corpora: Sequence[SplitRecordings], frontend: Frontend, codec: Codec
) -> None:
    """The busiest hand of each source's first recordings, shaded by translation code."""
    shown = [
        (corpus.source, index, max(tracks, key=lambda t: np.ptp(t.position_m, axis=0).max()))
        for corpus in corpora
        for index, tracks in [pair for pair in corpus.tracks.items() if pair[1]][:_TRACKS_SHOWN]
    ]
    figure = Figure(figsize=(13, 0.6 + 2 * len(shown)), layout="constrained")
    panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    for axes, (source, index, whole) in zip(panels, shown, strict=True):
        track = whole[: _SHOWN_S * RATE_HZ]
        lines_cm = 100 * np.hstack([track.position_m - track.position_m[0], track.aperture_m])
        axes.plot(np.arange(len(track)) / RATE_HZ, lines_cm, label=["x", "y", "z", "aperture"])
        segments, spans = usable_segments(track, frontend(track))
        codes = tokenize(codec.tokenizer, segments)[0].tolist()
        for span_s, code in zip(spans / RATE_HZ, codes, strict=True):
            axes.axvspan(*span_s, facecolor=_CODE_COLOURS(code), edgecolor="grey", alpha=0.3)
            axes.text(span_s.mean(), 0.9, code, ha="center", transform=axes.get_xaxis_transform())
        axes.set(title=f"{source.name}: {source.names[index]}", ylabel="cm")
    panels[0].legend(loc="lower right", ncols=4)
    panels[-1].set_xlabel("seconds; the numbers are translation codes")
    _save(figure, path)


def plot_vocabulary(path: Path, segments: Segments, codec: Codec) -> None:
    """Segments of each code, thin, and their median, thick."""
    translation, aperture, _ = (token.numpy() for token in tokenize(codec.tokenizer, segments))
    figure = Figure(figsize=(13, 12), layout="constrained")
    panels = figure.subplots(5, 4).ravel()
    known = np.isfinite(segments.part("aperture")).all(axis=1)
    aperture = np.where(known, aperture, -1)
    entries = [
        *(("translation", code, translation, ["x", "y", "z"]) for code in range(TRANSLATION_CODES)),
        *(("aperture", code, aperture, ["aperture"]) for code in range(APERTURE_CODES)),
    ]
    for axes, (factor, code, codes, labels) in zip(panels, entries, strict=True):
        members = segments[codes == code].part(factor).reshape(-1, SAMPLES, len(labels))
        axes.set(title=f"{factor} {code}: {len(members) / len(segments):.1%}", xticks=[])
        if not len(members):
            continue
        paths_cm = 100 * (members - members[:, :1])
        some_cm = paths_cm[at_most(_PATHS_A_CODE, range(len(members)))]
        for axis, label in enumerate(labels):
            colour = "C3" if factor == "aperture" else f"C{axis}"
            axes.plot(some_cm[..., axis].T, color=colour, alpha=0.15, linewidth=0.8)
            axes.plot(
                np.median(paths_cm[..., axis], axis=0), color=colour, linewidth=3, label=label
            )
        axes.legend(loc="upper left", fontsize="x-small", ncols=3, frameon=False)
    figure.supylabel("cm from the segment's start")
    figure.supxlabel("from the segment's start to its end")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with atomic_path(path) as draft:
        figure.savefig(draft, dpi=90)
