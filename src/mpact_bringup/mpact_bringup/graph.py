"""The node graph, described once for the launch files and for the `mpact` command."""

import json
import os
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import Field, asdict, dataclass, field, fields
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from mpact_bringup.parameters import EVERY_NODE, read_parameter_file
from mpact_core.bodies import RobotSettings
from mpact_core.channel import Channel
from mpact_core.errors import InputError, require_choice
from mpact_core.processes import USER_ERROR_STATUS
from mpact_core.settings import Settings
from mpact_core.table import NO_TABLE, TABLETOP_TABLE_M
from mpact_g1_bridge.settings import (
    EMULATED_CAMERA,
    LOOPBACK,
    NO_CAMERA,
    CameraLinkSettings,
    G1Settings,
)
from mpact_ik.settings import IkSettings
from mpact_perception.calibration_file import calibration_path, read_calibration
from mpact_perception.settings import PerceptionSettings
from mpact_planner.settings import PlannerSettings
from mpact_policy.settings import TrackerSettings
from mpact_tools.settings import PageSettings, RecorderSettings

_EMULATOR_START_S, _EMULATOR_ANSWER_S = 5.0, 10.0


@dataclass(frozen=True)
class NodeKind:
    """The module that a node runs, the class of its parameters, and the variables that it needs."""

    module: str
    settings: type[Settings]
    environment: Mapping[str, str] = field(default_factory=dict)


ROBOT_NODES = {
    "g1_bridge": NodeKind("mpact_g1_bridge.node", G1Settings),
    "head_camera": NodeKind("mpact_g1_bridge.camera_node", CameraLinkSettings),
    "tracker": NodeKind("mpact_policy.node", TrackerSettings),
    "ik": NodeKind("mpact_ik.node", IkSettings),
    "context": NodeKind("mpact_perception.node", PerceptionSettings),
    "planner": NodeKind("mpact_planner.planner_node", PlannerSettings),
    "telemetry": NodeKind("mpact_tools.telemetry_node", RobotSettings),
    "recorder": NodeKind("mpact_tools.recorder_node", RecorderSettings),
    "page": NodeKind("mpact_tools.page.node", PageSettings),
}
STACK_NODES = ("tracker", "ik", "context", "telemetry", "recorder", "planner")
# Idle BLAS threads spin, and take the core that the next tick needs.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
REALSENSE_PARAMETERS = {
    "rgb_camera.color_profile": "640x360x15",
    "depth_module.depth_profile": "640x480x15",
    **dict.fromkeys(["align_depth.enable", "enable_sync"], True),
    **dict.fromkeys(["enable_infra1", "enable_infra2", "enable_gyro", "enable_accel"], False),
}


@dataclass(frozen=True)
class Process:
    """A program to start, and the variables that it needs beyond the graph's."""

    name: str
    command: list[str]
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Graph:
    """The nodes of one stack, each with its parameters."""

    settings: dict[str, Any]  # by node name, the bridge's first
    remappings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by node name

    def processes(self) -> list[Process]:
        """What to start, one process a node."""
        kinds = installed_nodes()
        return [
            node_process(name, kinds[name], values, self.remappings.get(name, {}))
            for name, values in self.settings.items()
        ]

    def ends_with(self, process: str, status: int) -> bool:
        """Whether a process's end takes the whole graph with it. None is ever started again.

        A robot keeps its other nodes when one dies, since the supervisor has dealt with that.
        """
        if process == "task":
            return False
        is_robot = "g1_bridge" in self.settings
        return not is_robot or process == "g1_bridge" or status == USER_ERROR_STATUS


@cache
def installed_nodes() -> dict[str, NodeKind]:
    """A robot's nodes, and those that other packages add under the entry point `mpact.nodes`."""
    nodes: dict[str, NodeKind] = {}
    for entry in entry_points(group="mpact.nodes"):
        nodes |= entry.load()
    return nodes | ROBOT_NODES


def installed_parameters() -> dict[str, Field[Any]]:
    """Every parameter of every installed node, by name."""
    kinds = installed_nodes().values()
    return {parameter.name: parameter for kind in kinds for parameter in fields(kind.settings)}


def robot_parameters(
    values: Mapping[str, Any], parameter_file: Path | None, *, asks_emulator: bool = False
) -> dict[str, Any]:
    """One value for each parameter that is set, with the defaults that depend on the robot.

    `asks_emulator` is for an emulator that the user starts, and whose scene only it knows.
    """
    shared = merged_parameters(values, parameter_file)
    bridge = settings_of("g1_bridge", shared)
    if not bridge.interface:
        raise InputError(
            "name the network interface that leads to the robot, or lo for the emulator"
        )
    is_real = bridge.interface != LOOPBACK
    shared.setdefault("calibration", str(calibration_path(is_real=is_real)))
    if calibration := read_calibration(Path(shared["calibration"])):
        shared.setdefault("camera_mount", calibration.camera_mount)
    if asks_emulator and not is_real and "scene" not in shared:
        has_tabletop = _emulated_scene(bridge) == "tabletop"
    else:
        has_tabletop = not is_real and shared.get("scene", "tabletop") == "tabletop"
    shared = fitted_to_scene(shared, hands=bridge.hands, has_tabletop=has_tabletop)
    shared |= {"control": bridge.control, "real_robot": is_real}
    shared.setdefault("arm_speed", 0.5)
    if bridge.control == "arms":
        shared["language"] = ""
    camera = shared.setdefault("camera", NO_CAMERA if is_real else EMULATED_CAMERA)
    if is_real and camera == EMULATED_CAMERA:
        raise InputError("the emulator's camera must not steer a real robot")
    return shared


def _emulated_scene(bridge: G1Settings) -> str:
    """What the emulator, which may still be starting, says that it stands in; or empty."""
    deadline = time.monotonic() + _EMULATOR_START_S
    while not (emulator := Channel.connect(bridge.emulator_name)) and time.monotonic() < deadline:
        time.sleep(0.1)
    if emulator:
        with closing(emulator):
            emulator.send({})
            for snapshot in emulator.receive(_EMULATOR_ANSWER_S):
                return str(snapshot["scene"])
    return ""  # then tables are known from the camera alone, as on a real robot


def robot_graph(
    values: Mapping[str, Any],
    parameter_file: Path | None = None,
    *,
    page: bool = False,
    asks_emulator: bool = False,
) -> Graph:
    """The nodes for a real robot, or for the emulator."""
    shared = robot_parameters(values, parameter_file, asks_emulator=asks_emulator)
    names = ["g1_bridge", *STACK_NODES]
    if shared["camera"] != NO_CAMERA:
        names.append("head_camera")
    if page:
        names.append("page")
    return Graph({name: settings_of(name, shared) for name in names})


def fitted_to_scene(shared: dict[str, Any], *, hands: str, has_tabletop: bool) -> dict[str, Any]:
    """With the defaults that depend on the scene.

    The shipped predictors know only the simulated table, and only with the shipped decoder.
    """
    no_predictors = {"predictor": "", "state_predictor": ""}
    defaults: dict[str, Any] = {"table_m": TABLETOP_TABLE_M if has_tabletop else NO_TABLE}
    if not has_tabletop or "decoder" in shared:
        defaults |= no_predictors
    return defaults | shared | (no_predictors if hands == "none" else {})


def task_process(arguments: Sequence[str], decoder: str) -> Process:
    """`mpact do` with these arguments, once the robot is ready for it."""
    return module_process(
        "task", "mpact_bringup", "do", "--wait", f"--decoder={decoder}", *arguments
    )


def realsense_process() -> Process:
    """RealSense's own ROS driver, for a camera that is plugged into this computer."""
    if not shutil.which("ros2"):
        raise InputError(
            "--realsense starts RealSense's ROS driver, which needs a system ROS. Use --camera "
            "local for a camera on this computer, or --camera USER@HOST for the robot's own"
        )
    command = ["ros2", "run", "realsense2_camera", "realsense2_camera_node", "--ros-args"]
    return Process("camera", [*command, "-r", "__ns:=/", *_as_arguments(REALSENSE_PARAMETERS)])


def node_process(
    name: str, kind: NodeKind, settings: Settings, remappings: Mapping[str, str]
) -> Process:
    """The process that runs one node with these parameters, and these topics renamed."""
    # Without log files, a full disk cannot stop a node.
    arguments = ["--ros-args", "--disable-external-lib-logs", *_as_arguments(asdict(settings))]
    for usual, other in remappings.items():
        arguments += ["-r", f"{usual}:={other}"]
    return module_process(name, kind.module, *arguments, **kind.environment)


def module_process(name: str, module: str, *arguments: str, **environment: str) -> Process:
    """The process that runs a Python module."""
    return Process(name, [_python(), "-m", module, *arguments], _ONE_THREAD | environment)


def _as_arguments(parameters: Mapping[str, Any]) -> list[str]:
    quoted = (
        f"{key}:={json.dumps(value, ensure_ascii=False)}" for key, value in parameters.items()
    )
    return [part for assignment in quoted for part in ("-p", assignment)]


def merged_parameters(values: Mapping[str, Any], parameter_file: Path | None) -> dict[str, Any]:
    """One value for each name: nodes that disagreed on the hands or the tracker would be unsafe."""
    for name in values:
        require_choice("parameter", name, sorted(installed_parameters()))
    kinds = {name: kind.settings for name, kind in installed_nodes().items()}
    sections = read_parameter_file(parameter_file, kinds) if parameter_file else {}
    merged: dict[str, Any] = {}
    for name, section in sections.items():
        for key, value in section.items():
            if merged.setdefault(key, value) != value:
                raise InputError(
                    f"{parameter_file}: {name} gives {key} a second value; set it once, "
                    f"under {EVERY_NODE}"
                )
    merged |= values
    for kind in kinds.values():  # also those of nodes that this graph will not start
        kind.parse_own(merged)
    # A program in another folder reads these from the tracker node, to rehearse with them.
    for name in ("tracker", "library", "own_skills", "policy"):
        if isinstance(merged.get(name), str) and merged[name]:
            merged[name] = str(Path(merged[name]).absolute())
    return merged


def settings_of(node: str, shared: Mapping[str, Any]) -> Any:
    """One node's share of the graph's parameters."""
    return installed_nodes()[node].settings.parse_own(shared)


def _python() -> str:
    """`ros2 launch` runs on the system's Python, which lacks the active environment's packages."""
    environment = os.environ.get("VIRTUAL_ENV")
    return (
        f"{environment}/bin/python"
        if environment and sys.prefix == sys.base_prefix
        else sys.executable
    )
