"""Arguments that the commands share."""

import argparse
import math
from pathlib import Path

from mpact_planner.settings import SHIPPED_MODELS
from mpact_policy.settings import SHIPPED_TRACKER


def add_tracker(parser: argparse.ArgumentParser) -> None:
    _add_bundle(parser, SHIPPED_TRACKER)


def add_planner_bundles(parser: argparse.ArgumentParser, *kinds: str) -> None:
    for kind in kinds:
        _add_bundle(parser, SHIPPED_MODELS / kind)


def _add_bundle(parser: argparse.ArgumentParser, shipped: Path) -> None:
    parser.add_argument(
        f"--{shipped.name}", type=Path, default=shipped, metavar="BUNDLE", help="default: shipped"
    )


def add_clip(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clip", default="", metavar="FOLDER", help="CLIP's files, in place of a download"
    )


def add_training(parser: argparse.ArgumentParser, steps: int) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="BUNDLE", help="folder to write")
    parser.add_argument("--steps", type=count, default=steps, help="default: %(default)s")
    parser.add_argument("--seed", type=seed, default=0)


def count(text: str) -> int:
    return _at_least(int(text), 1)


def seed(text: str) -> int:
    return _at_least(int(text), 0)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be a finite number above 0, not {text}")
    return float(text)


def _at_least(value: int, minimum: int) -> int:
    if value < minimum:
        raise argparse.ArgumentTypeError(f"must be at least {minimum}, not {value}")
    return value
