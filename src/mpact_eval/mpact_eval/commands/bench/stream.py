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
    add(
        "--speed",
        type=arguments.positive,
        help="of playback; 1 for recordings, and 0.5 for the library's, which are mostly dances",
    )


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.stream import measure_stream

    speed = options.speed or (1.0 if options.recordings else 0.5)
    return measure_stream(options.recordings, options.seconds, options.rate, speed)
