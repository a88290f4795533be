"""Run the ROS 2 graph on a G1 in MuJoCo.

With a display it opens a window. Without one, it writes a video of a run that has an end.
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments

_DEFAULT_VIDEO = Path("outputs/sim.mp4")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--task", metavar="TEXT", help='such as "touch the red block"')
    parser.add_argument("--seconds", type=arguments.positive, help="run at least this long")
    parser.add_argument(
        "--headless", action="store_true", help="no window, and no video unless asked for"
    )
    parser.add_argument("--video", type=Path, metavar="FILE", help="an .mp4 of the last minute")
    arguments.add_parameters(
        parser, "scene", "seed", "lock_step", "hands", *arguments.MODEL_PARAMETERS
    )


def run(options: Namespace) -> dict[str, Any]:
    from mpact_bringup.graph import sim_graph
    from mpact_core.errors import InputError
    from mpact_planner.instruction import checked_instruction

    task = None if options.task is None else checked_instruction(options.task)
    window = not options.headless and any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    graph = sim_graph(
        arguments.given_parameters(options) | {"run_until_s": 0}, options.params_file, window=window
    )
    if task and "planner" not in graph.settings:
        raise InputError("a task needs the tabletop scene and hands")

    from mpact_bringup.simulation import simulate
    from mpact_sim_bridge.video import require_video_path

    is_unseen = not (window or options.headless) and (task or options.seconds)
    if video := options.video or (_DEFAULT_VIDEO if is_unseen else None):
        require_video_path(video)
    return simulate(graph, task, options.seconds, video)
