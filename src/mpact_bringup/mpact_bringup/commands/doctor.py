"""Check the models, this computer and, with --interface, the robot. It moves nothing."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_parameters(parser, *arguments.ROBOT_PARAMETERS, *arguments.MODEL_PARAMETERS)
    parser.add_argument(
        "--key-wait",
        type=float,
        default=20.0 if sys.stdin and sys.stdin.isatty() else 0.0,
        metavar="SECONDS",
        help="how long to wait for you to press the stop key; default: 20 at a terminal, else 0",
    )


def run(options: Namespace) -> dict[str, Any]:
    from mpact_bringup.camera_doctor import CameraDoctor
    from mpact_bringup.graph import (
        fitted_to_scene,
        merged_parameters,
        robot_parameters,
        settings_of,
    )
    from mpact_g1_bridge.doctor import Doctor, run_check
    from mpact_planner.decoder import Decoder
    from mpact_planner.predictor import Predictor

    values = merged_parameters(arguments.given_parameters(options), options.params_file)

    def planner_models() -> str:
        hands = settings_of("planner", values).hands
        settings = settings_of("planner", fitted_to_scene(values, hands=hands, has_tabletop=True))
        decoder = Decoder(Path(settings.decoder))
        folders = filter(None, (settings.predictor, settings.state_predictor))
        bundles = [Predictor(Path(folder), decoder, settings).bundle for folder in folders]
        names = [f"predictor {bundle.id} (for {bundle.domain} scenes)" for bundle in bundles]
        return f"reference outputs hold for decoder {', '.join([decoder.bundle.id, *names])}"

    doctor = Doctor(settings_of("g1_bridge", values), options.key_wait)
    checks = [run_check(planner_models), *doctor.examine()]
    if doctor.state:
        checks += CameraDoctor(robot_parameters(values, None), doctor.state).examine()
    return {"checks": checks, "success": all(check["result"] != "failed" for check in checks)}
