"""The supervisor's status as diagnostics, and as lines for the operator."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from mpact_msgs.msg import SupervisorStatus

from mpact_safety.faults import FAULTS, WARNINGS

_MEANINGS = {name: fault.meaning for name, fault in FAULTS.items()} | WARNINGS


def to_diagnostics(status: SupervisorStatus) -> DiagnosticArray:
    """One entry for the supervisor, and one for every fault and warning that it knows."""
    entries = [
        _entry(
            f"supervisor/{name}",
            _level({name}, status),
            meaning if name in (*status.faults, *status.conditions) else "clear",
        )
        for name, meaning in _MEANINGS.items()
    ]
    summary = _entry("supervisor", _level(set(_MEANINGS), status), describe(status))
    summary.values = [KeyValue(key="mode", value=status.mode)] + [
        KeyValue(key=name, value=f"{value:.4g}")
        for name, value in zip(status.reading_names, status.readings, strict=False)
    ]
    diagnostics = DiagnosticArray(status=[summary, *entries])
    diagnostics.header.stamp = status.stamp
    return diagnostics


def describe(status: SupervisorStatus) -> str:
    notes = [f"FAULT {name}: {_MEANINGS.get(name)}." for name in status.faults]
    notes += [
        f"Note: {_MEANINGS.get(name)}." for name in status.conditions if name not in status.faults
    ]
    return " ".join([f"{status.mode.capitalize()}.", *notes, status.prompt]).strip()


def _level(names: set[str], status: SupervisorStatus) -> object:
    if names.intersection(status.faults):
        return DiagnosticStatus.ERROR
    return DiagnosticStatus.WARN if names.intersection(status.conditions) else DiagnosticStatus.OK


def _entry(name: str, level: object, message: str) -> DiagnosticStatus:
    return DiagnosticStatus(name=name, level=level, message=message, hardware_id="unitree_g1")
