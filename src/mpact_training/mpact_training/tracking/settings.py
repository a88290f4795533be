"""What can be set about a tracker's training. The defaults suit a CPU."""

from collections.abc import Mapping
from dataclasses import dataclass

from mpact_core.settings import Settings, setting

_COUNT = (1, 1_000_000)
_RATE = (0.0, 1.0)


@dataclass(frozen=True)
class TrackerTrainingSettings(Settings):
    """The settings of `mpact train tracker`."""

    method: str = setting("model", "learn through a model, or by PPO", choices=("model", "ppo"))
    simulator: str = setting(
        "mujoco", "threaded MuJoCo, or MuJoCo Warp", choices=("mujoco", "warp")
    )
    robots: int = setting(512, "simulated robots on each rank", within=(2, 1_000_000))
    randomisation: float = setting(1.0, "how far robots differ from the nominal", within=(0, 1))
    self_collision: bool = setting(True, "let the links hit each other, not only the floor")
    actor_width: int = setting(512, "the first hidden layer of a new actor", within=(6, 8192))
    learning_rate: float = setting(1e-3, "the actor's, before it decays", within=_RATE)
    averaging: float = setting(0.99, "the exported actor's moving average", within=(0, 0.9999))
    dodge_steps: int = setting(0, "steps to learn the wrist dodge anew", within=(0, 1_000_000))
    compile: bool = setting(True, "compile the imagined step")

    collect_steps: int = setting(2, "simulated steps in an iteration", within=_COUNT)
    replay_steps: int = setting(600, "simulated steps kept to fit the model", within=(16, 100_000))
    model_width: int = setting(512, "each of the model's three hidden layers", within=(8, 8192))
    model_rate: float = setting(1.5e-3, "the model's and the critic's learning rate", within=_RATE)
    fits: int = setting(4, "steps of the model in an iteration", within=_COUNT)
    fit_windows: int = setting(256, "windows in a step of the model", within=_COUNT)
    tether: float = setting(0.0, "decay towards the actor's first weights", within=(0, 1000))
    warm_up: int = setting(40, "iterations before the actor starts to learn", within=(0, 1_000_000))
    rollouts: int = setting(128, "imagined rollouts in an iteration", within=_COUNT)
    horizon: int = setting(24, "steps in an imagined rollout", within=(2, 200))
    correction: float = setting(1.0, "share of the model's recorded error put back", within=(0, 1))

    ppo_steps: int = setting(24, "simulated steps in an iteration of PPO", within=(2, 1000))
    ppo_noise: float = setting(0.4, "the first deviation of PPO's actions", within=(0.001, 2))

    @classmethod
    def suited(
        cls,
        changes: Mapping[str, object],
        *,
        gpu: bool,
        fine_tuning: bool,
        focus: bool = False,
        coach_model_width: int | None = None,
    ) -> "TrackerTrainingSettings":
        """The defaults for this method, start and machine, with the user's changes."""
        machine = _GPU if gpu else {}
        if changes.get("method") == "ppo":
            return cls.parse({**(_FINE_PPO if fine_tuning else _PPO), **machine, **changes})
        if not fine_tuning:
            return cls.parse({**machine, **changes})
        start = {**_FINE, **(_FOCUS if focus else {}), **machine}
        is_coached = cls.parse({**start, **changes}).model_width == coach_model_width
        return cls.parse({**start, **(_COACHED if is_coached else {}), **changes})


_GPU = {
    "simulator": "warp",
    "robots": 4096,
    "actor_width": 768,
    "model_width": 1024,
    "model_rate": 4e-4,
    "fits": 4,
    "fit_windows": 2048,
    "rollouts": 2048,
    "horizon": 32,
}
# A good actor must not learn from a poor model and critic, so new ones get a long warm-up.
# The tether undoes the random walk of the weights that small batches cause.
_FINE = {"tether": 10.0, "learning_rate": 1e-4, "averaging": 0.998, "warm_up": 400, "fits": 2}
_COACHED = {"warm_up": 20}
_FOCUS = {"tether": 3.0, "learning_rate": 3e-4, "averaging": 0.98, "model_rate": 5e-4}
_PPO = {"averaging": 0.8, "warm_up": 0}
_FINE_PPO = {**_PPO, "learning_rate": 1e-4, "ppo_noise": 0.1, "warm_up": 20}
