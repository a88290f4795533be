"""The paper's way to learn the same task: rsl_rl's PPO."""

from collections.abc import Mapping
from typing import Any

import torch
from rsl_rl.algorithms import PPO
from rsl_rl.models import MLPModel
from rsl_rl.modules import GaussianDistribution
from rsl_rl.storage import RolloutStorage
from tensordict import TensorDict
from torch import Tensor, nn

from mpact_training.runs.layers import has_fast_bfloat16, start_at_zero
from mpact_training.runs.optimiser import GradientWatch
from mpact_training.runs.ranks import Ranks
from mpact_training.tracking.environment import Environment
from mpact_training.tracking.policy import JOINT_COUNT
from mpact_training.tracking.settings import TrackerTrainingSettings
from mpact_training.tracking.task import DISCOUNT, critic_inputs

_GROUPS = {"actor": ["actor"], "critic": ["critic"]}
_CRITIC_WIDTHS = (512, 256, 128)
_ENTROPY_WEIGHT = 0.002
_TYPICAL_REWARD, _REWARD_SCALE = 0.55, 0.2


class PpoLearner:
    """Trains the environment's actor with rsl_rl's PPO."""

    def __init__(
        self, environment: Environment, settings: TrackerTrainingSettings, ranks: Ranks
    ) -> None:
        self._environment, self._settings = environment, settings
        seen, _ = self._observe()
        exploration = {"class_name": GaussianDistribution, "init_std": settings.ppo_noise}
        actor = MLPModel(seen, _GROUPS, "actor", JOINT_COUNT, distribution_cfg=exploration)
        actor.mlp = environment.policy.actor  # so that what PPO trains is what is exported
        critic = MLPModel(seen, _GROUPS, "critic", 1, _CRITIC_WIDTHS)
        start_at_zero(critic.mlp[-1])  # or its first guesses drown the rewards
        device = str(ranks.device)
        shared = {"global_rank": ranks.rank, "world_size": ranks.count}
        self._ppo = PPO(
            actor,
            critic,
            RolloutStorage(
                "rl", environment.count, settings.ppo_steps, seen, [JOINT_COUNT], device
            ),
            gamma=DISCOUNT,
            entropy_coef=_ENTROPY_WEIGHT,
            learning_rate=settings.learning_rate,
            use_mixed_precision=has_fast_bfloat16(ranks.device),
            device=device,
            multi_gpu_cfg=shared if ranks.count > 1 else None,
        )
        if ranks.count > 1:
            self._ppo.broadcast_parameters()
        self._networks = nn.ModuleDict({"actor": self._ppo.actor, "critic": self._ppo.critic})
        self._watch = GradientWatch("PPO update")
        self._ppo.optimizer.register_step_pre_hook(self._check_gradients)
        self._actor_waits = False

    def actor_weights(self) -> Mapping[str, Tensor]:
        """In float32."""
        return self._environment.policy.actor.state_dict()

    def coach(self) -> None:
        """PPO has no model, and its critic suits no other method."""

    def skipped_steps(self) -> int:
        """How many gradients were not finite."""
        return self._watch.skipped

    def iterate(self, iteration: int, progress: float) -> dict[str, float]:
        """Simulate some steps of every robot, and learn from them."""
        with torch.no_grad():
            seen, pose_rad = self._observe()
            for _ in range(self._settings.ppo_steps):
                figures, reward, outcome = self._act(pose_rad, self._ppo.act(seen))
                seen, pose_rad = self._observe()
                self._ppo.process_env_step(seen, reward, *outcome)
            self._ppo.compute_returns(seen)
        # An actor that stands still has no divergence, which would drive the adaptive rate up.
        self._actor_waits = iteration < self._settings.warm_up
        self._ppo.schedule = "fixed" if self._actor_waits else "adaptive"
        losses, statistics = self._ppo.update()
        return {**figures, **{f"ppo/{name}": loss for name, loss in losses.items()}, **statistics}

    def _observe(self) -> tuple[TensorDict, Tensor]:
        """What the two networks read, and the pose that an action is added to."""
        environment, window = self._environment, self._environment.window()
        features, pose_rad = environment.policy.features(environment.history, environment.skill())
        seen = {
            "actor": environment.policy.standardised(features),
            "critic": critic_inputs(
                environment.state, window[:, 0], window[:, -1], environment.robots
            ),
        }
        return TensorDict(seen, batch_size=[environment.count]), pose_rad

    def _act(
        self, pose_rad: Tensor, action: Tensor
    ) -> tuple[dict[str, float], Tensor, tuple[Tensor, dict[str, Tensor]]]:
        environment = self._environment

        def moment() -> tuple[Tensor, Tensor, Tensor]:
            reference = environment.frames.states[environment.frame]
            return environment.state, reference, environment.target_rad

        before = moment()
        status = environment.advance(environment.policy.target_rad(pose_rad, action))
        states, references, targets_rad = map(torch.stack, zip(before, moment(), strict=True))
        rewards, _ = environment.task.rewards(states, references, targets_rad, environment.robots)
        reward = torch.where(status.failed, 0.0, rewards[0])
        ended, _ = environment.carry_on(status.failed)
        figures = {**environment.figures(status), "actor/reward": reward.mean().item()}
        # Rewards are centred, so that values start near the critic's zero. The shift leaves the
        # best policy as it is, as a failure is charged for all the steps that it cuts off.
        centred = reward - _TYPICAL_REWARD * torch.where(status.failed, 1 / (1 - DISCOUNT), 1.0)
        return figures, _REWARD_SCALE * centred, (ended, {"time_outs": ended & ~status.failed})

    def _check_gradients(self, *_: object) -> None:
        """An optimiser passes over the parameters that have no gradient."""
        parameters = self._networks.named_parameters()
        gradients = {name: part.grad for name, part in parameters if part.grad is not None}
        if not self._watch.passes(gradients, nn.utils.get_total_norm(gradients.values())):
            self._networks.zero_grad()
        if self._actor_waits:
            self._ppo.actor.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint keeps of it."""
        return {**self._ppo.save(), "skipped": self._watch.skipped}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Carry on from what `state_dict` gave."""
        self._ppo.load(dict(state), None, strict=True)
        self._watch.skipped = state["skipped"]
