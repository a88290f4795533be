"""What imagined rollouts are worth, as the mean reward to come.

Rewards and chances of survival are (steps, rollouts). `steps_left` counts to the end of each
rollout's clip, where the last reward is taken to go on for ever. The critic must not be asked
there: with only its own guesses to learn from, it drifts until a fall seems worth having.
"""

import torch
from torch import Tensor

from mpact_training.tracking.task import DISCOUNT

_TRACE = 0.95


def worth_of_rollouts(
    rewards: Tensor, survival: Tensor, last_value: Tensor, steps_left: Tensor
) -> Tensor:
    """What the actor ascends: the rewards, and then the critic's value of the last state."""
    at_end = _last_reward(rewards, steps_left).detach()
    worth = torch.where(len(rewards) < steps_left, last_value, at_end)
    for step in reversed(range(len(rewards))):
        worth = torch.where(step < steps_left, _back(rewards[step], survival[step], worth), at_end)
    return worth


def critic_goals(rewards: Tensor, survival: Tensor, values: Tensor, steps_left: Tensor) -> Tensor:
    """TD(lambda) goals for the values of all states, (steps + 1, rollouts)."""
    at_end = _last_reward(rewards, steps_left)
    in_clip = torch.arange(len(values), device=values.device)[:, None] < steps_left
    values = torch.where(in_clip, values, at_end)
    goals = values.clone()
    for step in reversed(range(len(rewards))):
        later = values[step + 1].lerp(goals[step + 1], _TRACE)
        goals[step] = torch.where(
            in_clip[step], _back(rewards[step], survival[step], later), at_end
        )
    return goals


def _back(reward: Tensor, survival: Tensor, later: Tensor) -> Tensor:
    return (1 - DISCOUNT) * reward + DISCOUNT * survival * later


def _last_reward(rewards: Tensor, steps_left: Tensor) -> Tensor:
    return rewards.gather(0, (steps_left - 1).clamp(0, len(rewards) - 1)[None])[0]
