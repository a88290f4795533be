"""Learning through a learned model: collect, fit the model, and differentiate imagined rollouts.

A rollout retraces a recent stretch of simulation, with the same noise, and the model's error on
that stretch is added back at each step. An unchanged actor therefore meets exactly what the
simulator did, and the model only has to supply the derivatives. That keeps a small model from
pulling a precise tracker towards the model's own bias.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from mpact_policy.observation import WINDOW_FRAMES
from mpact_training.runs.compiling import compiled
from mpact_training.runs.layers import LinearPlusMlp, speed_up, start_at_zero
from mpact_training.runs.optimiser import Optimiser
from mpact_training.runs.ranks import Ranks
from mpact_training.runs.run import cosine_decay
from mpact_training.tracking.coach import Coach
from mpact_training.tracking.dynamics import Dynamics
from mpact_training.tracking.environment import Environment, encode, moved_onto, remember
from mpact_training.tracking.replay import Replay
from mpact_training.tracking.returns import critic_goals, worth_of_rollouts
from mpact_training.tracking.robots import Robots
from mpact_training.tracking.settings import TrackerTrainingSettings
from mpact_training.tracking.task import CRITIC_INPUTS, critic_inputs

_MAX_ACTION_NOISE = 0.12
_FIT_STEPS = 4
_RECENT_STARTS = 24  # rollouts begin within this many of the newest steps that have a full horizon
_MAX_GRADIENT_RATIO = 4.0
_RAMP_ITERATIONS = 50
_CRITIC_WIDTH = 128


def _tame(gradient: Tensor, scale: Tensor) -> Tensor:
    """Shrink the rare rollouts whose gradient explodes. NaN stays NaN, so that it is reported."""
    norm = (gradient * scale).norm(dim=1, keepdim=True)
    limit = _MAX_GRADIENT_RATIO * norm.median()
    return torch.where((norm > limit) & (limit > 0), gradient * (limit / norm), gradient)


class ModelLearner:
    """Trains the environment's actor, with a model of the simulator and a critic."""

    def __init__(
        self,
        environment: Environment,
        settings: TrackerTrainingSettings,
        ranks: Ranks,
        coach: Coach | None = None,
    ) -> None:
        """It goes on from an earlier run's `coach`, if that is of the same width."""
        self._environment, self._settings = environment, settings
        self._dynamics = Dynamics(environment.task, settings.model_width).to(ranks.device)
        self._critic = LinearPlusMlp([CRITIC_INPUTS, _CRITIC_WIDTH, _CRITIC_WIDTH, 1])
        start_at_zero(self._critic.linear, self._critic.mlp[-1])
        if coach and coach.model_width == settings.model_width:
            self._dynamics.load_state_dict({**self._dynamics.state_dict(), **coach.model})
            self._critic.load_state_dict(coach.critic)
        networks = {
            "actor": environment.policy.actor,
            "model": self._dynamics,
            "critic": self._critic.to(ranks.device),
        }
        self._optimisers = {name: Optimiser(name, net, ranks) for name, net in networks.items()}
        self._first_weights = {key: weight.clone() for key, weight in self.actor_weights().items()}
        speed_up(nn.ModuleList([environment.encoder, environment.policy]), ranks.device)
        self.replay = Replay(max(settings.replay_steps, settings.horizon + _RECENT_STARTS))
        self.recent = Replay(settings.horizon + _RECENT_STARTS)
        spread = torch.rand(environment.count, 1, device=ranks.device).square()
        self._noise_rad = _MAX_ACTION_NOISE * spread * environment.policy.action_scale_rad
        self._step = compiled(self._imagine_step, settings.compile)
        self._predict = compiled(self._predict_step, settings.compile)

    def actor_weights(self) -> Mapping[str, Tensor]:
        """In float32."""
        return self._optimisers["actor"].weights

    def coach(self) -> Coach:
        """The model and the critic as they are now."""
        return Coach(self._optimisers["model"].weights, self._optimisers["critic"].weights)

    def skipped_steps(self) -> int:
        """How many gradients were not finite."""
        return sum(optimiser.watch.skipped for optimiser in self._optimisers.values())

    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        """Simulate a little, fit the model, and improve the actor and the critic."""
        settings = self._settings
        missing = max(settings.horizon, _FIT_STEPS) + _RECENT_STARTS - self.recent.added
        for _ in range(max(settings.collect_steps, missing)):
            figures = self._collect()
        model_rate = settings.model_rate * cosine_decay(progress, floor=0.15)
        learning = iteration - settings.warm_up
        for _ in range(settings.fits * (1 if learning >= 0 else 3)):
            figures["model/loss"] = self._fit(model_rate)
        ramp = min(max(learning + 1, 0) / _RAMP_ITERATIONS, 1.0)
        actor_rate = settings.learning_rate * ramp * cosine_decay(progress)
        for key, weight in self.actor_weights().items():
            weight.lerp_(self._first_weights[key], min(settings.tether * actor_rate, 1.0))
        return figures | self._improve(actor_rate, model_rate)

    @torch.no_grad()
    def _collect(self) -> dict[str, float]:
        environment = self._environment
        noise_rad = self._noise_rad * torch.randn_like(self._noise_rad)
        target_rad = environment.policy(environment.history, environment.skill()) + noise_rad
        before = {"state": environment.state, "last_target_rad": environment.target_rad}
        self.recent.add(
            frame=environment.frame,
            history=environment.history,
            sensor_error=environment.sensor_error,
            noise_rad=noise_rad,
        )
        status = environment.advance(target_rad)
        _, unbroken = environment.carry_on(status.failed)
        self.replay.add(**before, target_rad=target_rad, unbroken=unbroken)
        return environment.figures(status)

    def _recorded(self, steps: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """States, the targets before and after each, and whether physics alone led to the next."""
        states, last_rad, target_rad, unbroken = (
            self.replay.read(name, steps, chosen)
            for name in ("state", "last_target_rad", "target_rad", "unbroken")
        )
        return states, last_rad, target_rad, unbroken[:-1].cumprod(0).bool()

    def _predict_step(
        self, state: Tensor, last_rad: Tensor, target_rad: Tensor, robots: Robots
    ) -> Tensor:
        dynamics = self._dynamics
        return dynamics.apply_change(state, dynamics(state, last_rad, target_rad, robots))

    def _fit(self, learning_rate: float) -> float:
        """One step of the model, fed its own predictions."""
        steps, chosen = self.replay.draw(self._settings.fit_windows, _FIT_STEPS + 1)
        states, last_rad, target_rad, unbroken = self._recorded(steps, chosen)
        robots = self._environment.robots.select(chosen)
        self._dynamics.requires_grad_(True)
        predicted = [states[0].clone().requires_grad_()]
        for step in range(_FIT_STEPS):
            predicted.append(self._predict(predicted[-1], last_rad[step], target_rad[step], robots))
        error = (torch.stack(predicted[1:]) - states[1:]) / self._dynamics.state_scale
        size = nn.functional.smooth_l1_loss(
            error, torch.zeros_like(error), reduction="none", beta=0.2
        )
        loss = (size.mean(-1) * unbroken).mean()
        self._optimisers["model"].step(loss, learning_rate)
        self._dynamics.requires_grad_(False)
        return loss.item()

    def _imagine_step(
        self,
        state: Tensor,
        last_rad: Tensor,
        history: Tensor,
        window: Tensor,
        recorded: tuple[Tensor, Tensor, Tensor],
        robots: Robots,
    ) -> tuple[Tensor, Tensor, Tensor]:
        environment, dynamics = self._environment, self._dynamics
        noise_rad, model_error, sensor_error = recorded
        skill = encode(environment.encoder, state, window, robots)
        target_rad = environment.policy(history, skill) + noise_rad
        change = dynamics(state, last_rad, target_rad, robots) + model_error
        state = dynamics.apply_change(state, change)
        history = remember(history, state, target_rad, sensor_error, environment.policy)
        return state, target_rad, history

    def imagine(self, steps: Tensor, chosen: Tensor, reference: Tensor) -> tuple[Tensor, Tensor]:
        """The states and the targets that led to them, over recorded steps of some robots."""
        dynamics, robots = self._dynamics, self._environment.robots.select(chosen)
        states, last_rad, target_rad, unbroken = self._recorded(steps, chosen)
        with torch.no_grad():
            before, after = states[:-1].flatten(0, 1), states[1:].flatten(0, 1)
            repeated = self._environment.robots.select(chosen.repeat(len(unbroken)))
            targets_rad = (part[:-1].flatten(0, 1) for part in (last_rad, target_rad))
            error = dynamics.change_between(before, after) - dynamics(
                before, *targets_rad, repeated
            )
            error = self._settings.correction * error.unflatten(0, unbroken.shape)
            # Past a fall, a push or a restart the record no longer applies; the model goes alone.
            model_error = torch.where(unbroken[..., None], error, 0.0)
        noise_rad = self.recent.read("noise_rad", steps, chosen)
        sensor_error = self.recent.read("sensor_error", steps, chosen)
        state = moved_onto(states[0], reference[0], ~robots.has_odometry, ~robots.has_heading)
        carried = state, last_rad[0].clone(), self.recent.read("history", steps[0], chosen)
        # Asking for gradients from the first step on lets one compiled graph serve every step.
        state, last, history = (part.requires_grad_() for part in carried)
        path = [(state, last)]
        for step in range(len(unbroken)):
            window = reference[step : step + WINDOW_FRAMES + 1].transpose(0, 1)
            recorded = noise_rad[step], model_error[step], sensor_error[step + 1]
            state, last, history = self._step(state, last, history, window, recorded, robots)
            state.register_hook(lambda gradient: _tame(gradient, dynamics.state_scale))
            last.register_hook(lambda gradient: _tame(gradient, gradient.new_ones(1)))
            path.append((state, last))
        imagined, targets = map(torch.stack, zip(*path, strict=True))
        return imagined, targets

    def _improve(self, actor_rate: float, critic_rate: float) -> dict[str, float]:
        environment, horizon = self._environment, self._settings.horizon
        steps, chosen = self.recent.draw(self._settings.rollouts, horizon + 1)
        robots, frames = environment.robots.select(chosen), environment.frames
        frame = self.recent.read("frame", steps[0], chosen)
        reference = (
            frames.around(frame, 0, horizon + WINDOW_FRAMES + 1).transpose(0, 1).contiguous()
        )
        now, soon = reference[: horizon + 1], reference[WINDOW_FRAMES:]
        states, targets_rad = self.imagine(steps, chosen, reference)
        rewards, survival = environment.task.rewards(states, now, targets_rad, robots)
        values = self._value(states.detach(), now, soon, robots)
        steps_left = frames.last[frame] - frame
        last_value = self._value(states[-1], now[-1], soon[-1], robots)
        worth = worth_of_rollouts(rewards, survival, last_value, steps_left)
        goals = critic_goals(rewards.detach(), survival.detach(), values.detach(), steps_left)
        figures = {"actor/reward": rewards.mean().item(), "actor/learning_rate": actor_rate}
        if actor_rate:
            figures["actor/gradient"] = self._optimisers["actor"].step(-worth.mean(), actor_rate)
        critic_loss = (values - goals).square().mean()
        self._optimisers["critic"].step(critic_loss, critic_rate)
        return figures | {"critic/loss": critic_loss.item()}

    def _value(self, state: Tensor, reference: Tensor, soon: Tensor, robots: Robots) -> Tensor:
        value: Tensor = 0.5 + 0.2 * self._critic(critic_inputs(state, reference, soon, robots))
        return value[..., 0]

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint keeps of it."""
        return {name: optimiser.state_dict() for name, optimiser in self._optimisers.items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Carry on from what `state_dict` gave."""
        for name, optimiser in self._optimisers.items():
            optimiser.load_state_dict(state[name])
