"""The worth of imagined rollouts, against sums worked by hand."""

import pytest
import torch

from mpact_training.tracking.returns import critic_goals, worth_of_rollouts

STEPS = 6
ALIVE = torch.ones(STEPS, 1)


def test_a_rollout_is_worth_its_discounted_rewards_and_then_the_critics_value():
    rewards, left = torch.full((STEPS, 1), 0.5), torch.tensor([100])
    worth = worth_of_rollouts(rewards, ALIVE, torch.tensor([0.9]), left)
    assert float(worth) == pytest.approx(0.5 * (1 - 0.97**STEPS) + 0.9 * 0.97**STEPS)


def test_nothing_is_earned_after_a_fall():
    rewards, left, survival = torch.full((STEPS, 1), 0.5), torch.tensor([100]), ALIVE.clone()
    survival[1] = 0
    worth = worth_of_rollouts(rewards, survival, torch.tensor([0.9]), left)
    assert float(worth) == pytest.approx(0.5 * 0.03 * (1 + 0.97))


@pytest.mark.parametrize("steps_left", range(1, STEPS + 1))
def test_no_guess_of_the_critic_counts_from_a_clips_end_on(steps_left):
    rewards, values = torch.full((STEPS, 1), 0.7), torch.full((STEPS + 1, 1), 0.7)
    rewards[steps_left:], values[steps_left:] = -1.0, -5.0
    left = torch.tensor([steps_left])
    assert float(worth_of_rollouts(rewards, ALIVE, values[-1], left)) == pytest.approx(0.7)
    assert critic_goals(rewards, ALIVE, values, left).numpy() == pytest.approx(0.7)


def test_a_critic_that_learns_its_goals_comes_to_the_true_values():
    rewards = torch.tensor([[0.2], [0.4], [0.8], [0.0], [0.0], [0.0]])
    values = torch.randn(STEPS + 1, 1, generator=torch.Generator().manual_seed(0))
    for _ in range(STEPS):
        values = critic_goals(rewards, ALIVE, values, torch.tensor([3]))
    second = 0.03 * 0.4 + 0.97 * 0.8
    assert values[:4, 0].tolist() == pytest.approx([0.03 * 0.2 + 0.97 * second, second, 0.8, 0.8])
