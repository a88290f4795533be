"""Start, arm and stop the hardware path again and again, against the emulator."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments
from mpact_core import g1


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--cycles", type=arguments.count, default=100)
    parser.add_argument("--mode", choices=g1.CONTROLS, default="whole-body")


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.trials.endurance import run_cycles

    return run_cycles(options.mode, options.cycles)
