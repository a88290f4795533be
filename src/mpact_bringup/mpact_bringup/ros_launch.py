"""The graph as ROS 2 launch actions. Only the launch files import this."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from mpact_bringup import graph
from mpact_bringup.arguments import MODEL_PARAMETERS
from mpact_bringup.robot_run import claim_robot_domain
from mpact_core.errors import InputError
from mpact_node import network

_ROBOT_PARAMETERS = ("interface", "body", "camera", "loopback_domain", "hands", *MODEL_PARAMETERS)
held_locks: list[object] = []  # held until the launch ends


def robot_description() -> LaunchDescription:
    """The arguments of `robot.launch.py`, and the processes that follow from them."""

    def start(context: LaunchContext) -> list[Any]:
        values, parameter_file = given_parameters(context, _ROBOT_PARAMETERS)
        if mode := context.launch_configurations["mode"]:
            values["control"] = mode
        nodes = graph.robot_graph(
            values, parameter_file, page=is_on(context, "page"), asks_emulator=True
        )
        domain, lock = claim_robot_domain(nodes.settings["g1_bridge"])
        held_locks.append(lock)
        processes = [
            *nodes.processes(),
            *task_processes(context, nodes),
            *([graph.realsense_process()] if is_on(context, "realsense") else []),
        ]
        environment = network.ros_environment(domain, shared=is_on(context, "share_ros"))
        return process_actions(context, nodes, processes, environment)

    return launch_description(
        _ROBOT_PARAMETERS,
        start,
        DeclareLaunchArgument(
            "mode", default_value="", description="arms (the default) or whole-body."
        ),
        switch("realsense", "Start RealSense's driver for the head camera."),
        switch("share_ros", "Let ROS traffic leave this computer."),
    )


def launch_description(
    parameters: Sequence[str],
    start: Callable[[LaunchContext], list[Any]],
    *others: DeclareLaunchArgument,
) -> LaunchDescription:
    """A parameter left empty keeps the value of the parameter file, or its default."""
    descriptions = {
        name: graph.installed_parameters()[name].metadata["description"] for name in parameters
    }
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
            switch("page", "Serve the web page."),
            switch("rviz", "Start RViz."),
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
        switch("state_only", "Let the state predictor act."),
    ]


def task_processes(context: LaunchContext, nodes: graph.Graph) -> list[graph.Process]:
    """The process that gives the launched stack its task, if one was asked for."""
    texts, planner = context.launch_configurations, nodes.settings.get("planner")
    asked = [f"--{name}={texts[name]}" for name in ("recording", "episode") if texts[name]]
    asked += ["--state-only"] * is_on(context, "state_only")
    asked += ["--", texts["task"]] * bool(texts["task"])
    if asked and not planner:
        raise InputError("a task needs a planner; name a predictor, or a decoder for a recording")
    return [graph.task_process(asked, planner.decoder)] if asked and planner else []


def switch(name: str, description: str) -> DeclareLaunchArgument:
    """A launch argument that is false unless it is set to true."""
    return DeclareLaunchArgument(
        name, default_value="false", description=description, choices=["true", "false"]
    )


def is_on(context: LaunchContext, name: str) -> bool:
    """Whether a `switch` was set."""
    return bool(context.launch_configurations[name] == "true")


def given_parameters(
    context: LaunchContext, names: Sequence[str]
) -> tuple[dict[str, Any], Path | None]:
    """The parameters that were given as launch arguments, and the parameter file."""
    texts = context.launch_configurations
    values = {
        name: texts[name]
        if isinstance(graph.installed_parameters()[name].default, str)
        else yaml.safe_load(texts[name])
        for name in names
        if texts[name]
    }
    return values, Path(texts["params_file"]) if texts["params_file"] else None


def process_actions(
    context: LaunchContext,
    nodes: graph.Graph,
    processes: Sequence[graph.Process],
    environment: dict[str, str],
) -> list[Any]:
    """What starts the processes, and RViz if it was asked for."""

    def on_exit(name: str, event: Any, _: LaunchContext) -> list[Any]:
        return [Shutdown()] if nodes.ends_with(name, event.returncode) else []

    actions = [LogInfo(msg=f"ROS_DOMAIN_ID={environment['ROS_DOMAIN_ID']}")] + [
        ExecuteProcess(
            name=process.name,
            cmd=process.command,
            additional_env=environment | dict(process.environment),
            output="screen",
            on_exit=partial(on_exit, process.name),
        )
        for process in processes
    ]
    if is_on(context, "rviz"):
        view = get_package_share_path("mpact_bringup") / "config" / "mpact.rviz"
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", str(view)],
                parameters=[{"use_sim_time": "sim_bridge" in nodes.settings}],
                additional_env=environment,
            )
        )
    return actions
