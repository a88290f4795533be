"""A tracker's training run, from clips to a bundle."""

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor

from mpact_core.bodies import STOCK_MODE_MACHINE
from mpact_core.bundle import Bundle, require_bundle_destination
from mpact_core.motion import MotionClip
from mpact_policy.model import TrackerModel
from mpact_training.runs.ranks import Ranks
from mpact_training.runs.run import Budget, Learner, TrainingRun
from mpact_training.skills.codec import SkillSpace
from mpact_training.skills.corpus import MotionCorpus
from mpact_training.skills.frames import ClipFrames
from mpact_training.tracking.bundle import TrackerNetworks
from mpact_training.tracking.coach import Coach
from mpact_training.tracking.dodge import WristDodge, fit_dodge
from mpact_training.tracking.environment import Environment
from mpact_training.tracking.robots import training_model
from mpact_training.tracking.settings import TrackerTrainingSettings
from mpact_training.tracking.skeleton import Skeleton
from mpact_training.tracking.through_model import ModelLearner
from mpact_training.validation import bodies, scoring
from mpact_training.validation.policies import SkillPolicy
from mpact_training.validation.rollout import Conditions

_LOG = logging.getLogger("mpact.training")
_METHODS = {
    "model": "a tracker trained through a learned model of MuJoCo",
    "ppo": "a tracker trained by PPO",
}
_CALIBRATION_STEPS, _CALIBRATION_NOISE = 30, 0.3
_MIN_DEVIATION = 0.05
_VALIDATION_CLIPS, _VALIDATION_S = 40, 10.0
_DEPLOYED = Conditions("legs", "dex3", noise_seed=0)


class ActorLearner(Learner, Protocol):
    """Either method of training the actor."""

    def actor_weights(self) -> Mapping[str, Tensor]:
        """In float32."""

    def coach(self) -> Coach | None:
        """What the next run can go on from, beside the actor."""

    def skipped_steps(self) -> int:
        """How many gradients were not finite."""


class _Training:
    """Either method, and beside it the actor's moving average, which is what is exported."""

    def __init__(
        self,
        environment: Environment,
        settings: TrackerTrainingSettings,
        ranks: Ranks,
        coach: Coach | None,
    ) -> None:
        self._environment, self._settings = environment, settings
        self.method: ActorLearner
        if settings.method == "ppo":
            from mpact_training.tracking.ppo import PpoLearner  # slow to import

            self.method = PpoLearner(environment, settings, ranks)
        else:
            self.method = ModelLearner(environment, settings, ranks, coach)
        self._average = {key: weight.clone() for key, weight in self.method.actor_weights().items()}

    def iterate(self, iteration: int, progress: float) -> Mapping[str, float]:
        figures = self.method.iterate(iteration, progress)
        # A young run averages over less, or its first weights would linger.
        age = max(iteration - self._settings.warm_up, 0)
        share = max(1 - self._settings.averaging, 4 / (4 + age))
        for key, weight in self.method.actor_weights().items():
            self._average[key].lerp_(weight, share)
        return {**figures, "gradients/not_finite": self.method.skipped_steps()}

    def learned(self) -> dict[str, Tensor]:
        """The entries of the policy's state that training changes."""
        policy = self._environment.policy
        actor = {f"actor.{key}": weight for key, weight in self._average.items()}
        return {**actor, "mean": policy.mean, "deviation": policy.deviation}

    def state_dict(self) -> dict[str, Any]:
        counts = self._environment.starts.counts
        return {"method": self.method.state_dict(), "learned": self.learned(), "starts": counts}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.method.load_state_dict(state["method"])
        for key, tensor in self.learned().items():
            tensor.copy_(state["learned"][key])
        self._environment.starts.counts.copy_(state["starts"])


def train_tracker(
    corpus: MotionCorpus,
    source: Bundle,
    out: Path,
    settings: TrackerTrainingSettings,
    budget: Budget,
    seed: int,
    ranks: Ranks,
) -> dict[str, Any]:
    """Fine-tune `source` if it is a tracker, or train a new actor on it if it holds only skills.

    The bundle is written, and scored on the validation clips, at every checkpoint. At the
    end it is scored on the other bodies too, and lists those that it passes on.
    """
    require_bundle_destination(out)
    recipe = {"source": source.id, "motion": corpus.summary(), **asdict(settings)}
    run = TrainingRun(out, recipe, budget, seed, ranks)
    fine_tuning = source.kind == "tracker"
    if fine_tuning:
        networks = TrackerNetworks.load(source.folder)
    else:
        networks = TrackerNetworks.untrained(SkillSpace.load(source), settings.actor_width)
    if settings.dodge_steps:
        networks.policy.dodge = _new_dodge(networks, corpus, settings.dodge_steps, seed)
    # The learners lower the precision of what they are given; `networks` stays fit to export.
    encoder = copy.deepcopy(networks.skills.codec.encoder).requires_grad_(False).to(ranks.device)
    policy = copy.deepcopy(networks.policy).requires_grad_(False).to(ranks.device)
    policy.actor.requires_grad_(True)
    environment = Environment(
        corpus.training, encoder, policy, networks.servos, settings, corpus.focus_clips
    )
    if not fine_tuning:
        _calibrate(environment, ranks)
    training = _Training(environment, settings, ranks, Coach.load(source))

    def publish(mode_machines: Sequence[int] = (STOCK_MODE_MACHINE,)) -> None:
        networks.policy.load_state_dict(training.learned(), strict=False)
        provenance = {
            "method": f"Spectral skill encoder, and {_METHODS[settings.method]}",
            "data": list(dict.fromkeys([*source.provenance["data"], *corpus.credits])),
            "training": run.provenance(),
            "core_hours": _core_hours(source.provenance) + run.spent.core_minutes / 60,
            "warm_start" if fine_tuning else "skills": {"id": source.id, **source.provenance},
        }
        networks.write(out, provenance, mode_machines, training.method.coach())

    def validation_curves() -> dict[str, float]:
        publish()
        figures = validate(out, corpus).items()
        return {f"validation/{key}": value for key, value in figures if value is not None}

    figures = run.train(training, validation_curves)
    if not ranks.leads:
        return {}
    if run.spent.iterations <= settings.warm_up:
        _LOG.warning(
            "the run ended within its %d iterations of warm-up, so the actor is unchanged; "
            "repeat the command with more --minutes or --steps",
            settings.warm_up,
        )
    report = {"bundle": out, **run.summary(), **corpus.summary()}
    report["non_finite_gradients"] = training.method.skipped_steps()
    report["in_training"] = {key: value for key, value in figures.items() if "/" not in key}
    if fine_tuning:
        report["validation_before"] = validate(source.folder, corpus)
    publish()
    policy_on_bodies = SkillPolicy(TrackerModel(out))
    rows = bodies.score_bodies(policy_on_bodies, _validation_clips(corpus), _DEPLOYED)
    publish(bodies.passed_machines(rows))
    on_stock_body = {key: rows[0][key] for key in rows[0] if key not in ("mode_machine", "passes")}
    return {**report, "per_body": rows, "validation": on_stock_body}


def validate(bundle: Path, corpus: MotionCorpus) -> dict[str, Any]:
    """The figures of `mpact eval tracking` on the validation clips, as the tracker is deployed."""
    policy = SkillPolicy(TrackerModel(bundle))
    return scoring.figures(scoring.evaluate(policy, _validation_clips(corpus), _DEPLOYED))


def _validation_clips(corpus: MotionCorpus) -> list[MotionClip]:
    stride = -(-len(corpus.validation) // _VALIDATION_CLIPS)
    return scoring.windows(corpus.validation[::stride], [0], _VALIDATION_S)[0]


def _new_dodge(
    networks: TrackerNetworks, corpus: MotionCorpus, steps: int, seed: int
) -> WristDodge:
    """It has a seed of its own, so that every rank and every restart gets the same one."""
    frames = ClipFrames(corpus.training, torch.device("cpu"))
    skeleton = Skeleton(training_model(self_collision=False))
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return fit_dodge(networks.skills.codec.encoder, skeleton, frames, steps)


def _core_hours(provenance: Mapping[str, Any]) -> float:
    """The processor time that the trainers have spent on a bundle and on those it came from."""
    earlier = provenance.get("warm_start") or provenance.get("skills")
    own_hours: float = provenance.get("training", {}).get("core_minutes", 0.0) / 60
    return own_hours + (_core_hours(earlier) if earlier else 0.0)


@torch.no_grad()
def _calibrate(environment: Environment, ranks: Ranks) -> None:
    """Scale the actor's inputs by what the robots meet under random actions."""
    policy, seen = environment.policy, []
    for _ in range(_CALIBRATION_STEPS):
        features, pose_rad = policy.features(environment.history, environment.skill())
        seen.append(features)
        action = _CALIBRATION_NOISE * torch.randn_like(environment.target_rad)
        status = environment.advance(policy.target_rad(pose_rad, action))
        environment.carry_on(status.failed)
    deviation, mean = torch.std_mean(torch.cat(seen), 0)
    policy.mean.copy_(mean)
    policy.deviation.copy_(deviation.clamp(min=_MIN_DEVIATION))
    ranks.average([policy.mean, policy.deviation])
