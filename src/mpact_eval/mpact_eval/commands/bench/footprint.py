"""The CPU and memory of the robot's processes while it stands, against the emulator."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments
from mpact_core import g1


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--seconds", type=arguments.positive, default=20.0)
    parser.add_argument("--mode", choices=g1.CONTROLS, default="whole-body")


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.footprint import compare_footprint

    return compare_footprint(options.mode, options.seconds)
