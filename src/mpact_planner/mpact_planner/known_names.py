"""The names that a sentence may use, read from the bundles and the user's files."""

from pathlib import Path

from mpact_core.bundle import Bundle
from mpact_planner.navigation.places import Places
from mpact_planner.sentences import Known
from mpact_planner.settings import SHIPPED_MODELS, PlannerSettings
from mpact_planner.taught.task_file import OwnTasks
from mpact_policy.skills.clips import OwnSkills
from mpact_policy.skills.library import STAND


def known_names(settings: PlannerSettings) -> Known:
    """The skills that the settings offer, the tasks that the user taught, and their places."""
    skills = [STAND, *OwnSkills(Path(settings.own_skills)).names()]
    if settings.library:
        skills += Bundle.load(Path(settings.library), "library")["loops"]
    if settings.policy:
        skills.append("policy")
    tasks = [*OwnTasks(Path(settings.own_tasks)).names(), *predictor_tasks(settings)]
    places = list(Places(settings.places).all())
    return Known(list(dict.fromkeys(skills)), list(dict.fromkeys(tasks)), places)


def predictor_tasks(settings: PlannerSettings) -> list[str]:
    """The commonest instructions of the user's own predictor, if they have named one."""
    if not settings.predictor or Path(settings.predictor).is_relative_to(SHIPPED_MODELS):
        return []
    return list(Bundle.load(Path(settings.predictor), "predictor")["example_instructions"])
