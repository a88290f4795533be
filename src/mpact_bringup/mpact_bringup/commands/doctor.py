"""Check the models, this computer and, with --interface, the robot. It moves nothing."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_parameters(parser, *arguments.ROBOT_PARAMETERS, *arguments.MODEL_PARAMETERS)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_bringup.graph import merged_parameters, settings_of
    from mpact_g1_bridge.doctor import Doctor, run_check
    from mpact_planner.predictor import Predictor

    values = merged_parameters(arguments.given_parameters(options), options.params_file)

    def planner_models() -> str:
        predictor = Predictor.named_in(settings_of("planner", values))
        return (
            f"predictor {predictor.bundle.id}, for {predictor.bundle.domain} scenes, gives its "
            "reference outputs"
        )

    checks = [run_check(planner_models), *Doctor(settings_of("g1_bridge", values)).examine()]
    return {"checks": checks, "success": all(check["result"] != "failed" for check in checks)}
