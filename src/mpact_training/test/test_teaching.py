"""From streamed demonstrations to a task that runs elsewhere, judged by the simulator's referee."""

import json
import re
import shlex
import shutil
import signal
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from mpact_bringup.cli import main
from mpact_core.errors import InputError
from mpact_data.episodes import Episode
from mpact_eval.tasks.evaluation import evaluate_task
from mpact_eval.tasks.simulators import scored_robot
from mpact_eval.tasks.taught import taught_trials
from mpact_perception.recognition import things_in
from mpact_planner.taught.task_file import OwnTasks
from mpact_sim_bridge.scene_file import checked_scene, read_scene_file
from mpact_sim_bridge.scene_variation import varied
from mpact_training.teaching.alignment import warp
from mpact_training.teaching.key_poses import corners

ROOT = Path(__file__).parents[3]
SCENE, NAME = ROOT / "examples/stack.yaml", "stack the blocks"


@pytest.fixture(scope="module", autouse=True)
def _own_signal_handlers():
    """The command sets its own, which other tests must not inherit."""
    handlers = {number: signal.getsignal(number) for number in signal.Signals}
    yield
    for number, handler in handlers.items():
        if signal.getsignal(number) != handler:
            signal.signal(number, handler)


def from_the_tutorial(verb, folder, *more):
    """Run the tutorial's command that begins so, with its demonstrations in a folder."""
    (line,) = re.findall(rf"^mpact ({verb} .*)", (ROOT / "docs/tutorial.md").read_text(), re.M)
    paths = {"demos": folder, "examples/stack.yaml": SCENE}
    return main([str(paths.get(word, word)) for word in [*shlex.split(line), *more]])


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demos")
    assert from_the_tutorial("data record", folder, "--episodes", 4) == 0
    return folder


@pytest.fixture(scope="module")
def tasks(demos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    assert from_the_tutorial("teach", demos, "--own-tasks", folder) == 0
    return folder


@pytest.fixture(scope="module")
def scored(tasks):
    with scored_robot("in-process", {"own_tasks": str(tasks), "scene": "flat"}) as scored:
        yield scored


@pytest.fixture
def command(capsys, tmp_path):
    """Runs mpact on a folder of tasks of its own. Gives the report, or else the error."""

    def run(*words):
        status = main([*map(str, words), "--own-tasks", str(tmp_path / "tasks"), "--json"])
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


def test_the_tutorial_ends_with_a_measured_success(demos, tasks, capsys):
    capsys.readouterr()
    briefly = "--episodes", 1, "--seed", 2, "--own-tasks", tasks, "--json"
    assert from_the_tutorial("eval tasks", demos, *briefly) == 0
    assert json.loads(capsys.readouterr().out)["success_rate"] == 1


def test_the_study_scores_each_way(demos, capsys):
    briefly = "--sizes", 3, "--episodes", 1, "--steps", 10, "--json"
    assert main(list(map(str, ["eval", "teaching", demos, "--scene", SCENE, *briefly]))) == 0
    rates = {row["way"]: row["success_rate"] for row in json.loads(capsys.readouterr().out)["rows"]}
    # Ten steps of training leave a vocabulary that cannot turn a wrist.
    assert rates == {"human vocabulary": 1, "own vocabulary": 0, "plain regression": 1}


def test_the_task_carries_to_the_other_hand_and_a_lower_table(scored):
    trials = taught_trials(NAME, SCENE, [0], (0.73, 0.73), is_mirrored=True)
    report = evaluate_task(scored, trials)
    assert report["success_rate"] == 1, report["failures"]
    assert report["primitives_per_episode"] > 8
    assert scored.robot.hand("left").position_m[2] > scored.robot.hand("right").position_m[2] + 0.1


def test_it_is_declined_without_its_object(scored):
    assert evaluate_task(scored, taught_trials(NAME, SCENE, [0]), "absent")["success_rate"] == 1
    assert "I see no red thing of 5 x 5 x 5 cm" in scored.robot.do(NAME).reason


def test_it_is_not_done_if_the_stack_does_not_stay(scored):
    (trial,) = taught_trials(NAME, SCENE, [0])
    robot, stack = scored.robot, scored.stack
    robot.reset(0, trial.scene)
    result = robot.do(f"please {NAME}", wait=False)
    robot.wait_until(lambda: result.is_over or not stack.referee.outcome().unmet)
    stack.world.shift_object("red block", np.array([0.25, -0.1, 0.0]))
    robot.wait(result)
    assert not result.success and "from where the demonstrations left it" in result.reason


def test_tasks_are_listed_replaced_and_removed_beside_the_shipped_ones(command, demos, tmp_path):
    mixed = shutil.copytree(demos, tmp_path / "mixed")
    (mixed / "cut.npz").write_bytes(b"PK")
    with pytest.raises(InputError, match="not a zip file"):
        Episode.load(mixed / "cut.npz")
    shutil.copy(ROOT / "src/mpact/test/released_0_1_0/episodes/touch_000000.npz", mixed)
    taught = command("teach", "Stack_them", mixed)
    assert (taught["episodes"], taught["skipped"], taught["hands"]) == (4, 2, 1)
    assert sorted(taught["needs"]) == [f"{c} thing of 5 x 5 x 5 cm" for c in ("blue", "red")]
    assert taught["moves"] == ["red thing of 5 x 5 x 5 cm"]
    steps = command("plan", "stack them, then pick up the red block")["steps"]
    assert [step["do"] for step in steps] == ["task", "pick"]

    assert "--replace" in command("teach", "stack them", mixed)
    assert "already means" in command("teach", "pick up the red block", mixed)
    assert "name is words" in command("teach", "../up", mixed)
    first = mixed / "stack_000000.npz"
    replace(Episode.load(first), declined=True).save(first)
    assert command("teach", "stack them", mixed, "--replace")["episodes"] == 3
    (mixed / "stack_000001.npz").unlink()
    assert "needs 3" in command("teach", "stack them", mixed, "--replace")
    assert [(t["name"], t["episodes"]) for t in command("teach")["tasks"]] == [("stack them", 3)]
    command("teach", "stack them", "--remove")
    assert not command("teach")["tasks"] and not command("plan", "stack them")["understood"]


def test_a_wrong_folder_or_a_missing_scene_is_named_as_such(command, demos, tmp_path):
    assert "does not exist" in command("teach", "stack them", tmp_path / "nowhere")
    assert "is a file" in command("teach", "stack them", demos / "stack_000000.npz")
    assert "holds no .npz episodes" in command("teach", "stack them", tmp_path)
    assert "give --scene" in command("eval", "tasks", "--task", NAME)


def test_the_slack_is_about_what_the_demonstrator_aims_to(tasks):
    """The script's heading is off by a standard deviation of 0.08 rad."""
    assert 0.04 < OwnTasks(tasks).load(NAME).turn_slack_rad["right"] < 0.3


def test_a_task_that_was_stored_without_slack_has_none(tasks, tmp_path):
    stored = json.loads((tasks / "stack_the_blocks.json").read_text())
    del stored["turn_slack_rad"]
    (tmp_path / "it.json").write_text(json.dumps(stored))
    assert OwnTasks(tmp_path).load("it").turn_slack_rad == {}


def test_a_damaged_task_file_is_read_or_refused_by_name(tasks, tmp_path):
    text, rng = (tasks / "stack_the_blocks.json").read_bytes(), np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        damaged = bytearray(text)
        for at in rng.integers(len(text), size=2):
            damaged[at] = rng.choice(list(b'0189-e"[n \xff'))
        (tmp_path / "it.json").write_bytes(damaged)
        try:
            OwnTasks(tmp_path).load("it")
        except InputError as error:
            refused += "it.json" in str(error)
    assert refused > 100


def test_warping_undoes_any_change_of_pace():
    rng = np.random.default_rng(0)
    for _ in range(10):
        model = rng.normal(size=(40, 3))
        rows = np.repeat(np.arange(40), rng.integers(1, 5, 40))
        assert rows[warp(model, model[rows])].tolist() == list(range(40))


def test_the_corners_of_a_path_include_where_it_turns_back():
    ends_m = np.array([[0, 0], [0.2, 0], [0.1, 0], [0.1, 0.1]])
    path_m = np.column_stack([np.interp(np.arange(31), [0, 10, 20, 30], x) for x in ends_m.T])
    assert corners(path_m, 0, 30, 0.005) == [10, 20]


def test_layouts_keep_their_ranges_and_training_never_draws_an_evaluations():
    scene, places = read_scene_file(SCENE), set()
    for seed, for_training in product(range(20), (False, True)):
        layout = varied(scene, seed, for_training=for_training)
        red_m, blue_m, _ = (np.array(thing.position_m) for thing in layout.objects)
        assert (np.abs(red_m - (0.33, -0.13)) <= (0.04, 0.11)).all()
        assert np.linalg.norm(red_m - blue_m) > 0.08 and 0.78 <= layout.tables[0].height_m <= 0.82
        assert varied(layout, seed + 1) == layout
        places.add(tuple(red_m))
    assert len(places) == 40


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ({"object": "cup", "rests_on": "red cup"}, "red cup"),
        ({"object": "red cup"}, "says nothing"),
        ({"object": "red cup", "near": "red cup"}, "itself"),
        ({"object": "red cup", "near": "dot"}, "dot"),
    ],
)
def test_a_condition_that_makes_no_sense_is_refused(condition, words):
    objects = [{"name": "red cup", "position_m": [0.3, 0]}]
    with pytest.raises(InputError, match=words):
        checked_scene({"objects": objects, "success": [condition]}, Path())


def test_a_mark_is_judged_by_distance_and_seen_where_it_is(scored):
    def unmet(x_m):
        block = {"name": "red block", "position_m": [x_m, 0]}
        mark = {"name": "dot", "position_m": [0.4, 0], "colour": "blue"}
        near = {"object": "red block", "near": "dot", "within_m": 0.03}
        scene = {"tables": [{}], "objects": [block], "marks": [mark], "success": [near]}
        scored.robot.reset(0, scene)
        return scored.outcome().unmet

    assert not unmet(0.42)
    assert unmet(0.55) == ("the red block is not within 0.03 m of the dot",)
    (mark,) = (thing for thing in things_in(scored.robot.look(name_all=False)) if thing.is_mark)
    assert mark.top_m == pytest.approx([0.4, 0, 0.8], abs=0.02)
    assert mark.likeness.colour == "blue" and mark.likeness.width_m == pytest.approx(0.1, abs=0.01)
