"""The parameters of the recorder and of the web page."""

import os
from dataclasses import dataclass
from pathlib import Path

from mpact_core.settings import Settings, setting
from mpact_planner.settings import PlannerSettings
from mpact_policy.settings import TrackerSettings

_STATE_FOLDER = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")


@dataclass(frozen=True)
class RecorderSettings(TrackerSettings, PlannerSettings):
    """The models' settings are here to be written into each file, for `mpact replay`."""

    recordings: str = setting(
        str(_STATE_FOLDER / "mpact" / "recordings"), "The recordings' folder."
    )
    max_recordings_mb: float = setting(
        512.0,
        "The oldest recordings of a robot, or of simulations, are deleted to stay under this.",
        within=(1, 1e6),
    )


@dataclass(frozen=True)
class PageSettings(Settings):
    """Where the web page is served."""

    port: int = setting(
        8080, "The web page's port on loopback, or the next free one.", within=(1024, 65000)
    )
