"""How late and how closely both wrists follow human motion that is streamed through ROS."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "recordings",
        nargs="?",
        type=Path,
        help="hand recordings; by default the skill library's motion capture",
    )
    add("--seconds", type=arguments.positive, default=40.0, help="of motion; 40 unless told")
    add("--rate", type=arguments.positive, default=30.0, metavar="HZ", help="30 unless told")


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.stream import measure_stream

    return measure_stream(options.recordings, options.seconds, options.rate)
