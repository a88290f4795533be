"""The planner node's parameters."""

from dataclasses import dataclass
from pathlib import Path

from mpact_core.settings import setting
from mpact_ik.settings import IkSettings
from mpact_perception.settings import ProviderSettings
from mpact_policy.settings import SkillSettings

SHIPPED_MODELS = Path(__file__).parent / "models"


@dataclass(frozen=True)
class PlannerSettings(SkillSettings, IkSettings, ProviderSettings):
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
    real_robot_speed: float = setting(
        0.5,
        "The share of IK's speeds at which a real robot touches, picks and places.",
        within=(0.1, 1),
    )
    real_robot: bool = setting(False, "Refuse a predictor that has seen only simulated scenes.")
