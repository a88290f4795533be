"""The tracker node's parameters."""

import os
from dataclasses import dataclass
from pathlib import Path

from mpact_core import g1
from mpact_core.settings import Settings, setting
from mpact_core.table import TableSettings

SHIPPED_TRACKER = Path(__file__).parent / "models" / "tracker"
SHIPPED_LIBRARY = SHIPPED_TRACKER.with_name("library")
_DATA_FOLDER = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
OWN_SKILLS = _DATA_FOLDER / "mpact" / "skills"


@dataclass(frozen=True)
class TrackerBundleSettings(Settings):
    """What every node that loads the tracker must agree on."""

    tracker: str = setting(str(SHIPPED_TRACKER), "The tracker's bundle.")


@dataclass(frozen=True)
class BalanceSettings(TrackerBundleSettings):
    """What the tracker node and the supervisor's own stand must agree on."""

    odometry: bool = setting(
        True, "Return to the reference's position by leg odometry. False uses the heading alone."
    )


@dataclass(frozen=True)
class SkillSettings(TrackerBundleSettings):
    """Where the skills come from: the tracker plays them, and the planner knows their names."""

    library: str = setting(
        str(SHIPPED_LIBRARY), "The skill library's bundle. Empty to stand and move the arms only."
    )
    own_skills: str = setting(str(OWN_SKILLS), "The folder of the skills that the user added.")
    policy: str = setting("", "A BeyondMimic or mjlab ONNX export, to play as the skill 'policy'.")


@dataclass(frozen=True)
class ControlSettings(Settings):
    """For the nodes that act differently in arms mode."""

    control: g1.Control = setting(
        "whole-body", "What mpact controls; on a robot, arms unless told.", choices=g1.CONTROLS
    )


@dataclass(frozen=True)
class TrackerSettings(SkillSettings, BalanceSettings, ControlSettings, TableSettings):
    """The tracker node's parameters."""
