"""The time from the bridge's state to its command over ROS, beside an empty rclpy round trip."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments
from mpact_sim_bridge.settings import SCENES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--seconds", type=arguments.positive, default=20.0)
    parser.add_argument(
        "--scene", choices=SCENES, default="tabletop", help="where tasks run meanwhile"
    )
    parser.add_argument(
        "--emulator", action="store_true", help="time the robot's bridge; needs the SDK"
    )


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.latency import compare_latency

    return compare_latency(options.scene, options.seconds, emulator=options.emulator)
