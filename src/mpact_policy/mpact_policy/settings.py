"""The tracker node's parameters."""

from dataclasses import dataclass
from pathlib import Path

from mpact_core import g1
from mpact_core.settings import Settings, setting

SHIPPED_TRACKER = Path(__file__).parent / "models" / "tracker"


@dataclass(frozen=True)
class TrackerBundleSettings(Settings):
    tracker: str = setting(str(SHIPPED_TRACKER), "The tracker's bundle.")


@dataclass(frozen=True)
class TrackerSettings(TrackerBundleSettings):
    control: g1.Control = setting(
        "whole-body", "In arms mode the reference passes straight on.", choices=g1.CONTROLS
    )
    odometry: bool = setting(
        True, "Return to the reference's position by leg odometry. False uses the heading alone."
    )
