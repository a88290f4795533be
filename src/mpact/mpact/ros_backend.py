"""The back end that reaches a running stack over ROS."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from mpact_msgs import msg
from mpact_msgs.action import MoveHand
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from mpact.backend import HANDOVER_NS, Cancel
from mpact.ros_stream import RosStream
from mpact.ros_watcher import G1_PARAMETERS, RosWatcher
from mpact.status import RobotStatus
from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.channel import Channel
from mpact_core.errors import InputError, MotionError, SetupError
from mpact_core.floor_pose import FloorPose
from mpact_core.hand import HandGoal
from mpact_core.results import HandResult, Result, StreamResult, TaskResult
from mpact_core.scene import Look
from mpact_core.state import RobotState
from mpact_core.targets import TargetChunk
from mpact_g1_bridge.settings import LOOPBACK, LoopbackSettings
from mpact_node import interface
from mpact_node.client import StackClient
from mpact_node.messages import to_goal_message, to_ns, to_time, to_vector
from mpact_node.scene_messages import from_look_response
from mpact_perception.calibration_file import Calibration
from mpact_planner.context import TaskRequest
from mpact_planner.messages import copy_progress, to_task_goal
from mpact_planner.navigation.goal import PoseGoal
from mpact_planner.navigation.messages import to_go_to_goal
from mpact_policy.messages import from_arbiter_message, from_steering, to_perform_goal, to_steering
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.choreography import Choreography
from mpact_safety.supervisor import Status

_ROBOT_PARAMETERS = interface.Service("telemetry/get_parameters", GetParameters)
_TRACKER_PARAMETERS = interface.Service("tracker/get_parameters", GetParameters)
_SETTLING_NS, _BOOTING_NS = 480_000_000, 1_500_000_000
_SERVER_GONE = "the node that had the command has gone; see why with: mpact status"
_FRESH_S, _REPEAT_S, _CANCEL_S = 0.05, 0.2, 1.0
_LOOK_S = 60.0
_PLAYING_STRIDE_NS = 1_000_000_000
_STOP_SHOWS_S = 0.5


class RosBackend:
    """Turns `Robot`'s calls into the stack's actions and services."""

    def __init__(self, client: StackClient) -> None:
        self.client = client
        self.watcher = RosWatcher(client)
        self._name = uuid4().hex
        self._state: RobotState | None = None
        self._heard_s = -math.inf
        self._arbiter = msg.ArbiterStatus()
        self._under_way: list[tuple[Result, Any]] = []  # each with its action's client
        self._stream: RosStream | None = None
        client.on_robot_state(self._on_state)
        interface.ARBITER_STATUS.subscribe(client, lambda status: setattr(self, "_arbiter", status))
        client.start_heartbeat(interface.CLIENT_HEARTBEAT, self._name)

    def start_task(self, request: TaskRequest, result: TaskResult) -> Cancel:
        """Give the executive a task."""
        if request.goal:
            return self._start_walk(request.goal, result)

        def on_feedback(feedback: Any) -> None:
            if not result.is_over:
                copy_progress(feedback.progress, result)
                result.primitives = feedback.primitives
                self._allow_time(to_ns(feedback.next_observation))

        def on_end(ended: Any) -> None:
            copy_progress(ended.progress, result)
            result.abstained, result.primitives = ended.abstained, ended.primitives
            result.skill = ended.skill
            result.end(ended.message, success=ended.done)

        goal = to_task_goal(request)
        goal.not_before = to_time(self._start_ns())
        self.watcher.expect_own_task(result)
        cancel = self._start(interface.PERFORM_TASK, goal, result, on_feedback, on_end)
        self.watcher.add_task(result)
        return cancel

    def _start_walk(self, goal: PoseGoal, result: Result) -> Cancel:
        message = to_go_to_goal(goal)
        message.not_before = to_time(self._start_ns())
        return self._start(
            interface.GO_TO,
            message,
            result,
            lambda feedback: self._allow_time(to_ns(feedback.next_observation)),
            lambda ended: result.end(ended.message, success=ended.success),
        )

    def start_hand_move(self, goal: HandGoal, result: HandResult) -> Cancel:
        """Move a hand."""

        def on_feedback(feedback: Any) -> None:
            self._allow_time(to_ns(feedback.end))

        def on_end(ended: Any) -> None:
            result.position_error_m = ended.position_error_m
            result.angle_error_rad = ended.angle_error_rad
            result.end(ended.message, success=ended.outcome == MoveHand.Result.REACHED)

        message = to_goal_message(goal, self._start_ns())
        return self._start(interface.MOVE_HAND, message, result, on_feedback, on_end)

    def start_playing(self, choreography: Choreography, result: Result) -> Cancel:
        """Play a choreography."""
        allowed_ns = self._start_ns()
        stride_ns = round(choreography.seconds * 1e9) or _PLAYING_STRIDE_NS

        def on_feedback(feedback: Any) -> None:
            nonlocal allowed_ns, stride_ns
            if to_ns(feedback.stamp) >= allowed_ns:  # it has used its time, and plays on
                allowed_ns, stride_ns = allowed_ns + stride_ns, _PLAYING_STRIDE_NS
                self._allow_time(allowed_ns)

        def on_end(ended: Any) -> None:
            result.end(ended.message, success=ended.finished)

        goal = to_perform_goal(choreography)
        return self._start(interface.PERFORM, goal, result, on_feedback, on_end)

    def stream(self, chunk: TargetChunk) -> StreamResult:
        """Send targets, and return the result of the stream that they belong to."""
        self._stream = self._stream or RosStream(self.client, self._name)
        # A program that paces itself by the wall clock may never wait for the robot.
        if time.monotonic() - self._heard_s > _FRESH_S:
            self._fresh_state()
        assert self._state is not None
        return self._stream.send(chunk, self._state.stamp_ns / 1e9)

    def end_stream(self) -> None:
        """End this program's stream, if it has one."""
        if self._stream:
            self._stream.end()

    def reference_rad(self) -> Floats:
        """Where all of g1.JOINTS were last told to be."""
        stamp = to_time(self._fresh_state().stamp_ns)
        return np.array(self.client.call(interface.GET_REFERENCE, stamp=stamp).joint_rad)

    def look(self, names: Sequence[str], *, name_all: bool) -> Look:
        """Look at a frame that is no older than this call."""
        request = interface.LOOK.type.Request(
            names=names, not_before=to_time(self._start_ns()), name_all=name_all, with_frame=True
        )
        reply = self.client.ready(interface.LOOK).call_async(request)
        return from_look_response(self.client.result(reply, "the look", _LOOK_S))

    def forget_scene(self) -> None:
        """Forget what was seen, and what the hands have shown of the camera's mount."""
        self.client.call(interface.FORGET_SCENE)

    def calibrate(self) -> tuple[Calibration, Path | None]:
        """Find the camera's mount from the looks since then, and say where it was stored."""
        reply = self.client.call(interface.CALIBRATE)
        if not reply.success:
            raise InputError(reply.message)
        mount = tuple(reply.camera_mount.tolist())
        found = Calibration(mount, reply.moved_m, reply.turned_rad, reply.misfit_m, reply.sightings)
        return found, Path(reply.file) if reply.file else None

    def wait_for(self, condition: Callable[[], object]) -> None:
        """Let commands run until a condition holds."""

        def holds() -> object:
            self._under_way = [entry for entry in self._under_way if not entry[0].is_over]
            for result, server in self._under_way:
                if not server.server_is_ready():
                    result.end(_SERVER_GONE, success=False)
            if self._stream:
                self._stream.check()
            return condition()

        self.client.wait(holds, "the command", math.inf)

    def sleep(self, seconds: float) -> None:
        """Let some of the robot's time pass."""
        end_ns = self._fresh_state().stamp_ns + round(seconds * 1e9)
        self._allow_time(end_ns)
        while (now_ns := self._fresh_state().stamp_ns) < end_ns:
            self._await_state_after(now_ns)

    def steer(self, amounts: Mapping[str, float], *, release: bool) -> dict[str, float]:
        """Ramp controls, and return all amounts that then apply."""
        reply = self._ask(interface.STEER, steer=to_steering(amounts), release=release)
        return from_steering(reply.steer)

    def drive(self, velocity: Floats) -> None:
        """Walk at a velocity for half a second."""
        self._ask(interface.DRIVE, velocity=velocity)

    def stop(self) -> None:
        """Ask again and again until the supervisor confirms it, since a request can be lost."""
        client, replies = self.client, list[Any]()
        service, due_s = client.ready(interface.STOP), 0.0

        def is_confirmed() -> bool:
            nonlocal due_s
            if any(reply.done() for reply in replies):
                self._allow_time(self._start_ns() + round(_FRESH_S * 1e9))
                if "stop" in client.status.faults:
                    return True
                if time.monotonic() < due_s + _STOP_SHOWS_S:
                    return False
                replies.clear()  # another program's resume has undone it, before any status told
            if time.monotonic() > due_s:
                replies.append(service.call_async(interface.STOP.type.Request()))
                due_s = time.monotonic() + _REPEAT_S
            return False

        client.wait(is_confirmed, "the supervisor to stop")

    def resume(self) -> list[str]:
        """Clear the faults whose causes are gone, and return the others."""
        reply = self.client.call(interface.CLEAR_FAULTS)
        if not reply.success:
            return list(reply.message.rpartition(": ")[2].split(", "))
        end_ns = self._fresh_state().stamp_ns + HANDOVER_NS
        while not (state := self._fresh_state()).following and state.stamp_ns < end_ns:
            if self.client.status.mode not in ("standing", "tracking"):  # it is not armed
                break
            self.sleep(_FRESH_S)
        return []

    def places(self, teach: str, pose: FloorPose | None, forget: str) -> dict[str, FloorPose]:
        """The named places, after teaching or forgetting one if it is named."""
        numbers = pose.in_degrees if pose else ()
        reply = self.client.call(interface.PLACES, teach=teach, pose=numbers, forget=forget)
        if not reply.success:
            raise InputError(reply.message)
        poses = (FloorPose.from_degrees(*row) for row in np.reshape(reply.poses, (-1, 3)))
        return dict(zip(reply.names, poses, strict=True))

    def reset(self, seed: int | None, scene: str) -> int:
        """Load a fresh scene, and return its seed once the robot stands."""
        client = self.client
        ends = [end.client(client) for end in (interface.RESET, G1_PARAMETERS)]
        client.wait(lambda: any(end.service_is_ready() for end in ends), "the bridge")
        is_simulator = ends[0].service_is_ready()
        for end in ends:
            client.destroy_client(end)
        if not is_simulator:
            return self._reset_emulator(seed, scene)
        reply = client.call(interface.RESET, seed=-1 if seed is None else seed, scene=scene)
        if not reply.success:
            raise InputError(reply.message)
        self._await_state_after(to_ns(reply.stamp) + _SETTLING_NS)
        self._await_frame_after(to_ns(reply.stamp))
        return int(reply.seed)

    def _reset_emulator(self, seed: int | None, scene: str) -> int:
        values = self.client.call(G1_PARAMETERS, names=["interface", "loopback_domain"]).values
        network_interface, domain = map(parameter_value_to_python, values)
        if network_interface != LOOPBACK:
            raise InputError("this is a real robot; only a simulated or emulated one can be reset")
        channel = Channel.connect(LoopbackSettings(domain).emulator_name)
        if channel is None:
            raise SetupError("no emulator is running; start one with: mpact emulate")
        with closing(channel):
            channel.send({"seed": seed, "scene": scene})
            answers = channel.receive(self.client.timeout_s)
        if not answers:
            raise SetupError("the emulator does not answer")
        if "error" in answers[-1]:
            raise InputError(answers[-1]["error"])
        booted_ns = time.time_ns() + _BOOTING_NS
        # The bridge tells of a restart only if it was a fault, which needs an armed robot.
        restarts = interface.RESTARTED.publisher(self.client)
        self._await_state_after(booted_ns)
        self._await_frame_after(booted_ns)
        restarts.publish(to_time(booted_ns))
        self.client.call(interface.CLEAR_FAULTS)
        self.client.destroy_publisher(restarts)
        return int(answers[-1]["seed"])

    def _await_frame_after(self, stamp_ns: int) -> None:
        """A simulated camera needs a moment to load a new scene."""
        client, topic, stamps_ns = self.client, interface.CAMERA_INFO, [0]
        if client.count_publishers(topic.name):
            subscription = client.create_subscription(
                topic.type,
                topic.name,
                lambda info: stamps_ns.append(to_ns(info.header.stamp)),
                topic.qos,
            )
            client.wait(lambda: stamps_ns[-1] >= stamp_ns, "the camera", _LOOK_S)
            client.destroy_subscription(subscription)

    def push(self, velocity_m_s: Floats) -> None:
        """Add a velocity to a simulated robot's pelvis."""
        if self.watcher.abilities().platform != "simulator":
            raise InputError("only the robot of `mpact sim` or `mpact.simulate` can be pushed")
        self.client.call(interface.PUSH, velocity_m_s=to_vector(velocity_m_s))

    def status(self) -> RobotStatus:
        """The robot as it is now."""
        self.client.wait(lambda: self.client.status.mode, "the supervisor's status")
        state, message = self._fresh_state(), self.client.status
        readings = dict(zip(message.reading_names, message.readings, strict=False))
        supervisor = Status(
            message.mode, list(message.faults), list(message.conditions), message.prompt, readings
        )
        return RobotStatus.of(state, supervisor, from_arbiter_message(self._arbiter))

    def robot_settings(self) -> RobotSettings:
        """How this robot is built."""
        return RobotSettings.parse(self._parameters(_ROBOT_PARAMETERS, RobotSettings.names()))

    def tracker_settings(self) -> TrackerSettings:
        """Which tracker, skills and policy this robot runs."""
        return TrackerSettings.parse(self._parameters(_TRACKER_PARAMETERS, TrackerSettings.names()))

    def close(self) -> None:
        """Leave the ROS graph."""
        self.client.close()

    def _allow_time(self, stamp_ns: int) -> None:
        """Say how far the robot's clock may run. Only a simulation in lock step waits for that."""

    def _start_ns(self) -> int:
        """The time from which a new command counts; zero for whenever it arrives."""
        return 0

    def _start(
        self,
        action: interface.Action,
        goal: Any,
        result: Result,
        on_feedback: Callable[[Any], None],
        on_end: Callable[[Any], None],
    ) -> Cancel:
        client, goal.client = self.client, self._name
        handle = client.start(action, goal, on_feedback)
        handle.get_result_async().add_done_callback(lambda ended: on_end(ended.result().result))
        self._under_way.append((result, client.ready(action)))

        def cancel() -> None:
            client.spin_until(handle.cancel_goal_async().done, time.monotonic() + _CANCEL_S)

        return cancel

    def _parameters(self, service: interface.Service, names: list[str]) -> dict[str, Any]:
        values = self.client.call(service, names=names).values
        return dict(zip(names, map(parameter_value_to_python, values), strict=True))

    def _ask(self, service: interface.Service, **request: Any) -> Any:
        reply = self.client.call(service, **request)
        if not reply.accepted:
            raise MotionError(reply.message)
        return reply

    def _on_state(self, state: RobotState) -> None:
        self._state, self._heard_s = state, time.monotonic()

    def _fresh_state(self) -> RobotState:
        self.client.catch_up()
        self.client.wait(lambda: time.monotonic() - self._heard_s < _FRESH_S, "the robot's state")
        assert self._state is not None
        return self._state

    def _await_state_after(self, stamp_ns: int) -> None:
        self.client.wait(
            lambda: self._state and self._state.stamp_ns > stamp_ns, "the robot's state"
        )
