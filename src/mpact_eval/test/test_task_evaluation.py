from dataclasses import replace

import numpy as np
import pytest

import mpact
from mpact_eval.tasks.episodes import block_episode
from mpact_eval.tasks.evaluation import evaluate_task
from mpact_eval.tasks.simulators import scored_robot
from mpact_planner.predictor import Candidate, Predictor


@pytest.fixture(scope="module")
def scored():
    with scored_robot("in-process", {"scene": "flat"}) as scored:
        yield scored


@pytest.mark.parametrize(
    ("task", "ablation", "episodes", "lowest"),
    [
        ("touch", None, 3, 1),
        ("place", "moved", 2, 0.5),
        ("pick", "missed-grasp", 2, 0.5),
        ("place", "absent", 3, 1),
    ],
)
def test_tasks_succeed_and_recover(scored, task, ablation, episodes, lowest):
    seeds = range(500, 500 + episodes)
    report = evaluate_task(scored, [block_episode(task, seed) for seed in seeds], ablation)
    assert report["success_rate"] >= lowest, report["failures"]
    assert report["falls"] == report["false_done"] == report["wrong_object"] == 0


@pytest.mark.parametrize("ablation", ["blank-image", "shuffled-codes"])
def test_success_rests_on_the_image_and_the_codes(ablation):
    with scored_robot("in-process", {"scene": "flat"}) as scored:
        episodes = [block_episode("touch", seed) for seed in range(500, 503)]
        assert evaluate_task(scored, episodes, ablation)["success_rate"] < 0.4


def test_a_claim_of_success_with_another_object_counts_as_false_and_wrong(scored):
    misled = replace(block_episode("pick", 501), sentence="pick up the blue block")
    assert misled.target == "red"
    report = evaluate_task(scored, [misled])
    assert (report["success_rate"], report["false_done"], report["wrong_object"]) == (0, 1, 1)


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
