"""The supervisor's status as diagnostics, and as lines for the operator."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from mpact_msgs.msg import SupervisorStatus

from mpact_safety.faults import FAULTS, WARNINGS
from mpact_safety.findings import Finding, from_readings, plain_readings

_MEANINGS = {name: fault.meaning for name, fault in FAULTS.items()} | WARNINGS


def readings_of(status: SupervisorStatus) -> dict[str, float]:
    """The supervisor's readings by name, without the faults' measurements."""
    return plain_readings(_all_readings(status))


def findings_of(status: SupervisorStatus) -> dict[str, Finding]:
    """Each latched fault and then each present condition, by name, with its measurement."""
    measured = from_readings(_all_readings(status))
    names = (*status.faults, *status.conditions)
    return {name: measured.get(name, Finding(name)) for name in names}


def explain(finding: Finding) -> str:
    """Such as "a motor is hot (left_knee_joint winding 112 C, limit 110)"."""
    meaning = _MEANINGS.get(finding.name, "unknown to this version of mpact")
    return f"{meaning} ({finding.measurement})" if finding.measurement else meaning


def describe(status: SupervisorStatus) -> str:
    """One line for the operator: the mode, what is wrong, and what to do next."""
    notes = [
        f"FAULT {name}: {explain(found)}." if name in status.faults else f"Note: {explain(found)}."
        for name, found in findings_of(status).items()
    ]
    return " ".join([f"{status.mode.capitalize()}.", *notes, status.prompt]).strip()


def to_diagnostics(status: SupervisorStatus) -> DiagnosticArray:
    """One entry for the supervisor, and one for every fault and warning that it knows."""
    findings = findings_of(status)
    entries = [_entry("supervisor", _level(set(_MEANINGS), status), describe(status))]
    entries[0].values = [KeyValue(key="mode", value=status.mode)] + [
        KeyValue(key=name, value=f"{value:.4g}") for name, value in readings_of(status).items()
    ]
    for name in _MEANINGS:
        message = explain(findings[name]) if name in findings else "clear"
        entries.append(_entry(f"supervisor/{name}", _level({name}, status), message))
    diagnostics = DiagnosticArray(status=entries)
    diagnostics.header.stamp = status.stamp
    return diagnostics


def _all_readings(status: SupervisorStatus) -> dict[str, float]:
    return dict(zip(status.reading_names, status.readings, strict=False))


def _level(names: set[str], status: SupervisorStatus) -> object:
    if names.intersection(status.faults):
        return DiagnosticStatus.ERROR
    return DiagnosticStatus.WARN if names.intersection(status.conditions) else DiagnosticStatus.OK


def _entry(name: str, level: object, message: str) -> DiagnosticStatus:
    return DiagnosticStatus(name=name, level=level, message=message, hardware_id="unitree_g1")
