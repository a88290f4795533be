"""What can be set about a skill encoder's training. The defaults suit a CPU."""

from collections.abc import Mapping
from dataclasses import dataclass

from mpact_core.settings import Settings, setting


@dataclass(frozen=True)
class SkillTrainingSettings(Settings):
    """The settings of `mpact train skills`."""

    form: str = setting(
        "compact",
        "compact predicts the clean future and has a decoder; paper is larger, predicts the noise "
        "and has no decoder",
        choices=("compact", "paper"),
    )
    objective: str = setting(
        "prediction",
        "what shapes the skill: the motion that follows, or only its own window",
        choices=("prediction", "reconstruction"),
    )
    batch: int = setting(512, "windows in a step, on each rank", within=(8, 1_000_000))
    learning_rate: float = setting(2e-3, "before it decays", within=(0, 1))

    @classmethod
    def suited(cls, changes: Mapping[str, object], *, gpu: bool) -> "SkillTrainingSettings":
        """The defaults for this form and this machine, with the user's changes."""
        batch = {"batch": 8192 if changes.get("form") == "paper" else 4096} if gpu else {}
        return cls.parse({**batch, **changes})
