"""A sample of the trials that `mpact eval faults` runs in full, and a short run of the fuzzer."""

from dataclasses import replace

import pytest

from mpact_eval.trials import fuzzer
from mpact_eval.trials.hand_trials import hand_trials
from mpact_eval.trials.motion_trials import motion_trials
from mpact_policy.settings import SHIPPED_TRACKER
from mpact_safety import commands, guards

MOTION_TRIALS = [replace(trial, cases=trial.cases[::30]) for trial in motion_trials()]
HAND_TRIALS = [trial for trial in hand_trials() if trial.name in ("hot_over_table", "one_kilogram")]


@pytest.mark.parametrize("trial", MOTION_TRIALS + HAND_TRIALS, ids=lambda trial: trial.title)
def test_the_trial_is_handled(trial):
    trial.run(SHIPPED_TRACKER)  # raises Mishandled otherwise


def test_two_minutes_of_legal_commands_bring_no_fall_and_no_false_fault():
    report = fuzzer.fuzz(SHIPPED_TRACKER, minutes=2, first_seed=0)
    assert report["failures"] == [] and report["simulated_hours"] >= 2 / 60
    assert {"skill", "flurry", "steer", "drive", "move_hand", "fault"} <= report["commands"].keys()


@pytest.mark.parametrize(
    ("module", "name", "value", "falls"),
    [
        (commands, "_MAX_JUMP_RAD", {"whole-body": -0.3}, 0),
        (guards, "_RANGE_SLACK_RAD", -0.25, 1),
    ],
)
def test_the_fuzzer_notices_a_guard_that_is_too_keen(module, name, value, falls, monkeypatch):
    monkeypatch.setattr(module, name, value)
    first, again = (fuzzer.fuzz(SHIPPED_TRACKER, minutes=0.2, first_seed=0) for _ in range(2))
    assert (first["success"], first["false_faults"], first["falls"]) == (False, 1, falls)
    assert first == again
