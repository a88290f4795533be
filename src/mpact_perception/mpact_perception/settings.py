"""The parameters of the nodes that see."""

from dataclasses import dataclass
from pathlib import Path

from mpact_core.bodies import RobotSettings
from mpact_core.settings import Settings, setting

SHIPPED_CLIP = Path(__file__).parent / "models" / "clip"
SHIPPED_DETECTOR = SHIPPED_CLIP.with_name("detector")
SHIPPED_SIGLIP = SHIPPED_CLIP.with_name("siglip")


@dataclass(frozen=True)
class ProviderSettings(Settings):
    """What the nodes that run large models share."""

    provider: str = setting(
        "cpu", "Where ONNX Runtime runs CLIP and the planners.", choices=("cpu", "cuda")
    )


@dataclass(frozen=True)
class CalibrationSettings(Settings):
    """For the nodes that use the camera's calibration, or ask whether there is one."""

    calibration: str = setting("", "The file that holds the camera's mount; empty in simulation.")


@dataclass(frozen=True)
class PerceptionSettings(ProviderSettings, RobotSettings, CalibrationSettings):
    """The parameters of the node `context`."""

    clip_folder: str = setting(
        "", "A folder with the public models' files, for a machine without internet."
    )
    image_timeout_s: float = setting(
        5.0, "How long a request waits for a camera frame.", within=(0.1, 600)
    )
