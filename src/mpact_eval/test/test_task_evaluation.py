import asyncio
from dataclasses import replace

import numpy as np
import pytest

from mpact_core.errors import InputError, UnreachableError
from mpact_eval.tasks import RigBody, evaluate_task
from mpact_planner.predictor import Candidate, Predictor
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import Abstained, perform_task
from mpact_sim_bridge.rig import Rig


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
    tracker_model, clip, task, ablation, episodes, lowest, highest
):
    seeds, settings = range(500, 500 + episodes), PlannerSettings(max_primitives=16)
    report = evaluate_task(task, seeds, settings, tracker_model, clip, ablation)
    assert lowest <= report["success_rate"] <= highest and report["falls"] == 0


@pytest.fixture
def body(tracker_model, clip):
    (rig := Rig("tabletop", tracker_model)).reset(7)
    return RigBody(rig, clip)


def perform(instruction, body, kind=Predictor):
    asyncio.run(perform_task(instruction, kind.named_in(PlannerSettings()), body, 30))


def test_tasks_follow_one_another_and_an_unknown_one_moves_nothing(body):
    referee, start_ns = body.rig.referee, body.rig.state.stamp_ns
    with pytest.raises(InputError, match="no planner knows 'make me a sandwich'"):
        perform("make me a sandwich", body)
    assert body.rig.state.stamp_ns == start_ns

    perform("tap the blue cube", body)
    assert referee.touched == {"blue"}
    perform("lift the red block", body)
    with pytest.raises(Abstained, match="the hand holds something"):
        perform("touch the green block", body)
    assert referee.held == {"red"}
    perform("put the red block in the tray", body)
    assert referee.placed == {"red"}
    with pytest.raises(Abstained, match="its place is taken"):
        perform("put the green block in the tray", body)


def test_candidates_out_of_reach_are_dropped(body):
    class Greedy(Predictor):
        kept = None

        def decide(self, observation):
            decision = super().decide(observation)
            far = Candidate(decision.candidates[0].primitive, np.eye(7)[0])
            return replace(decision, candidates=[far, *decision.candidates][: self.kept])

    perform("touch the red block", body, Greedy)
    assert body.rig.referee.touched == {"red"} and body.dropped >= len(body.chosen) > 0
    Greedy.kept = 1
    with pytest.raises(UnreachableError, match="out of reach"):
        perform("touch the blue block", body, Greedy)
