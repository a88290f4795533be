"""Run the ROS 2 graph on a G1 in MuJoCo.

It serves a web page on loopback. With a display it also opens a window; without one, it writes a
video of a run that has an end. Without --scene, it takes one that suits the task.
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments
from mpact_bringup.arguments import add_quaternion_order
from mpact_bringup.task_requests import add_task_arguments, task_request

_DEFAULT_VIDEO = Path("outputs/sim.mp4")


def add_arguments(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--task", metavar="TEXT", help='such as "pick up the red block" or "wave"')
    what.add_argument("--skill", metavar="NAME", help="a skill, a motion file or a choreography")
    add_task_arguments(parser, what)
    add_quaternion_order(parser)
    arguments.add_clip_choice(parser)
    parser.add_argument("--seconds", type=arguments.positive, help="run at least this long")
    parser.add_argument(
        "--objects", metavar="builtin|FOLDER", help="a random table of generated or scanned objects"
    )
    parser.add_argument("--stay", action="store_true", help="then keep running until Ctrl-C")
    parser.add_argument(
        "--headless", action="store_true", help="no window, and no video unless asked for"
    )
    parser.add_argument("--video", type=Path, metavar="FILE", help="an .mp4 of the last minute")
    arguments.add_parameters(
        parser,
        "scene",
        "seed",
        "sensor_noise",
        "lock_step",
        "port",
        "hands",
        *arguments.MODEL_PARAMETERS,
    )


def run(options: Namespace) -> dict[str, Any]:
    from mpact.choreographies import choreography_for
    from mpact_bringup.graph import merged_parameters
    from mpact_sim_bridge.graph import sim_graph

    skill = options.skill and choreography_for(
        options.skill, options.seconds, arguments.clip_choice(options)
    )
    has_display = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    window = has_display and not options.headless
    values = merged_parameters(arguments.given_parameters(options), options.params_file)
    task = task_request(options, values.get("decoder"))
    if options.objects:
        values["scene"] = "random" if options.objects == "builtin" else options.objects
    if skill or options.recording:
        values.setdefault("scene", "flat")
    elif task and task.instruction and "scene" not in values:
        values["scene"] = _scene_for(task.instruction, values)
    graph = sim_graph(values | {"run_until_s": 0}, viewers=["page", *["window"] * window])

    from mpact_data.video import require_video_path
    from mpact_sim_bridge.simulation import SimulatedRun, simulate

    has_end = bool(task or skill or options.seconds)
    is_unseen = has_end and not (window or options.headless)
    if video := options.video or (_DEFAULT_VIDEO if is_unseen else None):
        require_video_path(video)
    return simulate(
        graph, SimulatedRun(task, skill, options.seconds, options.stay or not has_end), video
    )


def _scene_for(instruction: str, values: dict[str, Any]) -> str:
    from mpact_planner.known_names import known_names
    from mpact_planner.sentences import Declined, parse
    from mpact_planner.settings import PlannerSettings
    from mpact_sim_bridge.scoring import scene_for

    known = known_names(PlannerSettings.parse_own(values))
    try:
        return scene_for(parse(instruction, known).steps)
    except Declined:  # the stack will say why, unless the user's predictor knows the words
        return "tabletop" if known.tasks else "flat"
