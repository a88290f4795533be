"""The names that a sentence may use, read from the bundles and the user's files."""

from collections.abc import Collection
from pathlib import Path

from mpact_core.bundle import Bundle
from mpact_planner.sentences import Known
from mpact_policy.skills.clips import OwnSkills


def known_names(
    library: Path, own_skills: Path, predictor: Path | None = None, places: Collection[str] = ()
) -> Known:
    """The library's skills and the user's own, and the tasks that their own predictor learned."""
    skills = [*Bundle.load(library, "library")["loops"], *OwnSkills(own_skills).names()]
    tasks = Bundle.load(predictor, "predictor")["example_instructions"] if predictor else []
    return Known(skills, tasks, places)
