"""The driver's logic against what Unitree documents of its firmware, on simulated time."""

import pytest

from mpact_eval.trials.firmware_trials import firmware_trials
from mpact_policy.settings import SHIPPED_TRACKER


@pytest.mark.parametrize("trial", list(firmware_trials()), ids=lambda trial: trial.title)
def test_the_trial_is_passed(trial):
    assert trial.run(SHIPPED_TRACKER) is None  # it raises Mishandled otherwise
