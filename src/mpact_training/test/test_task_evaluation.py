import asyncio

import pytest

from mpact_core.errors import InputError
from mpact_planner.predictor import Predictor
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import perform_task
from mpact_training.rig import Rig
from mpact_training.task_evaluation import RigBody, evaluate_touch


@pytest.mark.parametrize(
    ("ablation", "lowest", "highest"),
    [
        (None, 0.85, 1),
        ("other-colour", 0.85, 1),
        ("blank-image", 0, 0.4),
        ("shuffled-codes", 0, 0.4),
    ],
)
def test_success_rests_on_the_image_the_words_and_the_codes(
    tracker_model, clip, ablation, lowest, highest
):
    report = evaluate_touch(range(500, 509), PlannerSettings(), tracker_model, clip, ablation)
    assert lowest <= report["success_rate"] <= highest and report["falls"] == 0


def test_tasks_follow_one_another_and_an_unknown_one_moves_nothing(tracker_model, clip):
    rig, predictor = Rig("tabletop", tracker_model), Predictor(PlannerSettings())
    rig.reset(7)
    start_ns = rig.state.stamp_ns
    with pytest.raises(InputError, match="no planner knows 'make me a sandwich'"):
        asyncio.run(perform_task("make me a sandwich", predictor, RigBody(rig, clip), 12))
    assert rig.state.stamp_ns == start_ns
    for colour in ("blue", "red", "green"):
        earlier = set(rig.referee.touched)
        asyncio.run(perform_task(f"tap the {colour} cube", predictor, RigBody(rig, clip), 12))
        assert rig.referee.touched - earlier == {colour}
