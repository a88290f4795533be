"""A skill encoder's training run, from clips to a bundle."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from mpact_core import g1
from mpact_core.bundle import require_bundle_destination, write_bundle
from mpact_core.motion import QUAT, RATE_HZ
from mpact_policy.observation import SKILL_SIZE, WINDOW_FRAMES
from mpact_training.runs.optimiser import Optimiser
from mpact_training.runs.ranks import Ranks
from mpact_training.runs.run import Budget, TrainingRun, cosine_decay
from mpact_training.skills.codec import SkillCodec, SkillDecoder, SkillSpace
from mpact_training.skills.corpus import MotionCorpus
from mpact_training.skills.denoiser import (
    CompactDenoiser,
    Denoiser,
    PaperDenoiser,
    spectral_directions,
)
from mpact_training.skills.frames import ClipFrames
from mpact_training.skills.observation import anchored_frames, heading
from mpact_training.skills.plot import write_skill_map
from mpact_training.skills.settings import SkillTrainingSettings

_ENCODER_WIDTHS = {"compact": (256, 256), "paper": (2048, 1024, 512, 512)}
_ANCHOR_JITTER_M, _ANCHOR_JITTER_RAD = 0.1, 0.2
_SKILL_NOISE = 0.03
_RECONSTRUCTION_WEIGHT, _MOMENTS_WEIGHT = 4.0, 0.1
_RAMP_STEPS = 50
_SURVEY_WINDOWS = 2048
_SKETCHES = 128


class Sample(NamedTuple):
    """Frames before, in and after a window. Only the window's are not yet scaled."""

    context: Tensor
    window: Tensor
    future: Tensor


class SkillNetworks(nn.Module):
    """The encoder, the decoder and the denoiser, which are trained together."""

    def __init__(self, settings: SkillTrainingSettings) -> None:
        super().__init__()
        compact = settings.form == "compact"
        self.codec = SkillCodec(_ENCODER_WIDTHS[settings.form], decodes=compact)
        self.denoiser: Denoiser = CompactDenoiser() if compact else PaperDenoiser()
        self._predictive = settings.objective == "prediction"
        self._spread_loss = _moment_distance if compact else _sigreg
        self.decoder = self.codec.decoder
        if not (compact or self._predictive):  # one for training alone, which the bundle leaves out
            self.decoder = SkillDecoder(self.codec.frame_scale, _ENCODER_WIDTHS["paper"][::-1])

    def sample(self, frames: ClipFrames, count: int, jitter: float = 1.0) -> Sample:
        """Windows seen from a robot that is off its path, so that a skill carries that error.

        The context is seen from the path itself, or it would give the error away.
        """
        before = self.denoiser.context_frames
        frame = torch.randint(len(frames), (count,), device=frames.states.device)
        qpos = frames.around(frame, 1 - before, 1 + WINDOW_FRAMES + self.denoiser.future_frames)
        xy_m, facing = qpos[:, before - 1, :2], heading(qpos[:, before - 1, QUAT])
        error = 2 * jitter * torch.rand_like(xy_m[:, :1]) * torch.randn_like(qpos[:, 0, :3])
        yaw_rad = facing[:, 1].atan2(facing[:, 0]) + _ANCHOR_JITTER_RAD * error[:, 2]
        seen = anchored_frames(
            qpos[:, before:],
            xy_m + _ANCHOR_JITTER_M * error[:, :2],
            torch.stack([yaw_rad.cos(), yaw_rad.sin()], 1),
        )
        scale = self.codec.frame_scale
        context = scale(anchored_frames(qpos[:, :before], xy_m, facing))
        return Sample(context, seen[:, :WINDOW_FRAMES], scale(seen[:, WINDOW_FRAMES:]))

    def losses(self, sample: Sample) -> dict[str, Tensor]:
        """Each term of the objective, by name."""
        skill = self.codec.encoder(sample.window)
        blurred = skill + _SKILL_NOISE * torch.randn_like(skill)
        # Without the predictive objective the denoiser only looks on, to supply the directions.
        seen = blurred if self._predictive else blurred.detach()
        losses = {
            "prediction": self.denoiser.loss(sample.context, sample.future, seen),
            "spread": self._spread_loss(skill),
        }
        if self.decoder:
            error = self.decoder.scaled(blurred) - self.codec.frame_scale(sample.window)
            # The tracker's target is the first frame, so the early ones count for more.
            weights = 1 / torch.arange(1, WINDOW_FRAMES + 1, device=error.device)
            mean_error = error.square().mean((0, 2)) @ weights / weights.sum()
            losses["reconstruction"] = _RECONSTRUCTION_WEIGHT * mean_error
        return losses


def _moment_distance(skill: Tensor) -> Tensor:
    """Of the mean and the covariance, from a unit Gaussian's."""
    excess = skill.T.cov() - torch.eye(SKILL_SIZE, device=skill.device)
    return _MOMENTS_WEIGHT * (skill.mean(0).square().mean() + excess.square().sum() / SKILL_SIZE)


def _sigreg(skill: Tensor) -> Tensor:
    """The Epps-Pulley distance from a unit Gaussian, along random directions."""
    sketches = nn.functional.normalize(skill.new_empty(SKILL_SIZE, _SKETCHES).normal_(), dim=0)
    frequency = torch.linspace(0, 3, 17, device=skill.device)
    phase, gaussian = (skill @ sketches)[..., None] * frequency, torch.exp(-(frequency**2) / 2)
    gap = (phase.cos().mean(0) - gaussian).square() + phase.sin().mean(0).square()
    return 2 * torch.trapezoid(gap * gaussian, frequency).mean()


class _Learner:
    def __init__(
        self,
        networks: SkillNetworks,
        frames: ClipFrames,
        settings: SkillTrainingSettings,
        ranks: Ranks,
    ) -> None:
        self._networks, self._frames, self._settings = networks, frames, settings
        self._mean = networks.codec.frame_scale.mean
        self._mean.copy_(networks.sample(frames, _SURVEY_WINDOWS).window.mean((0, 1)))
        ranks.average([self._mean])
        self.optimiser = Optimiser("skill encoder", networks, ranks)

    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        losses = self._networks.losses(self._networks.sample(self._frames, self._settings.batch))
        ramp = min((iteration + 1) / _RAMP_STEPS, 1.0)
        rate = self._settings.learning_rate * ramp * cosine_decay(progress, floor=0.01)
        norm = self.optimiser.step(torch.stack(list(losses.values())).sum(), rate)
        figures = {name: loss.item() for name, loss in losses.items()}
        skipped = self.optimiser.watch.skipped
        return {**figures, "gradients/norm": norm, "gradients/not_finite": skipped}

    def state_dict(self) -> dict[str, Any]:
        return {"optimiser": self.optimiser.state_dict(), "mean": self._mean}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.optimiser.load_state_dict(state["optimiser"])
        self._mean.copy_(state["mean"])


def train_skills(
    corpus: MotionCorpus,
    out: Path,
    settings: SkillTrainingSettings,
    budget: Budget,
    seed: int,
    ranks: Ranks,
) -> dict[str, Any]:
    """Train an encoder, find its spectral directions, and write a `skills` bundle."""
    require_bundle_destination(out)
    recipe = {"motion": corpus.summary(), **asdict(settings)}
    run = TrainingRun(out, recipe, budget, seed, ranks)
    networks = SkillNetworks(settings).to(ranks.device)
    learner = _Learner(networks, ClipFrames(corpus.training, ranks.device), settings, ranks)
    run.train(learner)
    if not ranks.leads:
        return {}
    networks.to("cpu", torch.float32).load_state_dict(learner.optimiser.weights, strict=False)
    networks.requires_grad_(False)
    frames = ClipFrames(corpus.training, torch.device("cpu"))
    context, _, future = networks.sample(frames, min(len(frames), _SURVEY_WINDOWS), jitter=0.0)
    spectrum = spectral_directions(networks.denoiser.response_gram(context, future))
    directions, responses = (part.tolist() for part in spectrum)
    space = SkillSpace(networks.codec, directions, responses)
    write_bundle(
        out,
        kind="skills",
        domain="simulation",
        provenance={
            "method": f"Spectral skill encoder, {settings.form} form, by {settings.objective}",
            "data": list(corpus.credits),
            "training": run.provenance(),
        },
        properties={"robot": g1.VARIANT, "rate_hz": RATE_HZ, **space.properties()},
        graphs=space.graphs(),
    )
    plot = run.folder / "skill_space.png"
    write_skill_map(plot, space, corpus.training)
    return {
        "bundle": out,
        "plot": plot,
        **run.summary(),
        **corpus.summary(),
        "non_finite_gradients": learner.optimiser.watch.skipped,
        "leading_responses": responses[:8],
        "validation": _validate(networks, ClipFrames(corpus.validation, torch.device("cpu"))),
    }


def _validate(networks: SkillNetworks, frames: ClipFrames) -> dict[str, float]:
    """The losses, and the prediction's loss when each context gets another window's skill."""
    sample = networks.sample(frames, _SURVEY_WINDOWS)
    figures = {name: loss.item() for name, loss in networks.losses(sample).items()}
    skill = networks.codec.encoder(sample.window)
    misled = networks.denoiser.loss(sample.context, sample.future, skill.roll(1, 0))
    figures["prediction_with_wrong_skill"] = misled.item()
    if networks.decoder:
        error_rad = (networks.decoder(skill) - sample.window)[:, 0, g1.BODY]
        figures["next_pose_error_rad"] = error_rad.square().mean().sqrt().item()
    return figures
