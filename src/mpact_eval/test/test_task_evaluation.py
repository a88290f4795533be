from dataclasses import replace

import numpy as np
import pytest

import mpact
from mpact_eval.tasks import evaluate_task
from mpact_planner.predictor import Candidate, Predictor


@pytest.mark.parametrize(
    ("task", "ablation", "episodes", "lowest", "highest"),
    [
        ("touch", None, 4, 0.75, 1),
        ("touch", "other-colour", 4, 0.75, 1),
        ("touch", "blank-image", 3, 0, 0.4),
        ("touch", "shuffled-codes", 3, 0, 0.4),
        ("place", None, 3, 0.6, 1),
        ("pick", "missed-grasp", 3, 0.6, 1),
        ("place", "absent", 9, 0.85, 1),
    ],
)
def test_success_rests_on_the_image_the_words_and_the_codes(
    task, ablation, episodes, lowest, highest
):
    seeds = range(500, 500 + episodes)
    report = evaluate_task(task, seeds, {"max_primitives": 16}, ablation)
    assert lowest <= report["success_rate"] <= highest and report["falls"] == 0


@pytest.fixture
def robot():
    with mpact.simulate(scene="tabletop", seed=7) as robot:
        yield robot


def test_tasks_follow_one_another_and_an_unknown_one_moves_nothing(robot):
    referee, start_s = robot.backend.stack.referee, robot.state().time_s
    assert "not understood" in robot.do("make me a sandwich").reason
    assert robot.state().time_s == start_s

    assert robot.do("tap the blue cube").success and referee.touched == {"blue"}
    assert robot.do("lift the red block").success
    assert "holds the red block" in robot.do("touch the green block with your right hand").reason
    assert referee.held == {"red"}
    assert robot.do("put the red block in the tray").success and referee.placed == {"red"}


def test_candidates_out_of_reach_are_dropped(robot):
    class Greedy(Predictor):
        kept = None

        def decide(self, observation):
            decision = super().decide(observation)
            far = Candidate(decision.candidates[0].primitive, np.eye(7)[0])
            return replace(decision, candidates=[far, *decision.candidates][: self.kept])

    stack = robot.backend.stack
    stack.executive.predictor = Greedy.named_in(stack.executive.settings)
    assert robot.do([{"do": "task", "name": "touch the red block"}]).success
    assert stack.referee.touched == {"red"}
    Greedy.kept = 1
    assert "out of reach" in robot.do([{"do": "task", "name": "touch the blue block"}]).reason
