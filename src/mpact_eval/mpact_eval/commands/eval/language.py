"""Score the language planner in closed loop.

Without --prompts, each library skill is asked for by its own name.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    prompts = parser.add_mutually_exclusive_group()
    prompts.add_argument("--prompts", type=Path, metavar="FILE", help="CSV with instruction,skill")
    prompts.add_argument(
        "--unseen", action="store_true", help="the shipped list of unseen wordings"
    )
    parser.add_argument(
        "--runs", type=arguments.count, help="for each instruction; default: 20, or 1 for a list"
    )
    parser.add_argument("--seed", type=arguments.seed, default=0)
    arguments.add_planner_bundles(parser, "language")
    arguments.add_tracker(parser)
    arguments.add_library(parser)
    arguments.add_clip(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_core.bundle import Bundle
    from mpact_eval.language import evaluate_language
    from mpact_eval.prompts import UNSEEN_PROMPTS, read_prompts
    from mpact_perception.clip import Clip
    from mpact_planner.language import LanguagePlanner
    from mpact_training.library.trial import SkillBench

    bench = SkillBench.load(options.tracker, options.library)
    planner = LanguagePlanner(
        options.language, bench.model, Bundle.load(options.language, "language")["predicts"]
    )
    path = UNSEEN_PROMPTS if options.unseen else options.prompts
    prompts = (
        read_prompts(path, planner.skills)
        if path
        else [(s.replace("_", " "), s) for s in planner.skills]
    )
    runs = options.runs or (1 if path else 20)
    return evaluate_language(bench, planner, Clip(options.clip), prompts, runs, options.seed)
