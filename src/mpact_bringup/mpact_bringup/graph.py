"""The node graph, described once for the launch files and for the `mpact` command."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from mpact_bringup.parameters import EVERY_NODE, read_parameter_file
from mpact_bringup.settings import PageSettings, RecorderSettings
from mpact_core.bodies import RobotSettings
from mpact_core.errors import InputError
from mpact_core.settings import Settings
from mpact_core.table import NO_TABLE, TABLETOP_TABLE_M
from mpact_g1_bridge.settings import LOOPBACK, G1Settings
from mpact_ik.settings import IkSettings
from mpact_planner.settings import ContextSettings, PlannerSettings
from mpact_policy.settings import TrackerSettings
from mpact_sim_bridge.settings import (
    BridgeSettings,
    CameraSettings,
    EmulatorSettings,
    SceneSettings,
)

NODES: dict[str, tuple[str, type[Settings]]] = {
    "sim_bridge": ("mpact_sim_bridge.bridge_node", BridgeSettings),
    "camera": ("mpact_sim_bridge.camera_node", CameraSettings),
    "window": ("mpact_sim_bridge.window_node", SceneSettings),
    "page": ("mpact_bringup.page.node", PageSettings),
    "g1_bridge": ("mpact_g1_bridge.node", G1Settings),
    "tracker": ("mpact_policy.node", TrackerSettings),
    "ik": ("mpact_ik.node", IkSettings),
    "context": ("mpact_planner.context_node", ContextSettings),
    "planner": ("mpact_planner.planner_node", PlannerSettings),
    "telemetry": ("mpact_bringup.telemetry_node", RobotSettings),
    "recorder": ("mpact_bringup.recorder_node", RecorderSettings),
}
_KINDS: list[type[Settings]] = [EmulatorSettings, *(kind for _, kind in NODES.values())]
PARAMETERS = {parameter.name: parameter for kind in _KINDS for parameter in fields(kind)}
_CONTROL = ("tracker", "ik", "telemetry", "recorder")

# Idle BLAS threads spin, and take the core that the next tick needs.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Loading OpenGL is a fifth of the start of a process that draws nothing.
_MUJOCO_GL = {"window": "glfw", **dict.fromkeys(["sim_bridge", "page", "emulator"], "disable")}

REALSENSE_PARAMETERS = {"rgb_camera.color_profile": "424x240x15", "enable_depth": False}


@dataclass(frozen=True)
class Process:
    name: str
    command: list[str]
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Graph:
    settings: dict[str, Any]  # by node name, the bridge's first

    def processes(self) -> list[Process]:
        return [
            node_process(name, NODES[name][0], values) for name, values in self.settings.items()
        ]


def sim_graph(
    values: Mapping[str, Any], parameter_file: Path | None = None, *, viewers: Sequence[str] = ()
) -> Graph:
    """`values` go to every node that has such a parameter, and win over the file's."""
    shared = merged_parameters(values, parameter_file) | {"control": "whole-body"}
    bridge = settings_of("sim_bridge", shared)
    shared = fitted_to_scene(shared, hands=bridge.hands, has_tabletop=bridge.scene == "tabletop")
    names = ("sim_bridge", "camera", *_CONTROL, *_task_nodes(shared), *viewers)
    return Graph({name: settings_of(name, shared) for name in names})


def robot_graph(values: Mapping[str, Any], parameter_file: Path | None = None) -> Graph:
    """On a real robot, tasks need a predictor of the owner's: the shipped one knows only MuJoCo."""
    shared = merged_parameters(values, parameter_file)
    bridge = settings_of("g1_bridge", shared)
    if not bridge.interface:
        raise InputError(
            "name the network interface that leads to the robot, or lo for the emulator"
        )
    is_real = bridge.interface != LOOPBACK
    has_tabletop = not is_real and shared.get("scene", SceneSettings.scene) == "tabletop"
    shared = fitted_to_scene(shared, hands=bridge.hands, has_tabletop=has_tabletop)
    shared |= {"control": bridge.control, "real_robot": is_real}
    if bridge.control == "arms":
        shared["language"] = ""
    return Graph(
        {name: settings_of(name, shared) for name in ("g1_bridge", *_CONTROL, *_task_nodes(shared))}
    )


def fitted_to_scene(shared: dict[str, Any], *, hands: str, has_tabletop: bool) -> dict[str, Any]:
    """With the defaults that depend on the scene.

    The shipped predictors know only the simulated table, and only with the shipped decoder.
    """
    no_predictors = {"predictor": "", "state_predictor": ""}
    defaults: dict[str, Any] = {"table_m": TABLETOP_TABLE_M if has_tabletop else NO_TABLE}
    if not has_tabletop or "decoder" in shared:
        defaults |= no_predictors
    return defaults | shared | (no_predictors if hands == "none" else {})


def _task_nodes(shared: Mapping[str, Any]) -> tuple[str, ...]:
    planner = settings_of("planner", shared)
    if planner.predictor or planner.language:
        return "context", "planner"
    return ("planner",) if planner.state_predictor or "decoder" in shared else ()


def emulator_processes(settings: EmulatorSettings) -> list[Process]:
    return [
        module_process(
            "emulator", "mpact_sim_bridge.emulator.process", json.dumps(asdict(settings))
        ),
        node_process("camera", "mpact_sim_bridge.emulator.camera_node", settings),
    ]


def task_process(arguments: Sequence[str], decoder: str) -> Process:
    return module_process(
        "task", "mpact_bringup", "do", "--wait", f"--decoder={decoder}", *arguments
    )


def realsense_process() -> Process:
    command = ["ros2", "run", "realsense2_camera", "realsense2_camera_node", "--ros-args"]
    return Process("camera", [*command, "-r", "__ns:=/", *_as_arguments(REALSENSE_PARAMETERS)])


def node_process(name: str, module: str, settings: Settings) -> Process:
    # Without log files, a full disk cannot stop a node.
    parameters = _as_arguments(asdict(settings))
    return module_process(name, module, "--ros-args", "--disable-external-lib-logs", *parameters)


def module_process(name: str, module: str, *arguments: str) -> Process:
    drawing = {"MUJOCO_GL": _MUJOCO_GL[name]} if name in _MUJOCO_GL else {}
    return Process(name, [_python(), "-m", module, *arguments], _ONE_THREAD | drawing)


def _as_arguments(parameters: Mapping[str, Any]) -> list[str]:
    quoted = (
        f"{key}:={json.dumps(value, ensure_ascii=False)}" for key, value in parameters.items()
    )
    return [part for assignment in quoted for part in ("-p", assignment)]


def merged_parameters(values: Mapping[str, Any], parameter_file: Path | None) -> dict[str, Any]:
    """One value for each name: nodes that disagreed on the hands or the tracker would be unsafe."""
    kinds = {name: kind for name, (_, kind) in NODES.items()}
    sections = read_parameter_file(parameter_file, kinds) if parameter_file else {}
    merged: dict[str, Any] = {}
    for name, section in sections.items():
        for key, value in section.items():
            if merged.setdefault(key, value) != value:
                raise InputError(
                    f"{parameter_file}: {name} gives {key} a second value; set it once, "
                    f"under {EVERY_NODE}"
                )
    return merged | dict(values)


def settings_of(node: str, shared: Mapping[str, Any]) -> Any:
    return NODES[node][1].parse_own(shared)


def _python() -> str:
    """`ros2 launch` runs on the system's Python, which lacks the active environment's packages."""
    environment = os.environ.get("VIRTUAL_ENV")
    return (
        f"{environment}/bin/python"
        if environment and sys.prefix == sys.base_prefix
        else sys.executable
    )
