"""The parameters of the context and planner nodes."""

from dataclasses import dataclass
from pathlib import Path

from mpact_core.bodies import RobotSettings
from mpact_core.settings import Settings, setting
from mpact_policy.settings import TrackerBundleSettings

SHIPPED_MODELS = Path(__file__).parent / "models"


@dataclass(frozen=True)
class ProviderSettings(Settings):
    provider: str = setting(
        "cpu", "Where ONNX Runtime runs CLIP and the planners.", choices=("cpu", "cuda")
    )


@dataclass(frozen=True)
class ContextSettings(ProviderSettings):
    clip_folder: str = setting(
        "", "A folder with CLIP's weights and tokenizer, for a machine without internet."
    )
    image_timeout_s: float = setting(
        5.0, "How long a request waits for a camera frame.", within=(0.1, 600)
    )


@dataclass(frozen=True)
class PlannerSettings(RobotSettings, TrackerBundleSettings, ProviderSettings):
    predictor: str = setting(str(SHIPPED_MODELS / "predictor"), "The predictor's bundle, or empty.")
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
    real_robot: bool = setting(False, "Refuse a predictor that has seen only simulated scenes.")
