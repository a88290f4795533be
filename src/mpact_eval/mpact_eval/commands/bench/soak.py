"""Run tasks on the hardware path for a long time against the emulator, and watch the memory."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments
from mpact_core import g1


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--minutes", type=arguments.positive, default=30.0)
    parser.add_argument("--mode", choices=g1.CONTROLS, default="whole-body")


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.trials.endurance import run_soak

    return run_soak(options.mode, options.minutes)
