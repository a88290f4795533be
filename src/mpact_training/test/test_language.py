from dataclasses import replace

import numpy as np
import pytest

from mpact_core.errors import BundleError, InputError
from mpact_eval.language import evaluate_language
from mpact_eval.prompts import UNSEEN_PROMPTS, read_prompts
from mpact_planner.language import PLAN_TICKS, LanguagePlanner
from mpact_planner.settings import SHIPPED_MODELS
from mpact_training.language.rollouts import frame_plans, skill_plans
from mpact_training.language.train import train_language
from mpact_training.language.wordings import training_sentences
from mpact_training.library.loops import encode
from mpact_training.library.trial import SkillBench

SKILLS = ("bow", "walk_left")


def test_the_shipped_planner_moves_as_asked_and_declines_the_rest(stage, clip):
    planner = LanguagePlanner(SHIPPED_MODELS / "language", stage.model)
    prompts = [
        ("take a bow", "bow"),
        ("step to the left", "walk_left"),
        ("run", "jog_forward"),
        ("throw some punches", "boxing"),
    ]
    prompts += [("touch the blue block", ""), ("what is the capital of peru", "")]
    report = evaluate_language(stage, planner, clip, prompts, runs=1, seed=0)
    assert (report["success_rate"], report["declined_rate"], report["falls"]) == (1, 1, 0), report


def test_the_unseen_wordings_are_unseen(stage):
    skills = list(stage.library.loops)
    unseen = read_prompts(UNSEEN_PROMPTS, skills)
    trained = training_sentences(skills, 300, np.random.default_rng(0))
    assert {skill for _, skill in unseen} == {*skills, ""}
    assert not {text for text, skill in unseen if skill} & trained.keys()


def test_planned_frames_encode_to_the_planned_skills(stage):
    loop = stage.library.loops["turn_left"]
    skills, again = skill_plans(loop)[7], encode(stage.model, frame_plans(stage.model, loop)[7])
    assert (
        np.linalg.norm(again - skills, axis=1).mean() < 0.25 * np.linalg.norm(skills, axis=1).mean()
    )


def test_training_gives_a_planner_that_knows_its_library(stage, clip, tmp_path, monkeypatch):
    monkeypatch.setattr("mpact_training.language.train._BASIS_EXAMPLES", 300)
    names = ["stand", *list(stage.library.loops)[-8:]]
    small = SkillBench(
        stage.model,
        replace(stage.library, loops={name: stage.library.loops[name] for name in names}),
    )
    train_language(
        small,
        clip,
        tmp_path / "language",
        predicts="skills",
        sentences=6,
        runs=1,
        steps=200,
        seed=0,
    )
    planner = LanguagePlanner(tmp_path / "language", stage.model)
    sentence = next(
        text
        for text, skill in training_sentences(names, 6, np.random.default_rng(0)).items()
        if skill == "boxing"
    )
    intent = planner.understand(sentence, clip.text_features(sentence))
    assert intent.skill == "boxing"
    assert planner.plan(intent, [small.stack.state], np.random.default_rng(0)).shape == (
        PLAN_TICKS,
        64,
    )
    with pytest.raises(BundleError, match="made for predicts skills"):
        LanguagePlanner(tmp_path / "language", stage.model, "frames")


@pytest.mark.parametrize(
    "text",
    [
        'instruction,skill\n"bow, please",bow\nsidestep,walk_left\nsing,\n',
        "\ufeffMy prompts\r\n\r\nSkill;Instruction\r\nBOW;Bow, please.\r\n;\r\nWalk "
        "Left;sidestep\r\nNone;sing\r\n",
        'instruction,skill\n"bow,\nplease",bow\nsidestep,walk_left\nsing,\n',
        "id\tinstruction\tskill\n1\tbow, please\tbow\n2\tsidestep\twalk-left\n3\tsing\t\n",
    ],
)
def test_a_prompt_list_reads_the_same_however_it_is_saved(tmp_path, text):
    (path := tmp_path / "prompts.csv").write_bytes(text.encode())
    assert read_prompts(path, SKILLS) == [
        ("bow, please", "bow"),
        ("sidestep", "walk_left"),
        ("sing", ""),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("take a bow,bow\n", "no row names the columns"),
        ("instruction,skill\nbow, please,bow\n", "line 2: it has 3 cells"),
        ("instruction,skill\nfly,soar\n", "line 2: unknown skill 'soar'"),
    ],
)
def test_a_bad_prompt_list_names_the_line(tmp_path, text, message):
    (path := tmp_path / "prompts.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_prompts(path, SKILLS)
