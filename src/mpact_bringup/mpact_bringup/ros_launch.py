"""The graph as ROS 2 launch actions. Only the launch files import this."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from mpact_bringup import graph, network
from mpact_bringup.arguments import MODEL_PARAMETERS
from mpact_core.errors import InputError
from mpact_core.processes import USER_ERROR_STATUS

_SIM_PARAMETERS = ("scene", "seed", "lock_step", "hands", *MODEL_PARAMETERS)
_ROBOT_PARAMETERS = ("interface", "body", "loopback_domain", "hands", *MODEL_PARAMETERS)
_locks: list[object] = []  # held until the launch ends


def sim_description() -> LaunchDescription:
    def start(context: LaunchContext) -> list[Any]:
        viewers = [name for name in ("window", "page") if _is_on(context, name)]
        nodes = graph.sim_graph(*_given(context, _SIM_PARAMETERS), viewers=viewers)
        domain, lock = network.claim_domain(network.SIMULATION_DOMAINS)
        _locks.append(lock)
        processes = [*nodes.processes(), *_task_processes(context, nodes)]
        return _actions(context, processes, network.ros_environment(domain), simulated=True)

    return _description(
        _SIM_PARAMETERS,
        start,
        _switch("window", "Open MuJoCo's window."),
        _switch("page", "Serve the web page."),
    )


def robot_description() -> LaunchDescription:
    def start(context: LaunchContext) -> list[Any]:
        values, parameter_file = _given(context, _ROBOT_PARAMETERS)
        if mode := context.launch_configurations["mode"]:
            values["control"] = mode
        nodes = graph.robot_graph(values, parameter_file)
        domain, lock = network.claim_robot_domain(nodes.settings["g1_bridge"])
        _locks.append(lock)
        processes = [
            *nodes.processes(),
            *_task_processes(context, nodes),
            *[graph.realsense_process()] * _is_on(context, "realsense"),
        ]
        environment = network.ros_environment(domain, shared=_is_on(context, "share_ros"))
        return _actions(context, processes, environment, simulated=False)

    return _description(
        _ROBOT_PARAMETERS,
        start,
        DeclareLaunchArgument(
            "mode", default_value="", description="arms (the default) or whole-body."
        ),
        _switch("realsense", "Start RealSense's driver for the head camera."),
        _switch("share_ros", "Let ROS traffic leave this computer."),
    )


def _description(
    parameters: Sequence[str],
    start: Callable[[LaunchContext], list[Any]],
    *others: DeclareLaunchArgument,
) -> LaunchDescription:
    """A parameter left empty keeps the value of the parameter file, or its default."""
    descriptions = {name: graph.PARAMETERS[name].metadata["description"] for name in parameters}
    descriptions["params_file"] = "A ROS parameter file."
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in descriptions.items()
    ]
    return LaunchDescription(
        [
            *arguments,
            *others,
            *_task_arguments(),
            _switch("rviz", "Start RViz."),
            OpaqueFunction(function=start),
        ]
    )


def _task_arguments() -> list[DeclareLaunchArgument]:
    """M-PACT's settings. On a robot, the one given begins when the robot is armed."""
    texts = {
        "task": "An instruction to carry out.",
        "recording": "A robot's or a person's hand recordings, to perform one from its tokens.",
        "episode": "Which of those recordings.",
    }
    return [
        *(
            DeclareLaunchArgument(key, default_value="", description=text)
            for key, text in texts.items()
        ),
        _switch("state_only", "Let the state predictor act."),
    ]


def _task_processes(context: LaunchContext, nodes: graph.Graph) -> list[graph.Process]:
    texts, planner = context.launch_configurations, nodes.settings.get("planner")
    asked = [f"--{name}={texts[name]}" for name in ("recording", "episode") if texts[name]]
    asked += ["--state-only"] * _is_on(context, "state_only")
    asked += ["--", texts["task"]] * bool(texts["task"])
    if asked and not planner:
        raise InputError("a task needs a planner; name a predictor, or a decoder for a recording")
    return [graph.task_process(asked, planner.decoder)] if asked and planner else []


def _switch(name: str, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(
        name, default_value="false", description=description, choices=["true", "false"]
    )


def _is_on(context: LaunchContext, name: str) -> bool:
    return bool(context.launch_configurations[name] == "true")


def _given(context: LaunchContext, names: Sequence[str]) -> tuple[dict[str, Any], Path | None]:
    texts = context.launch_configurations
    values = {
        name: texts[name]
        if isinstance(graph.PARAMETERS[name].default, str)
        else yaml.safe_load(texts[name])
        for name in names
        if texts[name]
    }
    return values, Path(texts["params_file"]) if texts["params_file"] else None


def _actions(
    context: LaunchContext,
    processes: Sequence[graph.Process],
    environment: dict[str, str],
    *,
    simulated: bool,
) -> list[Any]:
    def on_exit(event: Any, _: LaunchContext) -> list[Any]:
        if event.process_name.startswith("task"):
            return []
        # A robot keeps its other nodes when one dies. Nothing is started again by itself.
        is_vital = simulated or event.process_name.startswith("g1_bridge")
        return [Shutdown()] if is_vital or event.returncode == USER_ERROR_STATUS else []

    actions = [LogInfo(msg=f"ROS_DOMAIN_ID={environment['ROS_DOMAIN_ID']}")] + [
        ExecuteProcess(
            name=process.name,
            cmd=process.command,
            additional_env=environment | dict(process.environment),
            output="screen",
            on_exit=on_exit,
        )
        for process in processes
    ]
    if _is_on(context, "rviz"):
        view = get_package_share_path("mpact_bringup") / "config" / "mpact.rviz"
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", str(view)],
                parameters=[{"use_sim_time": simulated}],
                additional_env=environment,
            )
        )
    return actions
