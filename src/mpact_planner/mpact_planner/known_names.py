"""The names that a sentence may use, read from the bundles and the user's files."""

from pathlib import Path

from mpact_core.bundle import Bundle
from mpact_planner.navigation.places import Places
from mpact_planner.sentences import Known
from mpact_planner.settings import SHIPPED_MODELS, PlannerSettings
from mpact_policy.skills.clips import OwnSkills
from mpact_policy.skills.library import STAND


def known_names(settings: PlannerSettings) -> Known:
    """The skills that the settings offer, and the tasks that the user's own predictor learned."""
    skills = [STAND, *OwnSkills(Path(settings.own_skills)).names()]
    if settings.library:
        skills += Bundle.load(Path(settings.library), "library")["loops"]
    if settings.policy:
        skills.append("policy")
    tasks = []
    if settings.predictor and not Path(settings.predictor).is_relative_to(SHIPPED_MODELS):
        tasks = Bundle.load(Path(settings.predictor), "predictor")["example_instructions"]
    return Known(list(dict.fromkeys(skills)), tasks, list(Places(settings.places).all()))
