"""Putting a report together: one folder with a page, its plots and its video."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from mpact_core.arrays import RgbImage
from mpact_core.bodies import RobotSettings
from mpact_core.errors import InputError
from mpact_core.files import atomic_path
from mpact_core.state import RobotState
from mpact_data.video import write_video
from mpact_safety.faults import FAULTS, Response
from mpact_tools.diagnostics import explain
from mpact_tools.reading import read_metadata
from mpact_tools.report.drawing import RobotDrawing
from mpact_tools.report.excerpts import measured_again, read_excerpts
from mpact_tools.report.plots import plot_fault
from mpact_tools.report.timeline import LatchedFault, Timeline, read_timeline

MOST_PLOTS = 12

_PAGE, _VIDEO = "index.html", "last_seconds.mp4"
_BEFORE_NS, _AFTER_NS = 4_000_000_000, 2_000_000_000
_FRAME_NS = 40_000_000
_ASKED_FOR = ("stop", "shutdown")
_HEAD = """<!doctype html><meta charset="utf-8"><meta name="generator" content="mpact report">
<style>body {font: 15px sans-serif; max-width: 70em; margin: 2em auto} img {max-width: 100%}
td {padding: 0.1em 1em 0.1em 0} .fault {color: #c00; font-weight: bold}</style>"""


def write_report(recording: Path, folder: Path) -> dict[str, Any]:
    """Write the report into a folder, in place of an earlier one, and return its summary."""
    robot = RobotSettings.parse_own(json.loads(read_metadata(recording).get("settings", "{}")))
    _require_free(folder)
    timeline = read_timeline(recording)
    plotted = sorted(timeline.faults, key=_importance)[:MOST_PLOTS]
    filmed_ns = timeline.last_ns - _AFTER_NS
    if plotted and not plotted[0].is_inherited and plotted[0].finding.name != "shutdown":
        filmed_ns = min(plotted[0].stamp_ns, filmed_ns)
    moments_ns = [filmed_ns, *(fault.stamp_ns for fault in plotted)]
    filmed, *excerpts = read_excerpts(
        recording, [range(at_ns - _BEFORE_NS, at_ns + _AFTER_NS + 1) for at_ns in moments_ns]
    )
    plots: dict[int, str] = {}
    with atomic_path(folder) as draft:
        draft.mkdir()
        for fault, states in zip(plotted, excerpts, strict=True):
            index = next(i for i, other in enumerate(timeline.faults) if other is fault)
            if states:
                finding = measured_again(fault, states, robot)
                timeline.faults[index] = replace(fault, finding=finding)
                plots[index] = f"fault_{index + 1}.png"
                plot_fault(
                    draft / plots[index], timeline.faults[index], states, timeline, robot.body
                )
        if filmed:
            write_video(draft / _VIDEO, _pictures(filmed, timeline, robot), 1e9 / _FRAME_NS)
        page = _page(recording.name, timeline, plots, has_video=bool(filmed))
        (draft / _PAGE).write_text(page, encoding="utf-8")
    return {
        "seconds": timeline.seconds(timeline.last_ns),
        "timeline": [
            {"at_s": timeline.seconds(event.stamp_ns), "kind": event.kind, "what": event.words}
            for event in timeline.events
        ],
        "faults": [
            {"name": f.finding.name, "at_s": timeline.seconds(f.stamp_ns), "detail": _detail(f)}
            for f in timeline.faults
        ],
        "page": (folder / _PAGE).absolute(),
        "video": (folder / _VIDEO).absolute() if filmed else None,
    }


def _require_free(folder: Path) -> None:
    """Only an empty folder or an earlier report, with nothing added to it, is replaced."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    page = folder / _PAGE
    is_report = page.is_file() and page.read_bytes().startswith(_HEAD.encode())
    if not is_report or {*folder.iterdir()} - {page, folder / _VIDEO, *folder.glob("fault_*.png")}:
        raise InputError(f"{folder} holds something other than a report; choose another --out")


def _importance(fault: LatchedFault) -> tuple[bool, bool, bool, bool, int]:
    """First what dropped the robot, last what was asked for, and among equals the latest."""
    name = fault.finding.name
    damped = name in FAULTS and FAULTS[name].response is Response.DAMP
    return fault.is_inherited, not damped, name in _ASKED_FOR, name == "shutdown", -fault.stamp_ns


def _detail(fault: LatchedFault) -> str:
    return explain(fault.finding) + (", since before this file" if fault.is_inherited else "")


def _pictures(
    states: Sequence[RobotState], timeline: Timeline, robot: RobotSettings
) -> Iterator[RgbImage]:
    """At an even rate: over a gap in the recording, the last state stays."""
    drawing, shown = RobotDrawing(robot, states[0]), 0
    for stamp_ns in range(states[0].stamp_ns, states[-1].stamp_ns + 1, _FRAME_NS):
        while shown + 1 < len(states) and states[shown + 1].stamp_ns <= stamp_ns:
            shown += 1
        mode = next(
            (e.words for e in timeline.events[::-1] if e.kind == "mode" and e.stamp_ns <= stamp_ns),
            "",
        )
        found = [f.finding for f in timeline.faults if states[0].stamp_ns <= f.stamp_ns <= stamp_ns]
        lines = [f"{timeline.seconds(stamp_ns):.2f} s  {mode}"]
        lines += [f"{finding.name}  {finding.measurement}" for finding in found[-4:]]
        yield drawing.draw(states[shown], "\n".join(lines), {finding.joint for finding in found})


def _page(title: str, timeline: Timeline, plots: dict[int, str], *, has_video: bool) -> str:
    parts = [_HEAD, f"<title>{escape(title)}</title><h1>{escape(title)}</h1>"]
    if has_video:
        parts.append(f'<video src="{_VIDEO}" controls loop></video>')
        parts.append("<p>Drawn from the robot's own sensors, with its lowest foot on the floor.")
    parts.append("<h2>Time line</h2><table>")
    for event in timeline.events:
        cells = f"{timeline.seconds(event.stamp_ns):.2f} s", event.kind, escape(event.words)
        parts.append(f'<tr class="{event.kind}"><td>{"<td>".join(cells)}')
    parts.append("</table>")
    for index, plot in sorted(plots.items()):
        fault = timeline.faults[index]
        name, at_s = escape(fault.finding.name), timeline.seconds(fault.stamp_ns)
        parts.append(f"<h2>{name} at {at_s:.2f} s</h2><p>{escape(_detail(fault))}</p>")
        parts.append(f'<img src="{plot}" alt="The seconds round {name}">')
    if len(plots) < len(timeline.faults):
        parts.append(f"<p>{len(plots)} of the {len(timeline.faults)} faults are plotted.")
    return "\n".join(parts)
