"""The simulator's nodes, and the graphs that they run in."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mpact_bringup.graph import (
    STACK_NODES,
    Graph,
    NodeKind,
    Process,
    fitted_to_scene,
    merged_parameters,
    module_process,
    settings_of,
)
from mpact_core.files import atomic_path
from mpact_core.processes import runtime_folder
from mpact_sim_bridge.settings import (
    ERRAND_PLACES,
    TRACKER_STATE_TOPIC,
    BridgeSettings,
    CameraSettings,
    EmulatorSettings,
    SceneSettings,
)

# Loading OpenGL is a fifth of the start of a process that draws nothing.
_NO_DRAWING = {"MUJOCO_GL": "disable"}
NODES = {
    "emulator": NodeKind("mpact_sim_bridge.emulator.process", EmulatorSettings),
    "sim_bridge": NodeKind("mpact_sim_bridge.bridge_node", BridgeSettings, _NO_DRAWING),
    "camera": NodeKind("mpact_sim_bridge.camera_node", CameraSettings),
    "window": NodeKind("mpact_sim_bridge.window_node", SceneSettings, {"MUJOCO_GL": "glfw"}),
}


def sim_parameters(values: Mapping[str, Any], parameter_file: Path | None = None) -> dict[str, Any]:
    """One value for each parameter that is set. `values` win over the file's."""
    shared = merged_parameters(values, parameter_file) | {"control": "whole-body"}
    bridge = settings_of("sim_bridge", shared)
    if bridge.scene == "errand" and "places" not in shared:
        with atomic_path(copy := runtime_folder() / ERRAND_PLACES.name) as draft:  # teaching writes
            draft.write_bytes(ERRAND_PLACES.read_bytes())
        shared["places"] = str(copy)
    return fitted_to_scene(shared, hands=bridge.hands, has_tabletop=bridge.scene == "tabletop")


def sim_graph(
    values: Mapping[str, Any], parameter_file: Path | None = None, *, viewers: Sequence[str] = ()
) -> Graph:
    """The nodes of a simulation, each with those of the parameters that it has."""
    shared = sim_parameters(values, parameter_file)
    names = ("sim_bridge", "camera", *STACK_NODES, *viewers)
    settings = {name: settings_of(name, shared) for name in names}
    if settings["sim_bridge"].lock_step:
        return Graph(settings, remappings={"tracker": {"robot_state": TRACKER_STATE_TOPIC}})
    return Graph(settings)


def emulator_processes(settings: EmulatorSettings) -> list[Process]:
    """The emulator's physics, and its camera. Neither has ROS."""
    as_json = json.dumps(asdict(settings))
    return [
        module_process("emulator", "mpact_sim_bridge.emulator.process", as_json, **_NO_DRAWING),
        module_process("emulated_camera", "mpact_sim_bridge.emulator.camera", as_json),
    ]
