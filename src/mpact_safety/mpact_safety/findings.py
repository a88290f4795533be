"""Findings: a fault or a warning, with the measurement that raised it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

_SEPARATOR = ":"


@dataclass(frozen=True)
class Finding:
    """For example, `hot`: the `winding` of the `left_knee_joint` is 112 `C`, against 110.

    A finding that rests on no measurement, such as `stop`, has only its name.
    """

    name: str
    quantity: str = ""
    value: float = math.nan
    limit: float = math.nan
    unit: str = ""
    joint: str = ""

    @property
    def measurement(self) -> str:
        """The joint, value and limit in words; empty if nothing was measured."""
        if not self.quantity:
            return ""
        words = f"{self.joint} {self.quantity} {_short(self.value)} {self.unit}".strip()
        return words if math.isnan(self.limit) else f"{words}, limit {_short(self.limit)}"


def to_readings(findings: Iterable[Finding]) -> dict[str, float]:
    """Measurements as named numbers, the form in which a status message carries them.

    Each gives two: `NAME:JOINT:QUANTITY:UNIT` and `NAME:limit`.
    """
    readings = {}
    for finding in findings:
        if finding.quantity:
            key = _SEPARATOR.join([finding.name, finding.joint, finding.quantity, finding.unit])
            readings[key] = float(finding.value)
            readings[_limit_key(finding.name)] = float(finding.limit)
    return readings


def from_readings(readings: Mapping[str, float]) -> dict[str, Finding]:
    """The findings among a status message's readings, by name."""
    findings = {}
    for key, value in readings.items():
        match key.split(_SEPARATOR):
            case [name, joint, quantity, unit]:
                limit = readings.get(_limit_key(name), math.nan)
                findings[name] = Finding(name, quantity, value, limit, unit, joint)
    return findings


def plain_readings(readings: Mapping[str, float]) -> dict[str, float]:
    """The readings that belong to no finding."""
    return {key: value for key, value in readings.items() if _SEPARATOR not in key}


def _short(number: float) -> str:
    """Two decimals at most, and every digit of an error code."""
    return f"{number:.2f}".rstrip("0").rstrip(".")


def _limit_key(name: str) -> str:
    return f"{name}{_SEPARATOR}limit"
