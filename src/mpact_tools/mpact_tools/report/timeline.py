"""A recording's time line: modes, faults, warnings, motions and tasks, as they changed."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mpact_msgs.msg import SupervisorStatus

from mpact_core.errors import InputError
from mpact_node import interface
from mpact_safety.findings import Finding
from mpact_tools.diagnostics import explain, findings_of, readings_of
from mpact_tools.reading import read_messages

_GAP_NS = 100_000_000


@dataclass(frozen=True)
class Event:
    """One line of the time line. `kind` is mode, fault, cleared, warning, motion, task or gap."""

    stamp_ns: int
    kind: str
    words: str


@dataclass(frozen=True)
class LatchedFault:
    """A fault at the moment when it latched."""

    stamp_ns: int
    finding: Finding
    is_inherited: bool  # it was latched already when this file began


@dataclass
class Timeline:
    """All that is small enough to keep for a whole recording."""

    first_ns: int = 0  # of the robot's states
    last_ns: int = 0
    events: list[Event] = field(default_factory=list)
    faults: list[LatchedFault] = field(default_factory=list)
    readings: dict[int, dict[str, float]] = field(default_factory=dict)  # by stamp

    def seconds(self, stamp_ns: int) -> float:
        """Since the recording's first state."""
        return max(stamp_ns - self.first_ns, 0) / 1e9


def read_timeline(path: Path) -> Timeline:
    """One pass over a recording."""
    timeline, status, has_state = Timeline(), SupervisorStatus(), False
    doing = {"motion": "", "task": ""}

    def note(stamp_ns: int, kind: str, words: str) -> None:
        if words != doing[kind]:
            doing[kind] = words
            timeline.events.append(Event(stamp_ns, kind, words or "none"))

    topics = interface.ROBOT_STATE, interface.STATUS, interface.REFERENCE, interface.DECISION
    for topic, stamp_ns, message in read_messages(path, *topics):
        if topic is interface.STATUS:
            _add_changes(timeline, stamp_ns, status, message)
            status = message
        elif topic is interface.REFERENCE:
            note(stamp_ns, "motion", message.source)
        elif topic is interface.DECISION:
            note(stamp_ns, "task", "" if message.done else message.instruction)
        elif not has_state:
            timeline.first_ns = timeline.last_ns = stamp_ns
            has_state = True
        else:
            if (gap_ns := stamp_ns - timeline.last_ns) > _GAP_NS:
                words = f"no state was recorded for {gap_ns / 1e9:.2f} s"
                timeline.events.append(Event(timeline.last_ns, "gap", words))
            timeline.last_ns = stamp_ns
    if not has_state:
        raise InputError(f"{path} holds no state of the robot; the run ended as it began")
    timeline.events.sort(key=lambda event: event.stamp_ns)
    return timeline


def _add_changes(timeline: Timeline, stamp_ns: int, before: Any, now: Any) -> None:
    timeline.readings[stamp_ns] = readings_of(now)
    for name, finding in findings_of(now).items():
        if name in now.faults and name not in before.faults:
            timeline.faults.append(LatchedFault(stamp_ns, finding, is_inherited=not before.mode))
            timeline.events.append(Event(stamp_ns, "fault", f"{name}: {explain(finding)}"))
        elif name not in (*before.faults, *before.conditions):
            timeline.events.append(Event(stamp_ns, "warning", explain(finding)))
    if cleared := [name for name in before.faults if name not in now.faults]:
        timeline.events.append(Event(stamp_ns, "cleared", ", ".join(cleared)))
    if now.mode != before.mode:
        timeline.events.append(Event(stamp_ns, "mode", now.mode))
