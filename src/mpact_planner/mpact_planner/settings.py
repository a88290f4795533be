"""The planner node's parameters."""

from dataclasses import dataclass
from pathlib import Path

from mpact_core.settings import setting
from mpact_ik.settings import IkSettings
from mpact_perception.settings import CalibrationSettings, ProviderSettings
from mpact_policy.settings import OWN_SKILLS, ControlSettings, SkillSettings

SHIPPED_MODELS = Path(__file__).parent / "models"


@dataclass(frozen=True)
class PlannerSettings(
    SkillSettings, ControlSettings, IkSettings, ProviderSettings, CalibrationSettings
):
    """The models that tasks use, and how long one may go on."""

    predictor: str = setting(str(SHIPPED_MODELS / "predictor"), "The predictor's bundle, or empty.")
    geometry_predictor: str = setting(
        str(SHIPPED_MODELS / "geometry_predictor"), "The bundle for touching, picking and placing."
    )
    state_predictor: str = setting(
        str(SHIPPED_MODELS / "state_predictor"), "The bundle for state-only tasks, or empty."
    )
    language: str = setting(
        str(SHIPPED_MODELS / "language"), "The language planner's bundle, or empty."
    )
    decoder: str = setting(str(SHIPPED_MODELS / "decoder"), "The embodiment decoder's bundle.")
    max_primitives: int = setting(
        30, "A task that is not done after this many is given up.", within=(1, 1000)
    )
    places: str = setting("", "A YAML file of named places, which teaching creates and rewrites.")
    own_tasks: str = setting(
        str(OWN_SKILLS.with_name("tasks")), "The folder of the tasks that the user taught."
    )
    walking_speed_m_s: float = setting(
        0.7, "The most at which move, go and go_to walk.", within=(0.2, 1)
    )
    real_robot: bool = setting(False, "Refuse a predictor that learned from simulated pixels.")
