"""Measure chaining, steering and driving, and write a catalogue of the spectral directions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments

_PARTS = ("chaining", "driving", "controls", "directions")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--switches", type=arguments.count, default=200)
    parser.add_argument("--seed", type=arguments.seed, default=0)
    parser.add_argument(
        "--out", type=Path, default=Path("outputs/directions"), help="the catalogue's folder"
    )
    arguments.add_tracker(parser)
    arguments.add_library(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.skills import chaining, steering
    from mpact_eval.skills.catalogue import write_catalogue
    from mpact_policy.observation import SKILL_SIZE
    from mpact_training.library.trial import SkillBench

    bench, report = SkillBench.load(options.tracker, options.library), dict[str, Any]()
    if "chaining" in options.only:
        report |= chaining.random_switches(bench, options.switches, options.seed)
        report |= chaining.jog_switches(bench)
    if "driving" in options.only:
        report |= chaining.driving_errors(bench, 24, options.seed)
    if "controls" in options.only:
        report |= steering.try_named_controls(bench)
    if "directions" in options.only:
        directions = steering.try_directions(bench, SKILL_SIZE)
        falls = sum(run.fell for direction in directions for run in direction.runs.values())
        report["steer_falls"] = report.get("steer_falls", 0) + falls
        report["qualified_directions"] = sum(direction.qualifies for direction in directions)
        report["catalogue"] = write_catalogue(directions, options.out)
    return report
