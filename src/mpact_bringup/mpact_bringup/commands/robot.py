"""Run the ROS 2 graph on a real G1, or on the emulator with --interface lo.

Nothing moves until it is armed on the robot's remote. Read docs/hardware.md first. It serves a
web page on loopback.
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_parameters(
        parser, *arguments.ROBOT_PARAMETERS, "port", *arguments.MODEL_PARAMETERS
    )
    parser.add_argument(
        "--realsense", action="store_true", help="start RealSense's ROS driver; needs a system ROS"
    )
    parser.add_argument(
        "--share-ros", action="store_true", help="let ROS traffic leave this computer"
    )


def run(options: Namespace) -> dict[str, Any]:
    from mpact_bringup.graph import robot_graph
    from mpact_bringup.robot_run import run_robot

    values = arguments.given_parameters(options)
    graph = robot_graph(values, options.params_file, page=True, asks_emulator=True)
    run_robot(graph, realsense=options.realsense, share_ros=options.share_ros)
    return {"mode": "off"}
