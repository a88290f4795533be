"""Watching a running stack over ROS. A topic is subscribed to when it is first asked for."""

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from rcl_interfaces.srv import GetParameters
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from mpact.watching import (
    REMEMBERED_TASKS,
    Abilities,
    HandDecision,
    Listener,
    Platform,
    TaskPhase,
)
from mpact_core import g1
from mpact_core.arrays import Floats, RgbImage
from mpact_core.errors import InputError
from mpact_core.results import TaskResult
from mpact_core.scene import Scene
from mpact_data.text_files import warn_once
from mpact_g1_bridge.settings import LOOPBACK
from mpact_node import interface
from mpact_node.client import StackClient
from mpact_node.messages import from_image_message, from_reference_message, from_xyz, to_ns
from mpact_node.node import states_in_turn
from mpact_node.scene_messages import from_depth_message, from_scene_message
from mpact_planner.messages import copy_progress

G1_PARAMETERS = interface.Service("g1_bridge/get_parameters", GetParameters)
_TASK_STATUS = interface.Topic(
    f"{interface.PERFORM_TASK.name}/_action/status", GoalStatusArray, interface.LATCHED
)
# RealSense's driver puts its topics under its namespace, or again under its node's name.
_IMAGES = (interface.IMAGE, replace(interface.IMAGE, name=f"camera/{interface.IMAGE.name}"))
_DEPTHS = (interface.DEPTH, replace(interface.DEPTH, name=f"camera/{interface.DEPTH.name}"))
# Deep, so that nothing is lost while a listener is busy; best effort never delays a sender.
_PATIENT = QoSProfile(depth=250, reliability=ReliabilityPolicy.BEST_EFFORT)
_PHASES: dict[int, TaskPhase] = {
    GoalStatus.STATUS_ACCEPTED: "under_way",
    GoalStatus.STATUS_EXECUTING: "under_way",
    GoalStatus.STATUS_SUCCEEDED: "succeeded",
}
_SILENT_CAMERA_S = 2.0
_FIRST_MESSAGE_S = 0.3


class _Latest:
    """The last message of some topics of one type, kept as bytes until it is wanted."""

    def __init__(self, client: StackClient, *topics: interface.Topic) -> None:
        self.heard_s = -math.inf
        self._type, self._bytes = topics[0].type, b""
        for topic in topics:
            topic.subscribe(client, self._keep, raw=True)
        client.spin_until(lambda: self._bytes, time.monotonic() + _FIRST_MESSAGE_S)

    def message(self) -> Any:
        return deserialize_message(self._bytes, self._type) if self._bytes else self._type()

    def _keep(self, message: bytes) -> None:
        self._bytes, self.heard_s = message, time.monotonic()


class RosWatcher:
    """Answers from the stack's topics."""

    def __init__(self, client: StackClient) -> None:
        self._client = client
        self._tasks = deque[TaskResult](maxlen=REMEMBERED_TASKS)
        self._own_commands: list[str] = []  # whose ends `task_progress` has yet to tell
        self._hears_progress = False
        self._subscriptions: list[tuple[Listener, Any]] = []
        self._scene, self._scene_heard_s = Scene(), -math.inf

    def abilities(self) -> Abilities:
        """What the robot is, and what it can be asked for."""
        offer = self._repertoire.message()
        ranges = zip(offer.lowest, offer.highest, strict=False)
        return Abilities(
            self._platform,
            takes_instructions=self._has_planner,
            skills=list(offer.skills),
            controls=dict(zip(offer.controls, ranges, strict=False)),
        )

    def image(self) -> RgbImage | None:
        """The camera's latest image, if it is sending."""
        images = self._images
        self._client.catch_up()
        is_sending = time.monotonic() - images.heard_s < _SILENT_CAMERA_S
        return _usable_image(images.message()) if is_sending else None

    def scene(self) -> Scene:
        """What the last look found."""
        scenes = self._scenes
        self._client.catch_up()
        if scenes.heard_s > self._scene_heard_s:
            self._scene_heard_s = scenes.heard_s
            with suppress(InputError):  # no context node sends such a scene
                self._scene = from_scene_message(scenes.message())
        return self._scene

    def tasks(self) -> list[TaskResult]:
        """The latest instructions, oldest first."""
        if not self._hears_progress:
            self._hears_progress = True
            interface.TASK_PROGRESS.subscribe(self._client, self._on_progress, interface.KEPT)
            self._client.spin_until(lambda: False, time.monotonic() + _FIRST_MESSAGE_S)
        self._client.catch_up()
        for task in self._tasks:
            if not (task.is_over or self._has_planner):
                task.end("the planner node has gone", success=False)
        return list(self._tasks)

    def expect_own_task(self, result: TaskResult) -> None:
        """Ignore the news of an instruction whose result the back end fills in itself."""
        if self._hears_progress:
            self._own_commands.append(result.command)

    def add_task(self, result: TaskResult) -> None:
        """Note that such an instruction has begun."""
        if self._hears_progress:  # or else the topic will tell of it
            self._tasks.append(result)

    def listen(self, listener: Listener) -> None:
        """Call a listener's functions during all later waits."""
        client = self._client
        if listener.on_state:
            on_message = states_in_turn(listener.on_state)
            subscription = interface.ROBOT_STATE.subscribe(client, on_message, _PATIENT)
            self._subscriptions.append((listener, subscription))
        for topic, qos, pass_on, function in (
            (interface.REFERENCE, _PATIENT, _pass_on_reference, listener.on_reference),
            *((topic, interface.RECENT, _pass_on_image, listener.on_image) for topic in _IMAGES),
            *((topic, interface.RECENT, _pass_on_depth, listener.on_depth) for topic in _DEPTHS),
            (interface.DECISION, None, _pass_on_decision, listener.on_decision),
            (_TASK_STATUS, None, _pass_on_tasks, listener.on_tasks),
        ):
            if function:
                subscription = topic.subscribe(client, partial(pass_on, function), qos)
                self._subscriptions.append((listener, subscription))

    def stop_listening(self, listener: Listener) -> None:
        """Call them no more."""
        for owner, subscription in self._subscriptions:
            if owner is listener:
                self._client.destroy_subscription(subscription)
        self._subscriptions = [entry for entry in self._subscriptions if entry[0] is not listener]

    def is_running(self) -> bool:
        """Whether the stack is there."""
        return bool(self._client.count_publishers(interface.ROBOT_STATE.name))

    @property
    def _has_planner(self) -> bool:
        return bool(self._client.count_publishers(interface.TASK_PROGRESS.name))

    @cached_property
    def _repertoire(self) -> _Latest:
        return _Latest(self._client, interface.REPERTOIRE)

    @cached_property
    def _images(self) -> _Latest:
        return _Latest(self._client, *_IMAGES)

    @cached_property
    def _scenes(self) -> _Latest:
        return _Latest(self._client, interface.SCENE)

    @cached_property
    def _platform(self) -> Platform:
        """The emulator is behind the real bridge, on loopback."""
        client = self._client

        def is_simulator() -> bool:
            return bool(client.count_publishers(interface.WORLD_STATE.name))

        client.wait(lambda: is_simulator() or client.count_services(G1_PARAMETERS.name), "a bridge")
        if is_simulator():
            return "simulator"
        (network,) = client.call(G1_PARAMETERS, names=["interface"]).values
        return "emulator" if network.string_value == LOOPBACK else "real"

    def _on_progress(self, progress: Any) -> None:
        if progress.command in self._own_commands:
            if progress.is_over:
                self._own_commands.remove(progress.command)
            return
        same = (task for task in self._tasks if task.command == progress.command)
        task = next((task for task in same if not task.is_over), None)
        if task is None:
            self._tasks.append(task := TaskResult(progress.command))
        with suppress(InputError):  # no planner sends such steps
            copy_progress(progress, task)
        if progress.is_over:
            task.end(progress.reason, success=progress.success)


def _usable_image(message: Any) -> RgbImage | None:
    try:
        return from_image_message(message)
    except InputError as error:
        warn_once(f"Images are left out: {error}")
        return None


def _pass_on_image(function: Callable[..., None], message: Any) -> None:
    if (image := _usable_image(message)) is not None:
        function(to_ns(message.header.stamp), image)


def _pass_on_depth(function: Callable[..., None], message: Any) -> None:
    try:
        depth_m = from_depth_message(message)
    except InputError as error:
        warn_once(f"Depth is left out: {error}")
        return
    function(to_ns(message.header.stamp), depth_m)


def _pass_on_reference(function: Callable[..., None], message: Any) -> None:
    joint_rad: Floats = from_reference_message(message)[0, -len(g1.JOINTS) :].copy()
    function(to_ns(message.stamp), joint_rad)


def _pass_on_decision(function: Callable[..., None], message: Any) -> None:
    decision = HandDecision(
        stamp_ns=to_ns(message.header.stamp),
        instruction=message.instruction,
        is_done=message.done,
        wrist_m=from_xyz(message.start.position),
        chosen_m=from_xyz(message.effect.translation_m),
        candidates_m=np.reshape(list(map(from_xyz, message.candidate_translations_m)), (-1, 3)),
        probabilities=np.asarray(message.candidate_probabilities),
    )
    function(decision)


def _pass_on_tasks(function: Callable[..., None], message: Any) -> None:
    function(
        {
            bytes(goal.goal_info.goal_id.uuid).hex(): _PHASES.get(goal.status, "failed")
            for goal in message.status_list
        }
    )
