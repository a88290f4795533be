"""Tasks that are written out here, at the ends of the arms' range, judged by the referee."""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

from mpact_core.errors import UnreachableError
from mpact_core.rotations import quat_from_matrix
from mpact_eval.tasks.evaluation import evaluate_task
from mpact_eval.tasks.simulators import scored_robot
from mpact_eval.tasks.taught import taught_trials
from mpact_perception.recognition import things_in
from mpact_planner.manipulation.grasps import palm_down
from mpact_planner.manipulation.hand_motion import HandMotion
from mpact_planner.taught.task_file import Anchor, Ending, HandPose, KeyPose, Role, TaughtTask
from mpact_sim_bridge.scene_file import checked_scene

EXAMPLES, NAME = Path(__file__).parents[3] / "examples", "do the written task"


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    parameters = {"own_tasks": str(tmp_path_factory.mktemp("tasks")), "scene": "flat"}
    with scored_robot("in-process", parameters) as scored:
        yield scored


def role_for(scored, colour, ending=None):
    """That of the one thing in view that has this colour."""
    things = things_in(scored.robot.look(name_all=False))
    (thing,) = (thing for thing in things if thing.likeness.colour == colour)
    return Role(thing.likeness, tuple(thing.top_m[:2].tolist()), {}, bool(ending), ending)


def open_hand(anchor, tips_m, rotation, *, is_stroke=True):
    return HandPose(
        anchor, tips_m, tuple(quat_from_matrix(rotation).tolist()), 0.09, is_stroke, False
    )


def perform(scored, trial, roles, hands, slack_rad):
    key_poses = [KeyPose(at) for at in hands]
    task = TaughtTask(1, roles, key_poses, [1.0] * 5, 3, slack_rad)
    scored.stack.executive.taught.own.save(NAME, task)
    return evaluate_task(scored, [trial])


def test_a_push_beyond_the_wrists_range_is_done_with_slack_and_declined_without(scored):
    (trial,) = taught_trials(NAME, EXAMPLES / "push.yaml", [0])
    scene = {
        "tables": [{"height_m": 0.83}],
        "objects": [
            {
                "name": "red tin",
                "shape": "tin of tuna",
                "mass_kg": 0.08,
                "position_m": [0.34, -0.15],
            }
        ],
        "marks": [{"name": "mark", "colour": "blue", "position_m": [0.385, 0.0]}],
        "success": [{"object": "red tin", "near": "mark", "within_m": 0.025}],
    }
    trial = replace(trial, scene=checked_scene(scene, Path()))
    scored.robot.reset(trial.seed, trial.scene)
    on_the_mark = Ending(Anchor(1), (0.0, 0.0, 0.045), 0.025, 0.01)
    roles = [role_for(scored, "red", on_the_mark), role_for(scored, "blue")]
    at_tin, at_mark = Anchor(0, "toward", 1), Anchor(1, "toward", 0)
    ahead, back = palm_down("right"), np.diag([-1, -1, 1]) @ palm_down("right")
    poses = [
        open_hand(at_tin, (-0.11, 0, 0.015), ahead, is_stroke=False),
        open_hand(at_tin, (-0.11, 0, -0.028), ahead),
        open_hand(at_mark, (0.068, -0.006, 0.017), back),
        open_hand(at_mark, (0.075, 0, 0.065), back),
    ]
    hands = [{"right": pose} for pose in poses]
    assert perform(scored, trial, roles, hands, {})["abstentions"] == 1
    report = perform(scored, trial, roles, hands, {"right": 0.15})
    assert report["success_rate"] == 1, report["failures"]


def test_two_hands_give_up_in_words_if_the_first_cannot_go_on(scored, monkeypatch):
    async def refuse(*_):
        raise UnreachableError("the elbow is stuck")

    monkeypatch.setattr(HandMotion, "depart", refuse)
    (trial,) = taught_trials(NAME, EXAMPLES / "carry.yaml", [0])
    scored.robot.reset(trial.seed, trial.scene)
    roles = [role_for(scored, "red", Ending(Anchor(0), (0.1, 0.0, 0.0), 0.02, 0.01))]
    hands = [
        {
            side: open_hand(Anchor(0), (0.02, y_m, z_m), palm_down(side), is_stroke=is_stroke)
            for side, y_m in (("left", 0.13), ("right", -0.13))
        }
        for z_m, is_stroke in ((0.05, False), (0.02, True))
    ]
    (failure,) = perform(scored, trial, roles, hands, {})["failures"]
    assert failure["ending"].startswith(("gave up after 3 tries: the elbow", "the elbow is stuck"))


def test_a_hand_keeps_its_load_when_the_other_closes_on_nothing(scored):
    (trial,) = taught_trials(NAME, EXAMPLES / "stack.yaml", [0])
    block = {"name": "red block", "position_m": [0.33, -0.15]}
    held = {"object": "red block", "held": True}
    scene = {"tables": [{}], "objects": [block], "success": [held]}
    trial = replace(trial, scene=checked_scene(scene, Path()))
    scored.robot.reset(trial.seed, trial.scene)

    def hand(side, tips_m, *, grips=False, is_stroke=True):
        pose = open_hand(Anchor(0), tips_m, palm_down(side), is_stroke=is_stroke)
        return msgspec.structs.replace(pose, aperture_m=-0.02, grips=True) if grips else pose

    lifted = hand("right", (0, 0, 0.07), grips=True)
    hands = [
        {"right": hand("right", (0, 0, 0.07), is_stroke=False)},
        {"right": hand("right", (0, 0, -0.025))},
        {"right": hand("right", (0, 0, -0.025), grips=True)},
        {"right": lifted},
        {"right": lifted, "left": hand("left", (0, 0.33, 0.07), is_stroke=False)},
        {"right": lifted, "left": hand("left", (0, 0.33, 0.07), grips=True)},
    ]
    (failure,) = perform(scored, trial, [role_for(scored, "red")], hands, {})["failures"]
    assert "the left hand closed on nothing, and the other still holds on" in failure["ending"]
    assert not scored.outcome().unmet
